import numpy as np

from cudalearn.sim import front_door


def zeros(*shape, dtype=np.float32):
    return np.zeros(shape, dtype)


def estimated(kernel, grid, block, *arguments):
    return front_door.estimate(kernel, (grid, block), arguments)

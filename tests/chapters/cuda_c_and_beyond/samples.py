import numpy as np

from cudalearn.chapters import cuda_c_and_beyond as chapter
from tests.chapters import Sample, floats


def samples():
    a, b, out = floats(1003), floats(1003, seed=1), np.zeros(1003, np.float32)
    yield Sample(chapter.add_unsigned, (8, 128), (a, b, out), {2: a + b})
    yield Sample(chapter.add_wide, (3, 128), (a, b, out), {2: a + b})
    numbers = np.int32(-7), np.uint32(3_000_000_000), np.float32(2**24)
    tens = np.arange(0, 50, 10, dtype=np.int32)
    expected = np.array([-4, 1, 6e9, 1, 40, 1, 0.5, 0])
    yield Sample(chapter.arithmetic, (1, 1), (*numbers, tens, np.zeros(8)), {4: expected})

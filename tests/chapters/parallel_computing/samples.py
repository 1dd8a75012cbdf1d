import numpy as np

from cudalearn.chapters import parallel_computing as chapter
from tests.chapters import Sample, floats


def samples():
    a, out = floats(1001), np.zeros(1001, np.float32)
    for kernel in (chapter.square_by_block, chapter.square_cyclic):
        yield Sample(kernel, (2, 64), (a, out), {1: a * a})
    yield Sample(chapter.hello, (2, 3), ())

import numpy as np

from cudalearn.chapters import getting_started as chapter
from tests.chapters import Sample, floats


def samples():
    a, out = floats(1000), np.zeros(1000, np.float32)
    yield Sample(chapter.double, (8, 128), (a, out), {1: 2 * a})
    yield Sample(chapter.double_unguarded, (8, 128), (a, out), fault="out-of-bounds")

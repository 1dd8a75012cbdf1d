import numpy as np

from cudalearn.chapters import streams as chapter
from tests.chapters import Sample


def samples():
    a = np.arange(300, dtype=np.float32)
    yield Sample(chapter.busy, (3, 128), (a, 7), {0: a + 7})
    yield Sample(chapter.busy_in_vain, (3, 128), (a, 7), {0: a})
    yield Sample(chapter.nap, (3, 128), (a, 7), {0: a + 7})

import numpy as np

from cudalearn.backend import cuda
from cudalearn.bench.demonstration import Demonstration
from cudalearn.chapters.parallel_patterns.compaction.kernels import keep_by_thread


def _ticket_order() -> list[str]:
    """The values are their own indices, and all are kept, so in order they would count up."""
    a, lines = cuda.to_device(np.arange(12 * 256, dtype=np.int32)), []
    for launch in (1, 2, 3):
        out, count = cuda.device_array_like(a), cuda.to_device(np.zeros(1, np.int32))
        keep_by_thread[12, 256](a, -1, out, count)
        values = " ".join(f"{value:4}" for value in out.copy_to_host()[::256])
        lines.append(f"launch {launch}: out[::256] is {values}")
    return lines


DEMONSTRATIONS = [Demonstration("ticket_order", _ticket_order, (_ticket_order,))]

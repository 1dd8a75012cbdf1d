"""Good answers to the scan and softmax exercises that are unlike their solutions."""

import pytest

from cudalearn.exercises import catalogue, checking
from tests.chapters import typed_in

ALSO_RIGHT = {
    # Eight rounds, however small the block.
    "fill_the_gaps": """
@cuda.jit
def fill_the_gaps(a, out, block_size):
    tile = cuda.shared.array(256, np.int32)
    t, i = cuda.threadIdx.x, cuda.grid(1)
    tile[t] = t if i < a.size and a[i] != 0 else 0
    for step in range(8):
        cuda.syncthreads()
        earlier = tile[max(t - (1 << step), 0)]
        cuda.syncthreads()
        tile[t] = max(tile[t], earlier)
    if i < a.size:
        out[i] = a[i - t + tile[t]]
""",
    # The host scans the few totals, and makes the scan exclusive.
    "scan_in_three_trips": """
@cuda.jit
def add_up(a, totals):
    i = cuda.grid(1)
    total = block_scan(a[i] if i < a.size else np.float32(0))
    if cuda.threadIdx.x == 1023:
        totals[cuda.blockIdx.x + 1] = total

@cuda.jit
def finish(a, carries, out):
    i = cuda.grid(1)
    total = block_scan(a[i] if i < a.size else np.float32(0))
    if i < a.size:
        out[i] = carries[cuda.blockIdx.x] + total

def scan_in_three_trips(a):
    blocks = (a.size + 1023) // 1024
    source, out = cuda.to_device(a), cuda.device_array_like(a)
    totals = cuda.to_device(np.zeros(blocks, np.float32))
    if blocks > 1:
        add_up[blocks - 1, 1024](source, totals)
    finish[blocks, 1024](source, cuda.to_device(totals.copy_to_host().cumsum()), out)
    return out.copy_to_host() - a
""",
    # The lanes agree after every 32 scores, through the lesson's helpers.
    "attend_in_one_pass": """
from cudalearn.chapters.parallel_patterns.softmax.kernels import LOWEST, max_for_all, sum_for_all

@cuda.jit
def attend_in_one_pass(a, b, out):
    row, lane = cuda.blockIdx.x, cuda.threadIdx.x
    top, total, weighted = LOWEST, np.float32(0), np.float32(0)
    for start in range(0, a.shape[1], 32):
        score, value = LOWEST, np.float32(0)
        if start + lane < a.shape[1]:
            score, value = a[row, start + lane], b[row, start + lane]
        higher = max(top, max_for_all(score))
        shrink, power, top = math.exp(top - higher), math.exp(score - higher), higher
        total = total * shrink + sum_for_all(power)
        cuda.syncthreads()
        weighted = weighted * shrink + sum_for_all(power * value)
    if lane == 0:
        out[row] = weighted / total
""",
}


@pytest.mark.parametrize("name", ALSO_RIGHT)
def test_another_right_answer_passes(name):
    exercise = catalogue.find(name)
    verdict = checking.judge(exercise, typed_in(ALSO_RIGHT[name], exercise))
    assert verdict.passed, verdict

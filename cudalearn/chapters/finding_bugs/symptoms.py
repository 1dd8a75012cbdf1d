"""What chapter 7's bugs do on a GPU, alone and under compute-sanitizer.

Each suspect launches a faulty kernel, and says whether the result was right. None of them can
hang: every loop is counted, and no thread waits for one that stays away.
"""

import re
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from cudalearn.backend import cuda
from cudalearn.bench import sanitizer
from cudalearn.bench.demonstration import Demonstration, printed_by, python_calling
from cudalearn.chapters import finding_bugs as chapter

_RUNS = 100


def _overrun(allocated: int) -> bool:
    a = cuda.to_device(np.arange(allocated, dtype=np.float32))
    return bool(chapter.halve(chapter.pair_means_overrunning, a[:1001])[-1] == 1000)


def overrun_of_an_array() -> bool:
    return _overrun(1001)


def overrun_of_a_slice() -> bool:
    return _overrun(2000)


def misaligned() -> bool:
    packet = np.append(np.zeros(6, np.uint8), np.ones(4, np.float32).view(np.uint8))
    out = cuda.device_array(4, np.float32)
    chapter.unpack_samples[1, 4](cuda.to_device(packet), 6, out)
    return bool((out.copy_to_host() == 1).all())


def unwritten_output() -> bool:
    matrix, vector = np.ones((4, 3), np.float32), np.ones(3, np.float32)
    out = cuda.device_array(4, np.float32)
    chapter.add_products[1, 4](cuda.to_device(matrix), cuda.to_device(vector), out)
    return bool((out.copy_to_host() == 3).all())


def unfilled_tile() -> bool:
    out = cuda.device_array(2, np.float32)
    chapter.block_peaks_unfilled[2, 64](cuda.to_device(np.arange(100, dtype=np.float32)), out)
    return out.copy_to_host().tolist() == [63, 99]


def _racy_totals(rows: int, threads: int) -> bool:
    a = cuda.to_device(np.ones((rows, threads), np.int32))
    chapter.running_totals_racy[rows, threads](a)
    return bool((a.copy_to_host() == np.arange(1, threads + 1)).all())


def race_in_a_warp() -> bool:
    return _racy_totals(1, 32)


def race_in_large_blocks() -> bool:
    return _racy_totals(8, 1024)


def lost_updates() -> bool:
    count = cuda.to_device(np.zeros(1, np.int32))
    chapter.count_positives_racy[4, 256](cuda.to_device(np.ones(1000, np.float32)), count)
    return bool(count.copy_to_host()[0] == 1000)


def shared_scratch() -> bool:
    a, b = (cuda.to_device(np.full(1000, value, np.float32)) for value in (1, 2))
    first, second = chapter.quarter_both_racy(a, b)
    return bool((first == 1).all() and (second == 2).all())


def stale_totals() -> bool:
    a = cuda.to_device(np.ones((4, 100), np.int32))
    chapter.row_totals_stale[1, 4](a)
    return bool((a.copy_to_host() == np.arange(1, 101)).all())


def short_mask() -> bool:
    a = cuda.to_device(np.arange(32, dtype=np.int32))
    chapter.rotate_with_short_mask[1, 32](a)
    return bool((a.copy_to_host() == np.roll(np.arange(32), -1)).all())


SUSPECTS: dict[str, Callable[[], bool]] = {
    "pair_means_overrunning, on an array of 1,001": overrun_of_an_array,
    "pair_means_overrunning, on the first 1,001 of 2,000": overrun_of_a_slice,
    "unpack_samples, after a header of 6 bytes": misaligned,
    "add_products, into a new device array": unwritten_output,
    "block_peaks_unfilled, on the numbers 0 to 99": unfilled_tile,
    "running_totals_racy, in one block of 32": race_in_a_warp,
    "running_totals_racy, in 8 blocks of 1,024": race_in_large_blocks,
    "count_positives_racy, on 1,000 ones": lost_updates,
    "quarter_both_racy, on 1,000 elements each": shared_scratch,
    "row_totals_stale, on 4 rows of 100": stale_totals,
    "rotate_with_short_mask": short_mask,
}


def symptom(suspect: Callable[[], bool], runs: int) -> str:
    try:
        wrong = [run for run in range(1, runs + 1) if not suspect()]
    except Exception as error:
        if not (code := re.search(r"CUDA_ERROR_\w+", str(error))):
            raise
        return f"stops with {code[0]}"
    if not wrong:
        return f"right in all {runs} runs"
    return f"wrong in {len(wrong)} of {runs} runs, first in run {wrong[0]}"


def print_symptoms(runs: int, *labels: str) -> None:
    for label in labels:
        print(symptom(SUSPECTS[label], runs))


def _compared(tool: str, labels: list[str]) -> list[str]:
    def under_the_tool(label: str) -> list[str]:
        return sanitizer.findings(tool, python_calling(print_symptoms, 1, label))

    with ThreadPoolExecutor() as pool:  # most of the time goes on starting Python
        reports = pool.map(under_the_tool, labels)
        symptoms = printed_by(python_calling(print_symptoms, _RUNS, *labels))
    lines = []
    for label, alone, report in zip(labels, symptoms, reports, strict=True):
        lines += ["", label, f"  With no tool: {alone}.", f"  Under {tool}:"]
        lines += [f"    {line}" for line in report]
    return lines[1:]


def under_sanitizer(name: str, tool: str, *suspects: Callable[[], bool]) -> Demonstration:
    labels = [label for label, suspect in SUSPECTS.items() if suspect in suspects]
    return Demonstration(
        name,
        lambda: _compared(tool, labels),
        (tool, sanitizer.OPTIONS, _RUNS, labels, suspects, symptom),
        sanitizer.versions,
        sanitizer.missing,
    )

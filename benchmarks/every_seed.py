"""Judges every exercise's solution with many seeds, and lists those that fail.

From the repository's root: python -m benchmarks.every_seed [--seeds 200] [--jobs 2]
"""

import argparse
import sys
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from itertools import repeat

from cudalearn.exercises import catalogue, checking

AT_REAL_SIZE = 10
"""A deadline takes seconds to check, so only this many seeds do."""


def failures(name: str, seeds: int) -> list[str]:
    exercise = catalogue.find(name)
    small_only = replace(exercise, deadline=None)
    verdicts = (
        checking.judge(exercise if seed < AT_REAL_SIZE else small_only, exercise.solution[-1], seed)
        for seed in range(seeds)
    )
    return [f"Seed {seed}: {verdict}" for seed, verdict in enumerate(verdicts) if not verdict]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=200)
    parser.add_argument("--jobs", type=int, default=2)
    options = parser.parse_args()
    names = [exercise.name for exercise in catalogue.all_exercises()]
    with ProcessPoolExecutor(options.jobs) as pool:
        failed = [f for found in pool.map(failures, names, repeat(options.seeds)) for f in found]
    print(f"{len(names)} solutions with {options.seeds} seeds each: {len(failed)} failures.")
    sys.exit("\n".join(failed) or None)


if __name__ == "__main__":
    main()

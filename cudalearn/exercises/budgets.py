"""Budgets that many exercises share."""

import math
from collections import Counter
from typing import Literal

import numpy as np

from cudalearn.exercises.model import Budget, Case
from cudalearn.pictures.report import Report


def ratio(what: str, limit: float, counter: str, per: str, advice: str) -> Budget:
    """One counter divided by another."""

    def used(report: Report, _: Case) -> float:
        counters = report.counters
        return counters[counter] / max(counters[per], 1)

    return Budget(what, limit, used, advice)


def total(what: str, limit: float, counter: str, advice: str) -> Budget:
    return Budget(what, limit, lambda report, _: report.counters[counter], advice)


def sectors_per_request(kind: Literal["load", "store"], limit: float) -> Budget:
    advice = "Let neighbouring threads, in threadIdx.x, touch neighbouring elements."
    return ratio(
        f"sectors per {kind}", limit, f"global_{kind}_sectors", f"global_{kind}_requests", advice
    )


def most_stores_by_one_thread(report: Report, _: Case) -> float:
    most = 0
    for launch in report.launches:
        if launch.touches is None:
            return math.inf  # far more accesses than any solution makes
        stores: Counter[tuple[int, int]] = Counter()
        for touch in launch.touches:
            if touch.kind != "load" and touch.array.space == "global":
                stores.update(zip(touch.blocks.tolist(), touch.threads.tolist(), strict=True))
        most = max(most, *stores.values(), 0)
    return most


def stores_per_thread(limit: int = 1) -> Budget:
    advice = (
        "Either one thread does the work of others, or it writes its own element more than once.\n"
        "Keep a running result in a variable, and store it at the end."
    )
    return Budget(
        f"store{'s' * (limit > 1)} by any one thread", limit, most_stores_by_one_thread, advice
    )


def even_shares(output: str = "out") -> Budget:
    """No thread writes more of an output than its share, rounded up."""

    def used(report: Report, case: Case) -> float:
        array = case.arguments[output]
        size = int(np.prod(array.shape))
        return most_stores_by_one_thread(report, case) / -(-size // report.launch.threads)

    advice = "Share the elements out evenly among all the threads of the grid."
    return Budget("even share of the stores for any thread", 1, used, advice)

"""Counters, put into short phrases."""

from collections.abc import Mapping

from cudalearn.pictures.units import counted, three_figures
from cudalearn.sim.estimates import LaunchEstimate
from cudalearn.sim.records import LaunchRecord


def _cost(counters: Mapping[str, int], prefix: str, unit: str, label: str) -> list[str]:
    requests, units = counters[f"{prefix}_requests"], counters[f"{prefix}_{unit}"]
    if not requests:
        return []
    each = units / requests
    name = (unit.removesuffix("es") if unit == "passes" else unit[:-1]) if each == 1 else unit
    return [f"{counted(requests, label)}, {each:.3g} {name} each"]


def line_notes(counters: Mapping[str, int]) -> list[str]:
    """What one line cost. Loads, stores, branches and barriers are counted once for each warp."""
    notes = []
    for kind in ("load", "store"):
        notes += _cost(counters, f"global_{kind}", "sectors", kind)
        notes += _cost(counters, f"shared_{kind}", "wavefronts", f"shared {kind}")
        if requests := counters[f"local_{kind}_requests"]:
            notes.append(counted(requests, f"local {kind}"))
    notes += _cost(counters, "constant", "passes", "constant load")
    if atomics := counters["atomic_requests"]:
        notes.append(
            f"{counted(atomics, 'atomic')}, {counted(counters['atomic_collisions'], 'collision')}"
        )
    if branches := counters["branches"]:
        notes.append(
            f"{counted(branches, 'branch', 'branches')}, {counters['divergent_branches']:,} "
            "divergent"
        )
    if barriers := counters["barriers"]:
        notes.append(counted(barriers, "barrier wait"))
    for precision in ("float16", "float32", "float64"):
        if flops := counters[f"flops_{precision}"]:
            notes.append(counted(flops, f"{precision} flop"))
    return notes


def active_lanes(counters: Mapping[str, int]) -> str:
    """The mean number of a warp's 32 lanes that take part in an instruction."""
    warps = counters["warp_instructions"]
    return f"{counters['thread_instructions'] / warps:.3g}" if warps else ""


def _shape(dimensions: tuple[int, ...]) -> str:
    used = max((axis + 1 for axis, extent in enumerate(dimensions) if extent > 1), default=1)
    return str(dimensions[0] if used == 1 else dimensions[:used])


def launch_title(launch: LaunchRecord | LaunchEstimate) -> str:
    return (
        f"{launch.kernel}[{_shape(launch.grid)}, {_shape(launch.block)}]: "
        f"{counted(launch.threads, 'thread')}"
    )


def launch_totals(launch: LaunchRecord) -> str:
    if not launch.finished:
        return "The launch was stopped, so nothing is counted."
    totals = [
        f"{kind} efficiency {efficiency:.0%}"
        for kind in ("load", "store")
        if (efficiency := launch.efficiency(kind)) is not None
    ]
    if (counters := launch.counters)["shared_load_requests"] + counters["shared_store_requests"]:
        totals.append(counted(counters["shared_bank_conflicts"], "bank conflict"))
    if intensity := launch.arithmetic_intensity:
        totals.append(f"{three_figures(intensity)} flops per byte")
    return ", ".join(totals)

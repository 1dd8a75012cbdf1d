"""A whole launch's counters, from those of its sample."""

from collections import Counter

from cudalearn.sim.engine.sampling import Launch
from cudalearn.sim.findings import Site
from cudalearn.sim.ir import operations
from cudalearn.sim.records import COUNTERS
from cudalearn.sim.timing.code.prices import DIVISIONS
from cudalearn.sim.timing.demands import Demands
from cudalearn.sim.timing.hardware import SCHEDULERS
from cudalearn.sim.timing.surveying import Survey

_FUNCTIONS = {*operations.FUNCTIONS, *DIVISIONS, "sqrt", "rsqrt"} - {"fma"}


def _of_the_record(launch: Launch, survey: Survey) -> dict[str, float]:
    """Each line's counters grow as the runs of the blocks of code that hold it."""
    seen, weights = survey.spread
    wanted, got, runs = Counter[Site](), Counter[Site](), survey.runs
    for block in launch.program.routines[0].blocks:
        for site in {block.end.site, *(site for site, _ in block.costs)}:
            wanted[site] += runs[block.rank]
            got[site] += seen.real_runs[block.rank]
    totals = dict.fromkeys(COUNTERS, 0.0)
    for site, line in seen.record.lines.items():
        factor = wanted[site] / got[site] if got[site] else weights.mean()
        for name, count in line.items():
            totals[name] += count * factor
    return totals


def counters(launch: Launch, survey: Survey, demands: Demands) -> dict[str, int]:
    code = demands.code
    issued = code.column("issue") * demands.runs[code.places]

    def instructions_of(kinds: str, *names: str) -> float:
        pairs = zip(code.values, issued, strict=True)
        return sum(
            n for v, n in pairs if v.name in names and v.dtype is not None and v.dtype.kind in kinds
        )

    totals = _of_the_record(launch, survey) | {
        "device_memory_bytes": demands.bytes_read + demands.bytes_written,
        "machine_instructions": demands.total("issue") * SCHEDULERS,
        "function_instructions": instructions_of("f", *_FUNCTIONS),
        "division_instructions": instructions_of("iu", *DIVISIONS),
        "local_bytes": demands.local_bytes + 4 * code.registers.spilled_words,
    }
    return {name: round(float(f"{total:.9g}")) for name, total in totals.items()}

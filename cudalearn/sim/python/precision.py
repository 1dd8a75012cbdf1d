"""Points out float64 arithmetic on float32 data, unless an array or a cast asked for it."""

from cudalearn.sim.findings import Finding, compose
from cudalearn.sim.ir import tracking
from cudalearn.sim.ir.program import registers_among
from cudalearn.sim.python.builder import Unit


def advise_on_float64(unit: Unit) -> None:
    program = unit.program
    chosen, widened = (
        tracking.spread(program.routines, dict.fromkeys(registers_among(seeds), True))
        for seeds in (unit.float64_by_choice, unit.widened)
    )
    found = {
        site
        for site, operands in unit.float64_arithmetic
        if any(widened[x] for x in operands) and not any(chosen[x] for x in operands)
    }
    # Blocks are lowered in an order that depends on the version of Python.
    if sites := sorted(found, key=lambda site: (site.line, site.text)):
        message = compose(
            f"float32 arithmetic turns into float64 (kernel `{program.name}`)",
            [("", site) for site in sites],
            "To Numba, a Python number is float64 or int64, and either widens a float32. Most "
            "GPUs are\nfar slower in float64. Write np.float32(2.0), for arguments too.",
        )
        program.advice.append(Finding("float64", "advice", sites[0], message))

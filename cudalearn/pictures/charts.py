"""Charts drawn by matplotlib. They are PNG, since its SVG differs between versions."""

import io
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from cudalearn.pictures.canvas import FAINT, STRONG
from cudalearn.pictures.comparisons import Comparison
from cudalearn.pictures.drawable import kind_of
from cudalearn.pictures.estimates import Estimate
from cudalearn.pictures.units import plain
from cudalearn.sim.gpus import SIMULATED, gpu_named

_DPI = 160
_STYLES = ("-", "--", "-.", ":")


@dataclass(frozen=True, repr=False)
class Chart:
    png: bytes
    description: str
    width: int

    def __repr__(self) -> str:
        return plain(f"[Chart: {self.description}]")

    def _repr_png_(self) -> tuple[bytes, dict[str, Any]]:
        return self.png, {"width": self.width, "alt": self.description}


def new_axes(width: float = 7.0, height: float = 3.8) -> Any:
    # Imported here, as it takes a second and most cells draw no chart.
    from matplotlib.figure import Figure  # noqa: PLC0415

    axes = Figure(figsize=(width, height), facecolor="white", layout="constrained").subplots()
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(color="#e6e6e6")
    axes.set_axisbelow(True)
    return axes


def finish(axes: Any, description: str) -> Chart:
    png = io.BytesIO()
    axes.figure.savefig(png, format="png", dpi=_DPI, metadata={"Software": None})
    return Chart(png.getvalue(), description, round(axes.figure.get_figwidth() * 96))


def amdahl(parallel_shares: Iterable[float]) -> Chart:
    """Speed-up against workers, for programs of which these shares run in parallel."""
    if not isinstance(parallel_shares, Iterable):
        raise TypeError(
            f"amdahl takes a list of shares, such as [0.9], not {kind_of(parallel_shares)}."
        )
    shares, workers, axes = list(parallel_shares), np.logspace(0, 4, 200), new_axes()
    for number, share in enumerate(shares):
        speed_up = 1 / (1 - share + share / workers)
        axes.plot(workers, speed_up, _STYLES[number % 4], color=STRONG[number % 8], lw=2)
        axes.annotate(
            f"{share:.0%} parallel",
            (workers[-1], speed_up[-1]),
            (6, -3),
            textcoords="offset points",
        )
    axes.set(xscale="log", yscale="log", xlabel="workers", ylabel="speed-up", xlim=(1, 1e4))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter("{x:,.0f}")
    return finish(axes, f"Amdahl's law for {', '.join(f'{s:.0%}' for s in shares)} parallel work")


def _point(estimate: Estimate) -> tuple[float, float]:
    """A launch whose data stays in L2 is placed by the bytes that it asks for."""
    counters = Counter(estimate.counters)
    flops = sum(count for name, count in counters.items() if name.startswith("flops"))
    moved = (
        counters["device_memory_bytes"]
        or counters["global_load_bytes"] + counters["global_store_bytes"]
    )
    if not (flops and moved):
        raise ValueError(
            f"`{estimate.name}` needs both flops and bytes to have a place on a roofline."
        )
    return flops / moved, flops / estimate.seconds


def _labelled(points: Any) -> Any:
    if isinstance(points, Comparison):
        return points.estimates
    given = [points] if isinstance(points, Estimate) else points
    if not (isinstance(given, list | tuple) and all(isinstance(each, Estimate) for each in given)):
        return points
    names = [each.name for each in given]
    return {
        f"{each.name} ({number})" if names.count(each.name) > 1 else each.name: each
        for number, each in enumerate(given, 1)
    }


def roofline(points: Any, gpu: str = "H100") -> Chart:
    """What a GPU can reach at each arithmetic intensity, with kernels placed under it.

    `points` is what `measure`, `estimate` or `compare` returned, or a list of estimates. Or it maps
    each label to an estimate or to (flops per byte, flops per second).
    """
    if not isinstance(gpu, str):
        raise TypeError("Give roofline several estimates in one list: roofline([first, second]).")
    points = _labelled(points)
    if not isinstance(points, Mapping) and not hasattr(points, "rows"):
        raise TypeError(
            "roofline takes what `measure` returns, estimates, or "
            f"{{label: (flops per byte, flops a second)}}, not {kind_of(points)}."
        )
    if isinstance(points, Mapping):
        is_estimated = any(isinstance(point, Estimate) for point in points.values())
        if is_estimated and gpu != SIMULATED.name:
            raise ValueError(
                f"Estimates are for an {SIMULATED.name}, so they cannot go under a {gpu}'s roof."
            )
        spec, note = gpu_named(gpu), ", estimated" * is_estimated
        name, bandwidth, peak = spec.name, spec.bytes_per_second, spec.peak_flops
        points = {k: _point(p) if isinstance(p, Estimate) else p for k, p in points.items()}
    else:
        name, bandwidth, peak = points.gpu, points.peak_bytes_per_second, points.peak_flops
        note = ", measured"
        points = {
            row.label: (row.flops / row.bytes, row.flops / row.seconds) for row in points.rows
        }
    axes, intensity = new_axes(height=4.2), np.logspace(-1.5, 3, 400)
    axes.plot(intensity, np.minimum(intensity * bandwidth, peak) / 1e12, color=STRONG[0], lw=2)
    axes.text(0.04, peak / 1e12, f"slope: memory, {bandwidth / 1e9:,.0f} GB/s", color=STRONG[0])
    axes.annotate(
        f"roof: arithmetic, {peak / 1e12:.0f} TFLOP/s",
        (1e3, peak / 1e12),
        (0, 6),
        textcoords="offset points",
        ha="right",
        color=STRONG[0],
    )
    for label, (x, flops) in points.items():
        axes.plot(x, flops / 1e12, "o", color=STRONG[5])
        axes.annotate(
            label, (x, flops / 1e12), (4, -13), textcoords="offset points", fontsize=8, color=FAINT
        )
    axes.set(
        xscale="log",
        yscale="log",
        xlabel="flops per byte",
        ylabel="TFLOP/s in float32",
        title=f"{name}{note}",
    )
    axes.set_ylim(top=2.5 * peak / 1e12)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter("{x:g}")
    return finish(axes, f"roofline with {len(points)} kernels under it")

"""Occupancy against block size, with the resource that runs out at each."""

from cudalearn.pictures.canvas import EMPTY, FAINT, INK, Canvas, Picture, tint
from cudalearn.sim.gpus import MAX_THREADS_PER_BLOCK, WARP_SIZE
from cudalearn.sim.occupancy import Occupancy, calculate

_LEFT, _TOP, _BAR, _HEIGHT = 40, 56, 20, 160
_LIMITS = {"threads": "T", "blocks": "B", "registers": "R", "shared memory": "S"}


def occupancy_by_block(occupancy: Occupancy) -> Picture:
    """What `cudalearn.occupancy` would give at every block size of whole warps.

    Registers for each thread and shared memory for each block stay as they are.
    """
    if not isinstance(occupancy, Occupancy):
        raise TypeError("Pass what `occupancy` returns: occupancy_by_block(occupancy(report)).")
    sizes = range(WARP_SIZE, MAX_THREADS_PER_BLOCK + 1, WARP_SIZE)
    bars = [calculate(occupancy.gpu, n, occupancy.registers, occupancy.shared_bytes) for n in sizes]
    canvas, floor, right = Canvas(), _TOP + _HEIGHT, _LEFT + len(bars) * _BAR
    title = (
        f"Occupancy on the {occupancy.gpu.name}, with {occupancy.registers} registers a thread "
        f"and {occupancy.shared_bytes:,} bytes of shared memory a block"
    )
    canvas.text(0, 6, title, 12, bold=True)
    for share in (0, 0.25, 0.5, 0.75, 1):
        y = floor - share * _HEIGHT
        canvas.line(_LEFT, y, right, y, EMPTY if share else FAINT)
        canvas.text(_LEFT - 5, y, f"{share:.0%}", 10, "end", FAINT)
    for number, bar in enumerate(bars):
        x, height, limit = _LEFT + number * _BAR, bar.fraction * _HEIGHT, bar.limited_by[0]
        is_asked = bar.threads - WARP_SIZE < occupancy.threads <= bar.threads
        fill, middle = tint(list(_LIMITS).index(limit)), x + _BAR / 2
        canvas.box(x + 1, floor - height, _BAR - 2, height, fill, INK if is_asked else None)
        canvas.text(middle, floor - height - 7, _LIMITS[limit], 10, "middle")
        if is_asked:
            canvas.text(middle, _TOP - 24, f"{occupancy.threads} threads", 10, "middle", bold=True)
            canvas.line(middle, _TOP - 17, middle, floor - height - 13)
        if number == 0 or bar.threads % 128 == 0:
            canvas.text(middle, floor + 10, bar.threads, 10, "middle", FAINT)
    canvas.text((_LEFT + right) / 2, floor + 26, "threads in a block", 11, "middle", FAINT)
    key = [
        (tint(number), f"{letter}: limited by {limit}")
        for number, (limit, letter) in enumerate(_LIMITS.items())
        if any(bar.limited_by[0] == limit for bar in bars)
    ]
    canvas.legend(canvas.height + 10, key)
    best = max(bars, key=lambda bar: bar.fraction)
    return canvas.finish(
        f"occupancy against block size: {occupancy.fraction:.0%} at {occupancy.threads} threads; "
        f"the most is {best.fraction:.0%}, first reached at {best.threads}"
    )

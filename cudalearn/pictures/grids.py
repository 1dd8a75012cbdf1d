"""A launch's grid, its blocks and their threads."""

from math import prod

from cudalearn.pictures.canvas import FAINT, INK, Canvas, Picture, tint
from cudalearn.sim import front_door
from cudalearn.sim.findings import KernelError, Site
from cudalearn.sim.front_door import index_name

Shape = int | tuple[int, ...]
_MOST_THREADS = 1024
_CELL_HEIGHT, _GAP, _HEADING, _WIDEST = 24, 14, 20, 800


def launch_grid(grid: Shape, block: Shape) -> Picture:
    """Every thread of a launch, labelled with its `threadIdx`, inside its block."""
    try:
        setup = front_door.parse_launch("launch_grid", Site("", 0), (grid, block))
    except KernelError as error:
        raise ValueError(str(error).splitlines()[0].partition("launched: ")[2]) from None
    (across, down, deep), (wide, high, layers) = setup.grid, setup.block
    blocks, threads = prod(setup.grid), prod(setup.block)
    if deep * layers > 1 or blocks * threads > _MOST_THREADS:
        raise ValueError(
            f"launch_grid draws 1-D and 2-D launches of up to {_MOST_THREADS} threads."
        )
    cell = 26 if high == 1 else 36
    columns = wide if high > 1 else min(wide, 32)
    width = max(columns * cell, 76) + _GAP
    height = -(-threads // columns) * _CELL_HEIGHT + _HEADING + _GAP
    per_row = across if down > 1 else max(1, _WIDEST // width)
    canvas = Canvas()
    title = f"gridDim = {grid}, blockDim = {block}: {blocks} blocks of {threads} threads"
    canvas.text(0, 6, title, 13, bold=True)
    for number in range(blocks):
        left, top = number % per_row * width, 22 + number // per_row * height + _HEADING
        canvas.text(left, top - 10, f"block {index_name(number, setup.grid)}", 12)
        for thread in range(threads):
            row, column = divmod(thread, columns)
            label = f"{column},{row}" if high > 1 else thread
            canvas.cell(
                left + column * cell,
                top + row * _CELL_HEIGHT,
                cell,
                _CELL_HEIGHT,
                tint(number),
                label,
            )
        canvas.box(left, top, columns * cell, height - _HEADING - _GAP, "none", INK)
    index = "threadIdx.x, threadIdx.y" if high > 1 else "threadIdx.x"
    canvas.text(
        0, canvas.height + 16, f"Each cell is a thread, showing its {index}.", 11, colour=FAINT
    )
    return canvas.finish(f"{title}, each thread labelled with its {index}")

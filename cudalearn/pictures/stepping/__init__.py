"""Stepping through one block of a launch: its lines, lanes, variables and memory."""

from cudalearn.pictures.drawable import Drawable, require_report
from cudalearn.pictures.stepping.film import film_of
from cudalearn.pictures.stepping.viewer import Viewer

__all__ = ["step_through"]


def step_through(report: Drawable, block: int | None = None) -> Viewer:
    """A debugger for one block in a running notebook, and otherwise a picture of its shared memory.

    `block` counts the blocks of the grid, x fastest. Default: the one that made a mistake, or 0.
    """
    require_report(report, "step_through")
    return Viewer(film_of(report, block))

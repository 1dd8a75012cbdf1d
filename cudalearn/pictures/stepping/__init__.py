"""Stepping through one block of a launch: the line, the active lanes and shared memory."""

from typing import TYPE_CHECKING

from cudalearn.pictures.stepping.film import film_of
from cudalearn.pictures.stepping.viewer import Viewer

if TYPE_CHECKING:
    from cudalearn.pictures.report import Report

__all__ = ["step_through"]


def step_through(report: "Report", block: int = 0) -> Viewer:
    """A picture of how a block's shared memory changes, and a view that goes line by line.

    `block` counts the blocks of the grid, x fastest. The view needs a running notebook.
    """
    return Viewer(film_of(report.launch, block))

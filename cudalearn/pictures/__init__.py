"""Drawings, charts and the notebook display of reports."""

from cudalearn.pictures.charts import amdahl, roofline
from cudalearn.pictures.elements import touches
from cudalearn.pictures.grids import launch_grid
from cudalearn.pictures.shared_banks import banks
from cudalearn.pictures.source import show
from cudalearn.pictures.stepping import step_through
from cudalearn.pictures.timelines import timeline

__all__ = [
    "amdahl",
    "banks",
    "launch_grid",
    "roofline",
    "show",
    "step_through",
    "timeline",
    "touches",
]

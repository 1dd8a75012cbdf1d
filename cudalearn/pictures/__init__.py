"""Drawings, charts and the notebook display of reports."""

from cudalearn.pictures.charts import amdahl, roofline
from cudalearn.pictures.coalescing import sector_ladder, sectors
from cudalearn.pictures.elements import touches
from cudalearn.pictures.grids import launch_grid
from cudalearn.pictures.source import show
from cudalearn.pictures.timelines import timeline

__all__ = [
    "amdahl",
    "launch_grid",
    "roofline",
    "sector_ladder",
    "sectors",
    "show",
    "timeline",
    "touches",
]

"""Chapter 6: kernels that take a while, and the orders in which a host can issue them."""

from cudalearn.backend.streams import call_back, capture, new_stream
from cudalearn.chapters.streams.concurrency.kernels import (
    breadth_first,
    busy_in_vain,
    depth_first,
    from_threads,
    with_default_between,
)
from cudalearn.chapters.streams.ordering.kernels import busy, launch, nap
from cudalearn.chapters.streams.pipelines.kernels import pipeline, pipeline_breadth_first

__all__ = [
    "breadth_first",
    "busy",
    "busy_in_vain",
    "call_back",
    "capture",
    "depth_first",
    "from_threads",
    "launch",
    "nap",
    "new_stream",
    "pipeline",
    "pipeline_breadth_first",
    "with_default_between",
]

TOPICS = ("ordering", "concurrency", "pipelines", "host_work", "graphs", "speed")

"""Cuts a launch's trace into frames: one for each line that a block's threads run together."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import prod
from typing import Any

import numpy as np

from cudalearn.pictures.notes import launch_title
from cudalearn.pictures.source import numbered_source
from cudalearn.sim.findings import Site
from cudalearn.sim.records import ArrayLayout, LaunchRecord, Touch

MOST_FRAMES = 2000
MOST_ELEMENTS = 2048


@dataclass(frozen=True)
class Frame:
    line: int
    """Its place in the film's listing."""
    threads: list[int]
    reads: list[tuple[int, int]]
    """Each is an array's place among the film's, and an element counted row by row."""
    writes: list[tuple[int, int, str]]
    """The same, with what the element holds afterwards."""


@dataclass(frozen=True)
class SharedArray:
    name: str
    size: int
    shown: int
    """Up to the last row, or for a vector the last element, that the block touches."""
    columns: int


@dataclass(frozen=True)
class Film:
    title: str
    threads: int
    listing: list[tuple[int, str]]
    arrays: list[SharedArray]
    frames: list[Frame]
    error: str
    """The first line of an error finding, if the launch has one."""


def _label(value: Any) -> str:
    if isinstance(value, np.inexact):
        return f"{value:.4g}"
    return str(value)


def _lines(launch: LaunchRecord, block: int) -> Iterator[tuple[Site, list[int], list[Touch]]]:
    """Each line that the block runs, with its threads and its accesses to shared memory."""
    assert launch.steps is not None and launch.touches is not None
    ends = [step.first_touch for step in launch.steps[1:]] + [len(launch.touches)]
    for step, end in zip(launch.steps, ends, strict=False):
        threads = step.threads[step.blocks == block].tolist()
        if not threads:
            continue
        touches = [t for t in launch.touches[step.first_touch : end] if t.array.space == "shared"]
        upcoming = list(step.sites)
        for touch in touches:
            # A step lists a line once, even if a device function brings the threads back to it.
            if touch.site in upcoming:
                while (site := upcoming.pop(0)) != touch.site:
                    yield site, threads, []
            yield touch.site, threads, [touch]
        for site in upcoming:
            yield site, threads, []


def _elements(touch: Touch, block: int) -> list[int]:
    layout = touch.array
    offsets = touch.offsets[touch.blocks == block] - layout.offset
    return list((offsets // layout.dtype.itemsize).tolist())


def _described(layout: ArrayLayout, last: int) -> SharedArray:
    is_vector = len(layout.shape) == 1
    columns = min(last + 1, 16) if is_vector else layout.shape[-1]
    shown = last + 1 if is_vector else (last // columns + 1) * columns
    if shown > MOST_ELEMENTS:
        raise ValueError(
            f"The block uses {shown:,} elements of `{layout.name}`, and at most "
            f"{MOST_ELEMENTS:,} can be shown. Explain a launch with a smaller tile."
        )
    return SharedArray(layout.name, prod(layout.shape), shown, columns)


def film_of(launch: LaunchRecord, block: int) -> Film:
    if not isinstance(block, int) or not 0 <= block < prod(launch.grid):
        raise ValueError(f"`block` must be from 0 to {prod(launch.grid) - 1}, not {block!r}.")
    too_long = ValueError("This launch is too long to step through. Explain a smaller one.")
    if launch.steps is None or launch.touches is None:
        raise too_long
    listing = {
        Site(function.__code__.co_filename, number): text
        for function in launch.sources
        for number, text in numbered_source(function)
    }
    places = {site: place for place, site in enumerate(listing)}
    layouts: list[ArrayLayout] = []
    last: dict[ArrayLayout, int] = {}
    frames: list[Frame] = []
    for site, threads, touches in _lines(launch, block):
        listing.setdefault(site, site.text)
        line = places.setdefault(site, len(places))
        if not frames or (frames[-1].line, frames[-1].threads) != (line, threads):
            frames.append(Frame(line, threads, [], []))
        for touch in touches:
            if not (elements := _elements(touch, block)):
                continue
            layouts += [touch.array] * (touch.array not in layouts)
            last[touch.array] = max(last.get(touch.array, 0), *elements)
            array = layouts.index(touch.array)
            if touch.kind != "store":
                frames[-1].reads.extend((array, element) for element in elements)
            if touch.kind != "load":
                values = map(_label, touch.values[touch.blocks == block])
                frames[-1].writes.extend((array, *w) for w in zip(elements, values, strict=True))
        if len(frames) > MOST_FRAMES:
            raise too_long
    errors = [finding for finding in launch.findings if finding.severity == "error"]
    if not frames:
        raise ValueError("\n".join([f"Block {block} never ran.", *map(str, errors)]))
    return Film(
        f"{launch_title(launch)}, block {block}",
        launch.block_threads,
        [(site.shown_line, text) for site, text in listing.items()],
        [_described(layout, last[layout]) for layout in layouts],
        frames,
        errors[0].message.splitlines()[0] if errors else "",
    )

"""Finds the workbook's content by name, so that the machinery imports none of it.

A chapter is a package in `cudalearn.chapters`, and its `TOPICS` names its subpackages in the order
of the lessons. A topic may have `exercises`, `experiments` and `demonstrations`, each with a list
of that name in capitals, and keeps what a GPU gave for the last two in `records/`.
"""

import importlib
import importlib.util
import pkgutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

CHAPTERS = Path(__file__).with_name("chapters")
_PACKAGE = "cudalearn.chapters"


def chapter_names() -> list[str]:
    return [module.name for module in pkgutil.iter_modules([str(CHAPTERS)]) if module.ispkg]


def all_topics() -> list[tuple[str, str]]:
    """Each with its chapter."""
    return [
        (chapter, topic)
        for chapter in chapter_names()
        for topic in importlib.import_module(f"{_PACKAGE}.{chapter}").TOPICS
    ]


def collect(
    kind: Literal["exercises", "experiments", "demonstrations"],
) -> Iterator[tuple[Any, Path]]:
    """Every one of a kind, with its topic's folder of records."""
    for chapter, topic in all_topics():
        if importlib.util.find_spec(name := f"{_PACKAGE}.{chapter}.{topic}.{kind}"):
            for item in getattr(importlib.import_module(name), kind.upper()):
                yield item, CHAPTERS / chapter / topic / "records"

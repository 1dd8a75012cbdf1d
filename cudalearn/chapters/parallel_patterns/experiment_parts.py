"""Checks that several of the chapter's experiments share."""

from collections.abc import Callable
from typing import Any

from cudalearn.bench.experiment import Trial


def require(is_right: Any) -> None:
    if not is_right:
        raise ValueError("A kernel gave a wrong result, so it was not timed.")


def returning(
    label: str, run: Callable[[], Any], is_right: Callable[[Any], Any], **options: Any
) -> Trial:
    """A trial of a host function, which is judged by what it returns."""
    return Trial(label, run, lambda: require(is_right(run())), **options)

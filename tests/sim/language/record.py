"""Rewrite recorded.json with what the real compiler and a GPU do with each snippet.

Run `python -m tests.sim.language.record [FILE]` with a GPU after changing snippets.txt.
"""

import json
import sys
import warnings
from importlib.metadata import version
from pathlib import Path

from numba import cuda
from numba.cuda import random  # noqa: F401  (snippets reach it as cuda.random)

from tests.sim.language import corpus


def outcome(name):
    """The snippet's output, or None if it does not compile."""
    values = corpus.arguments()
    try:
        kernel = cuda.jit(corpus.function(name, cuda)).specialize(*values.values())
    except Exception:
        return None
    kernel[corpus.LAUNCH](*values.values())
    return values["out"].ravel().tolist()


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    made_by = f"{cuda.get_current_device().name}, numba-cuda {version('numba-cuda')}"
    entries = {"made by": made_by} | {name: outcome(name) for name in corpus.SNIPPETS}
    lines = (f"{json.dumps(name)}: {json.dumps(value)}" for name, value in entries.items())
    target = Path(sys.argv[1]) if sys.argv[1:] else corpus.HERE / "recorded.json"
    target.write_text("{\n" + ",\n".join(lines) + "\n}\n")

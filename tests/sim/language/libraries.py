"""Calls every function of `libdevice` and `bf16`, on the simulator or a GPU.

`python -m tests.sim.language.libraries [FILE]` rewrites libraries.json with what a GPU gives.
"""

import importlib
import json
import sys
import warnings
from pathlib import Path

import numpy as np
from numba import types

from cudalearn.sim import symbols
from cudalearn.sim.python import BFLOAT16
from cudalearn.sim.python.rules.rule import RULES
from tests.sim import define

RECORD = Path(__file__).with_name("libraries.json")
_REALS = [
    0,
    -0.0,
    0.3,
    -0.7,
    1,
    1.5,
    -2.5,
    3.3,
    12.7,
    1e-5,
    300.2,
    -7e4,
    3e9,
    1e-30,
    np.inf,
    np.nan,
]
_WHOLE = [
    0,
    1,
    -1,
    5,
    -7,
    12,
    257,
    -0x3210,
    0x7654,
    2**24 + 1,
    -(2**31),
    2**31 - 1,
    2**55 + 3,
    77,
    3,
    -259,
]
COUNT = len(_REALS)


def _signatures():
    rules = {
        p: RULES[id(s)] for p, s in symbols.SYMBOLS.items() if p.startswith(("libdevice.", "bf16."))
    }
    return {
        path: (rule.args[2][0], rule.args[3]) for path, rule in rules.items() if len(rule.args) == 4
    }


SIGNATURES = _signatures()
GROUPS = [list(SIGNATURES)[k : k + 40] for k in range(0, len(SIGNATURES), 40)]


def _argument(of, place):
    kind = "cuda.bfloat16" if of is BFLOAT16 else f"np.{of}"
    return f"{kind}({'whole' if isinstance(of, types.Integer) else 'real'}[i, {place}])"


def results(paths, cuda):
    """For each function, a list for each of its results."""
    lines, places = [], {}
    for path in paths:
        parameters, result = SIGNATURES[path]
        name, parts = (
            f"r{len(places)}",
            list(result) if isinstance(result, types.BaseTuple) else None,
        )
        lines.append(f"{name} = cuda.{path}({', '.join(map(_argument, parameters, range(3)))})")
        for k, of in enumerate(parts or [result]):
            array = "reals" if of is BFLOAT16 or isinstance(of, types.Float) else "wholes"
            value = f"{name}[{k}]" if parts else f"np.float32({name})" if of is BFLOAT16 else name
            lines.append(f"{array}[{len(lines)}, i] = {value}")
            places.setdefault(path, []).append((array, len(lines) - 1))
    body = "\n    ".join(["i = cuda.grid(1)", *lines])
    kernel = define(f"@cuda.jit\ndef kernel(real, whole, reals, wholes):\n    {body}", cuda=cuda)[
        "kernel"
    ]
    turns = np.arange(COUNT)[:, None] * [1, 5, 3] + [0, 2, 7]
    out = {
        "reals": np.zeros((len(lines), COUNT)),
        "wholes": np.zeros((len(lines), COUNT), np.int64),
    }
    kernel[1, COUNT](
        np.array(_REALS)[turns % COUNT], np.array(_WHOLE)[turns % COUNT], *out.values()
    )
    return {path: [out[array][row].tolist() for array, row in places[path]] for path in paths}


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for library in ("libdevice", "bf16"):
        importlib.import_module(f"numba.cuda.{library}")
    real = importlib.import_module("numba.cuda")
    found = {"made by": real.get_current_device().name}
    for group in GROUPS:
        found |= results(group, real)
    rows = (f"{json.dumps(k)}: {json.dumps(v, separators=(',', ':'))}" for k, v in found.items())
    Path(sys.argv[1] if sys.argv[1:] else RECORD).write_text("{\n" + ",\n".join(rows) + "\n}\n")

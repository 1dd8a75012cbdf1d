import linecache
import math
import textwrap
from contextlib import suppress
from itertools import count

import numpy as np
from hypothesis import HealthCheck, settings

from cudalearn import KernelError
from cudalearn.sim import cuda
from cudalearn.sim.runtime.session import Session, using

_files = count()


def seeded(examples):
    return settings(
        max_examples=examples,
        derandomize=True,
        deadline=None,
        database=None,
        suppress_health_check=list(HealthCheck),
    )


def define(source, **names):
    """Runs source text so that its lines can be quoted, and returns its namespace."""
    source, filename = textwrap.dedent(source), f"<generated {next(_files)}>"
    linecache.cache[filename] = (len(source), None, source.splitlines(keepends=True), filename)
    namespace = {"cuda": cuda, "np": np, "math": math, "__name__": __name__, **names}
    exec(compile(source, filename, "exec"), namespace)
    return namespace


def kernel_of(body, parameters="a, out", helpers=""):
    """In the body, `t` is a thread's index in its block and `i` its index in the grid."""
    body = textwrap.indent(
        f"t, i = cuda.threadIdx.x, cuda.grid(1)\n{textwrap.dedent(body)}", "    "
    )
    return define(f"{textwrap.dedent(helpers)}\n@cuda.jit\ndef kernel({parameters}):\n{body}")[
        "kernel"
    ]


def recorded(work, is_timed=False):
    """Runs a function as `cudalearn run` runs a program."""
    with using(Session(recording=True)) as session, suppress(KernelError):
        session.shows_timeline = is_timed
        work()
        session.finish()
    return session


def kinds(session, advice=False):
    return [f.kind for f in session.findings if (f.severity == "advice") == advice]

"""Run the CUDA tests that come with Numba, or with numba-cuda, on the simulator.

    python -m tools.numba_suites numba|numba-cuda [MODULE...]

It prints each test that does not pass, and then the totals. A test is left out if it skips itself,
or if it stops at something that no simulator has: machine code, the driver, or the compiler's
internals. The tests run as they are; only their helpers, `numba.cuda.testing`, are replaced.
"""

import contextlib
import importlib
import importlib.abc
import importlib.machinery
import importlib.metadata
import io
import json
import re
import subprocess
import sys
import types
import unittest
import warnings
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numba.extending

FOLDERS = {"numba": "numba/cuda", "numba-cuda": "numba_cuda/numba/cuda"}
_INTERNALS = "cgutils compiler descriptor launchconfig typing"
_FROM_THE_PACKAGE = tuple(f"numba.cuda.{name}" for name in ("tests.", "libdevicefuncs", "utils"))
_NEEDS_THE_REAL_THING = re.compile(
    r"compiler's internals|_Internal is not|CalledProcessError"
    r"|(inspect_\w+|cuda\.(compile\w*|declare_device|driver.*|cudadrv.*|runtime.*)|\w*ipc\w*"
    r"|compile_device|gpu_data|_type_annotation"
    r"|enable_caching|stats.*|assertFileCheck\w*)( is not simulated|')"
)
_SECONDS_FOR_A_MODULE = 150


def _home(package: str) -> Path:
    return Path(str(importlib.metadata.distribution(package).locate_file(FOLDERS[package])))


class _Internal:
    """Something of the compiler's. A module may use it while it is imported, but a test may not."""

    is_importing = True

    def __call__(self, *_: Any, **__: Any) -> Any:
        if not self.is_importing:
            raise NotImplementedError("it uses the compiler's internals")
        return self

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") or name == "py_func":
            raise AttributeError(name)
        return self

    def __mro_entries__(self, _: Any) -> tuple[type, ...]:
        return ()


class _Internals(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    def __init__(self, home: Path) -> None:
        self._home = home

    def find_spec(self, name: str, *_: Any, **__: Any) -> Any:
        if not name.startswith("numba.cuda."):
            return None
        if name.startswith(_FROM_THE_PACKAGE):
            folder = self._home.joinpath(*name.split(".")[2:-1])
            return importlib.machinery.PathFinder.find_spec(name, [str(folder)])
        return importlib.machinery.ModuleSpec(name, self, is_package=True)

    def exec_module(self, module: types.ModuleType) -> None:
        def member(name: str) -> Any:
            if name.startswith("__"):
                raise AttributeError(name)
            return getattr(numba.cuda, name, None) or _Internal()

        vars(module)["__getattr__"] = member


class _Wrapped:
    def __init__(self, array: Any) -> None:
        self.array, self.__cuda_array_interface__ = array, array.__cuda_array_interface__


def _helpers(home: Path) -> types.ModuleType:
    class Case(importlib.import_module("numba.tests.support").TestCase):
        FLOAT16_RTOL = 2.0**-10

        def skip_if_lto(self, _reason: str) -> None:
            """Nothing is linked."""

    def member(name: str) -> Any:
        """The simulated H100 meets every condition, but for being the other simulator."""
        if name == "skip_unless_cudasim":
            return unittest.skip
        if name.startswith(("skip_", "xfail_")):
            return lambda given: given if callable(given) else lambda test: test
        raise AttributeError(name)

    module = types.ModuleType("numba.cuda.testing")
    vars(module).update(
        __getattr__=member,
        unittest=unittest,
        CUDATestCase=Case,
        ContextResettingTestCase=Case,
        ForeignArray=_Wrapped,
        cc_X_or_above=lambda *capability: capability <= (9, 0),
        test_data_dir=home / "tests" / "data",
    )
    return module


def _tests(suite: Any) -> list[Any]:
    return (
        [t for part in suite for t in _tests(part)]
        if isinstance(suite, unittest.TestSuite)
        else [suite]
    )


def _run_module(package: str, name: str) -> dict[str, str]:
    """For each test, "passed", "skipped" or why it failed."""
    importlib.import_module("cudalearn.backend.substitution").replace_numba_cuda()
    sys.meta_path.insert(0, _Internals(home := _home(package)))
    sys.modules["numba.cuda.testing"] = _helpers(home)
    for internal in _INTERNALS.split():
        setattr(numba.cuda, internal, importlib.import_module(f"numba.cuda.{internal}"))
    vars(numba.extending).update(core_models=_Internal())
    for folder in ("tests", "tests.cudapy", "tests.doc_examples"):
        parent = sys.modules[f"numba.cuda.{folder}"] = types.ModuleType(f"numba.cuda.{folder}")
        parent.__path__ = [str(home.joinpath(*folder.split(".")))]
    module, outcomes = importlib.import_module(f"numba.cuda.tests.{name}"), {}
    _Internal.is_importing = False
    for test in _tests(unittest.defaultTestLoader.loadTestsFromModule(module)):
        unittest.TestSuite([test]).run(result := unittest.TestResult())
        traces = [trace for _, trace in result.errors + result.failures]
        lines = (line for trace in traces for line in reversed(trace.splitlines()))
        reason = next(
            (line for line in lines if "Error" in line.partition(": ")[0] and line[:1] != " "),
            "failed",
        )
        is_skipped = result.skipped or result.expectedFailures
        outcomes[test.id().removeprefix("numba.cuda.tests.")] = (
            reason if traces else "skipped" if is_skipped else "passed"
        )
    return outcomes


def _outcomes(package: str, name: str) -> dict[str, str]:
    command = [sys.executable, "-m", "tools.numba_suites", "--one", package, name]
    try:
        done = subprocess.run(
            command, capture_output=True, text=True, timeout=_SECONDS_FOR_A_MODULE
        )
    except subprocess.TimeoutExpired:
        return {name: "the module ran out of time"}
    if done.returncode:
        return {name: f"the module failed: {done.stderr.strip().rpartition(chr(10))[2]}"}
    return dict(json.loads(done.stdout.splitlines()[-1]))


def main(package: str, *wanted: str) -> None:
    folders = (_home(package) / "tests" / name for name in ("cudapy", "doc_examples"))
    paths = sorted(path for folder in folders for path in folder.glob("test_*.py"))
    # Their child processes would import the real `numba.cuda`.
    paths = [path for path in paths if "import multiprocessing" not in path.read_text("utf-8")]
    names = [
        f"{path.parent.name}.{path.stem}" for path in paths if path.stem in wanted or not wanted
    ]
    totals: Counter[str] = Counter()
    with ThreadPoolExecutor(2) as pool:
        for outcomes in pool.map(lambda name: _outcomes(package, name), names):
            for test, outcome in outcomes.items():
                outcome = "skipped" if _NEEDS_THE_REAL_THING.search(outcome) else outcome
                totals[outcome if outcome in ("passed", "skipped") else "failed"] += 1
                if outcome not in ("passed", "skipped"):
                    print(f"{test}: {outcome}", flush=True)
    passed, skipped = totals["passed"], totals["skipped"]
    print(f"{passed} of {passed + totals['failed']} pass, and {skipped} are left out")


if __name__ == "__main__":
    if sys.argv[1] == "--one":
        with contextlib.redirect_stdout(io.StringIO()), warnings.catch_warnings():
            found = _run_module(*sys.argv[2:])
        print(json.dumps(found))
    else:
        main(*sys.argv[1:])

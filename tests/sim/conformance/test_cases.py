"""Small numba.cuda programs, held to the arrays and Nsight Compute counters that an H100 gave."""

import json
import runpy
import sys
from contextlib import suppress
from pathlib import Path

import numba
import numpy as np
import pytest

from cudalearn import KernelError, occupancy
from cudalearn.sim import cuda
from cudalearn.sim.runtime.session import Session, using

HERE = Path(__file__).parent


@pytest.mark.parametrize("case", sorted(HERE.glob("cases/*.py")), ids=lambda case: case.stem)
def test_case(case, monkeypatch):
    monkeypatch.setattr(numba, "cuda", cuda, raising=False)
    monkeypatch.setitem(sys.modules, "numba.cuda", cuda)
    monkeypatch.setitem(sys.modules, "numba.cuda.random", cuda.random)
    program, arrays = runpy.run_path(str(case)), {}
    with using(Session(recording=True)) as session, suppress(KernelError):
        arrays = program["run"]()
        session.finish()
    faults = {finding.kind for finding in session.findings if finding.severity != "advice"}
    assert faults == ({program["EXPECT"]} if "EXPECT" in program else set())
    if faults:
        return
    tolerance = program.get("TOLERANCE", 1e-12)
    for name, expected in np.load(HERE / "expected" / f"{case.stem}.npz").items():
        if expected.dtype.kind in "fc":
            np.testing.assert_allclose(arrays[name], expected, tolerance, tolerance, strict=True)
        else:
            np.testing.assert_array_equal(arrays[name], expected, strict=True)
    if (counters := HERE / "expected" / f"{case.stem}.json").exists():
        for launch, expected in zip(
            session.launches, json.loads(counters.read_text()), strict=True
        ):
            assert {name: launch.counters[name] for name in expected} == expected


def test_occupancy_matches_the_driver():
    rows = json.loads((HERE / "occupancy_h100.json").read_text())["rows"]
    assert len(rows) == 216
    for threads, registers, shared, blocks in rows:
        assert occupancy(threads, registers=registers, shared_bytes=shared).blocks == blocks

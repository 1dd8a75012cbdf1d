import pytest

from cudalearn.sim.engine.compiler import executable


@pytest.fixture(params=["quick", "optimised"])
def both_tiers(request, monkeypatch):
    monkeypatch.setattr(executable, "HOT_WARP_RUNS", 0 if request.param == "optimised" else 2**62)

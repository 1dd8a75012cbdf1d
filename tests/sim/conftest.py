import pytest

from cudalearn.sim.checks import shadow_loop, traffic
from cudalearn.sim.compiled_loops import HotLoop
from cudalearn.sim.engine import atomics


@pytest.fixture(params=["interpreted", "compiled"])
def both_tiers(request, monkeypatch):
    interpreted = request.param == "interpreted"
    monkeypatch.setattr(HotLoop, "interpreted_lanes_left", 10**12 if interpreted else -1)
    for module in (shadow_loop, traffic, atomics) if interpreted else ():
        for loop in vars(module).values():
            if isinstance(loop, HotLoop):
                monkeypatch.setattr(loop, "compiled", None)

"""What pyproject.toml asks for, held to the machines that learners have."""

import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
LINUX = {"sys_platform": "linux", "platform_machine": "x86_64"}
# From pip-freeze.gpu.txt of github.com/googlecolab/backend-info, for the runtime 2026.07.
COLAB = {
    "anywidget": "0.9.21",
    "filelock": "3.29.7",
    "ipython": "7.34.0",
    "matplotlib": "3.10.0",
    "nbformat": "5.10.4",
    "numba": "0.60.0",
    "numba-cuda": "0.22.2",
    "numpy": "2.0.2",
    "psutil": "5.9.5",
    "pygments": "2.20.0",
    "rich": "13.9.4",
    "typer": "0.26.8",
}


def refused(versions, machine, extra=None):
    """Those of the versions that an install on the machine would replace."""
    lines = PROJECT["dependencies"] + PROJECT["optional-dependencies"].get(extra, [])
    wanted = [r for r in map(Requirement, lines) if not r.marker or r.marker.evaluate(machine)]
    return {r.name for r in wanted if r.name in versions and versions[r.name] not in r.specifier}


@pytest.mark.parametrize("extra", [None, "cu12"])
def test_installing_on_colab_replaces_nothing(extra):
    assert refused(COLAB, LINUX, extra) == set()


@pytest.mark.parametrize("extra", [None, *PROJECT["optional-dependencies"]])
def test_numpy_is_held_back_only_for_numba_cuda(extra):
    assert refused({"numpy": "2.5.0"}, LINUX, extra) == ({"numpy"} if extra else set())


@pytest.mark.parametrize(("processor", "held_back"), [("x86_64", {"numba"}), ("arm64", set())])
def test_numba_is_held_back_only_on_intel_macs(processor, held_back):
    mac = {"sys_platform": "darwin", "platform_machine": processor}
    assert refused({"numba": "0.63.0"}, mac) == held_back


def test_python_3_14_is_allowed_but_uv_does_not_choose_it_for_an_intel_mac():
    _comment, chosen = (ROOT / ".python-versions").read_text(encoding="utf-8").splitlines()
    assert "3.14.0" in SpecifierSet(PROJECT["requires-python"])
    assert list(SpecifierSet(chosen).filter(["3.13.9", "3.14.0"])) == ["3.13.9"]

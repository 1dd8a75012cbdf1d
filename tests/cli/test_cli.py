import json
import os
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from cudalearn.cli import app
from cudalearn.exercises import catalogue

SCRIPT = """\
import sys
import numpy as np
from numba import cuda

@cuda.jit
def fill(a):
    a[cuda.grid(1)] = 1

a = cuda.device_array(40, np.float32)
print(__name__, *sys.argv[1:])
try:
    fill[1, int(sys.argv[1])](a)
except Exception:
    if "catch" not in sys.argv:
        raise
if "crash" in sys.argv:
    raise KeyError("mine")
if "exit" in sys.argv:
    sys.exit(7)
"""


def cudalearn(folder, *arguments, **variables):
    command = [sys.executable, "-m", "cudalearn", *arguments]
    return subprocess.run(
        command, cwd=folder, env=os.environ | variables, capture_output=True, text=True
    )


def run_script(folder, *arguments, target=("my script.py",)):
    for name in ("my script.py", "mine.py"):
        (folder / name).write_text(SCRIPT, encoding="utf-8-sig", newline="\r\n")
    result = cudalearn(folder, "run", "--report", "report.json", *target, *arguments)
    return result, json.loads((folder / "report.json").read_text())


@pytest.mark.parametrize("target", [("my script.py",), ("-m", "mine")])
def test_run_passes_arguments_on_and_reports_counters(tmp_path, target):
    result, report = run_script(tmp_path, "32", "--report", "-m", target=target)
    assert (result.returncode, result.stdout) == (0, "__main__ 32 --report -m\n")
    (launch,) = report["launches"]
    assert (report["version"], report["findings"]) == (1, [])
    assert (launch["kernel"], launch["grid"], launch["block"]) == ("fill", [1, 1, 1], [32, 1, 1])
    assert (
        launch["counters"]["global_store_sectors"],
        launch["counters"]["shared_load_wavefronts"],
    ) == (4, 0)


@pytest.mark.parametrize("handling", ["raise", "catch"])
def test_run_fails_on_a_finding_even_if_the_script_catches_it(tmp_path, handling):
    result, report = run_script(tmp_path, "64", handling)
    (finding,) = report["findings"]
    assert result.returncode == 1
    assert (finding["kind"], finding["severity"], finding["line"]) == ("out-of-bounds", "error", 7)
    assert finding["file"].endswith("my script.py")
    assert result.stderr.count("index 40, but its size is 40") == 1
    assert "sim" + os.sep not in result.stderr


@pytest.mark.parametrize(("how", "status"), [("crash", 1), ("exit", 7)])
def test_run_writes_the_report_when_the_script_fails(tmp_path, how, status):
    result, report = run_script(tmp_path, "8", how)
    assert (result.returncode, len(report["launches"])) == (status, 1)


@pytest.mark.parametrize(
    ("arguments", "variables", "words"),
    [
        (("run", "missing.py"), {}, "no script missing.py"),
        (("run", "--report", "kept.py", "kept.py"), {}, "would overwrite"),
        (("init", "kept.py"), {}, "is a file"),
        (("doctor",), {"CUDALEARN_BACKEND": "tpu"}, "auto, gpu or sim"),
        (("doctor",), {"CUDALEARN_BACKEND": "gpu", "CUDA_VISIBLE_DEVICES": ""}, "is gpu, but"),
        (("bench",), {"CUDALEARN_BACKEND": "sim"}, "timing needs a GPU"),
    ],
)
def test_bad_input_gets_one_plain_line(tmp_path, arguments, variables, words):
    (tmp_path / "kept.py").write_text("pass")
    result = cudalearn(tmp_path, *arguments, **variables)
    assert result.returncode == 2
    assert words in result.stderr and len(result.stderr.splitlines()) == 1
    assert (tmp_path / "kept.py").read_text() == "pass"


def test_run_offers_the_usual_submodules_and_names_the_others(tmp_path):
    (tmp_path / "s.py").write_text(
        "from numba.cuda.cudadrv.devicearray import DeviceNDArray\n"
        "from numba.cuda.cudadrv.driver import CudaAPIError\nimport numba.cuda.cudaimpl"
    )
    assert "numba.cuda.cudaimpl is not simulated" in cudalearn(tmp_path, "run", "s.py").stderr


def test_doctor(tmp_path):
    output = cudalearn(tmp_path, "doctor", CUDALEARN_BACKEND="sim").stdout
    assert "simulator, because CUDALEARN_BACKEND is sim" in output and "Simulated H100" in output


def test_exercises_lists_them_in_order():
    rows = json.loads(CliRunner().invoke(app, ["exercises", "--json"]).stdout)
    assert rows[0] == {"name": "add_ten", "chapter": 0, "title": catalogue.find("add_ten").title}
    assert [row["name"] for row in rows] == [
        exercise.name for exercise in catalogue.all_exercises()
    ]
    assert "Next: add_ten" in CliRunner().invoke(app, ["exercises"]).stdout

"""Runs experiments on a GPU, and reads and writes their records."""

import importlib
import pkgutil
from collections.abc import Iterator
from datetime import date
from functools import cache
from pathlib import Path

from cudalearn import backend
from cudalearn.backend import probing
from cudalearn.bench import experiments
from cudalearn.bench.experiment import Experiment
from cudalearn.bench.fingerprint import fingerprint
from cudalearn.bench.measurement import Measurement, Row
from cudalearn.chapters.programming_model import peak_bandwidth, peak_flops

RECORDS = Path(__file__).with_name("records")


@cache
def all_experiments() -> dict[str, Experiment]:
    modules = pkgutil.iter_modules(experiments.__path__, f"{experiments.__name__}.")
    return {
        e.name: e for module in modules for e in importlib.import_module(module.name).EXPERIMENTS
    }


def find(name: object) -> Experiment:
    if not isinstance(name, str) or name not in all_experiments():
        raise ValueError(
            f"{name!r} is neither a kernel nor one of the experiments: "
            f"{', '.join(all_experiments())}."
        )
    return all_experiments()[name]


def code_of(experiment: Experiment) -> str:
    return fingerprint(experiment.trials, experiment.size)


def shipped(experiment: Experiment) -> Measurement:
    return Measurement.from_json((RECORDS / f"{experiment.name}.json").read_text(encoding="utf-8"))


def stamped(
    name: str, title: str, rows: list[Row], code: str, in_device_memory: bool = True
) -> Measurement:
    device = backend.cuda.get_current_device()
    versions = {
        package: probing.installed_version(package) or "" for package in ("numba", "numba-cuda")
    }
    versions["CUDA driver"] = "{}.{}".format(*probing.driver_version() or "??")
    return Measurement(
        name,
        title,
        rows,
        probing.device_name(device),
        peak_bandwidth(device),
        peak_flops(device),
        in_device_memory,
        date.today().isoformat(),
        versions,
        code,
    )


def run(experiment: Experiment) -> Measurement:
    rows = []
    for trial in experiment.trials(experiment.size):
        trial.run()
        backend.cuda.synchronize()
        trial.verify()
        rows.append(Row.of(trial.label, trial.timer(trial.run), trial.bytes, trial.flops))
    return stamped(
        experiment.name, experiment.title, rows, code_of(experiment), experiment.in_device_memory
    )


def run_all(names: list[str], out: Path | None) -> Iterator[Measurement]:
    chosen = [find(name) for name in names or all_experiments()]
    if backend.name() != "gpu":
        reason = probing.obstacle() or f"{backend.VARIABLE} is sim."
        raise backend.BackendError(f"timing needs a GPU, but {reason}")
    if out is not None:
        out.mkdir(parents=True, exist_ok=True)
    for experiment in chosen:
        measurement = run(experiment)
        if out is not None:
            (out / f"{experiment.name}.json").write_text(measurement.to_json(), encoding="utf-8")
        yield measurement

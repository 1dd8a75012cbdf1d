import json
import math
from dataclasses import replace

import numpy as np
import pytest

from cudalearn import backend, cuda, measure
from cudalearn.bench import experiment as experiments
from cudalearn.bench import recording
from cudalearn.bench.experiment import Experiment, Trial
from cudalearn.bench.fingerprint import _without_prose, fingerprint
from cudalearn.bench.measurement import Measurement, Row
from cudalearn.chapters import programming_model
from cudalearn.chapters.getting_started import double

each_experiment = pytest.mark.parametrize("name", recording.all_experiments())
on_simulator = pytest.mark.skipif(backend.name() == "gpu", reason="is about having no GPU")


def ours(rows):
    return [row for row in rows if not row.label.startswith(("PyTorch ", "CuPy "))]


@each_experiment
def test_record_was_made_by_the_present_code(name):
    experiment = recording.find(name)
    record = recording.shipped(experiment)
    assert record.code == recording.code_of(experiment), f"run `cudalearn bench {name} --out ...`"
    assert record.title == experiment.title
    assert all(0 < row.low <= row.seconds <= row.high for row in record.rows)


@each_experiment
def test_every_trial_gives_the_right_result(name):
    experiment = recording.find(name)
    if experiment.test_size is None:
        pytest.skip("cannot run on the simulator")
    trials = experiments.verified(experiment, experiment.test_size)
    rows = recording.shipped(experiment).rows
    assert len(ours(trials)) == len(ours(rows))


def test_a_trial_cannot_pass_on_what_the_last_one_wrote_while_it_was_timed():
    ones, result = np.ones(3, np.float32), cuda.device_array(3, np.float32)
    verify = experiments.matches(result, ones)
    both = [
        Trial("writes", lambda: result.copy_to_device(ones), verify),
        Trial("idle", int, verify),
    ]
    trials = experiments.verified(Experiment("e", "", lambda _: iter(both), 0, 0), 0)
    next(trials).run()
    with pytest.raises(ValueError, match="wrong result"):
        next(trials)


def test_fingerprint_follows_device_functions_and_closures(monkeypatch):
    make = programming_model.make_multiply_adds
    assert fingerprint(make(4)) == fingerprint(make(4)) != fingerprint(make(8))
    before = fingerprint(programming_model.distances)
    monkeypatch.setattr(programming_model, "length", programming_model.sines)
    assert fingerprint(programming_model.distances) != before


def test_fingerprint_ignores_prose_but_not_code():
    def hashed(docstring, number):
        return _without_prose(f'def f(a):\n    """{docstring}"""\n    return a + {number}')

    assert hashed("One.", 1) == hashed("Another.", 1) != hashed("One.", 2)


def test_format_1_opens():
    stored = """{"version": 1, "experiment": "e", "title": "T", "gpu": "G <1>",
        "date": "2026-12-25",
        "rows": [{"label": "k", "seconds": 0.002, "low": 0.0019, "high": 0.0021,
                  "bytes": 4000000000, "flops": 0}],
        "peak_bytes_per_second": 4e12, "peak_flops": 6e13, "in_device_memory": true,
        "versions": {"numba": "0.68.0"}, "code": "abc"}"""
    record = Measurement.from_json(stored)
    assert "k    2 ms  +/-5.0%  2,000      50%" in repr(record)
    assert "G &lt;1&gt; on 2026-12-25 (numba 0.68.0)" in record._repr_html_()
    assert json.loads(record.to_json()) == json.loads(stored)
    with pytest.raises(ValueError, match="format 2"):
        Measurement.from_json(stored.replace('"version": 1', '"version": 2'))


def test_row_is_the_median_with_its_quartiles():
    assert Row.of("k", [5, 1, 2, 3, 100]) == Row("k", 3, 2, 5)


@on_simulator
def test_without_a_gpu_no_time_is_made_up():
    assert "A record, since there is no GPU here: measured on an NVIDIA H100" in repr(
        measure("doubling")
    )
    assert "cannot be timed without a GPU" in repr(measure(double)[1, 1](np.ones(1), np.ones(1)))


def test_unknown_experiment_lists_the_known_ones():
    with pytest.raises(ValueError, match="doubling"):
        measure("dubbling")


@pytest.mark.gpu
def test_a_gpu_measures_live():
    a = cuda.to_device(np.ones(1000, np.float32))
    launch = measure(double)[4, 256](a, cuda.device_array_like(a))
    whole = recording.run(replace(recording.find("partitions"), size=2**16))
    for measurement in (launch, whole):
        assert "Measured just now" in repr(measurement)
        assert all(math.isfinite(row.seconds) for row in measurement.rows)

"""Estimates against some of an H100's records. benchmarks/estimate_accuracy.py has them all."""

import itertools
import json
from pathlib import Path

import numpy as np
import pytest

from cudalearn.bench import recording
from cudalearn.chapters import memory_model, parallel_patterns, shared_memory
from cudalearn.sim.timing import hardware
from tests.sim.timing import estimated, zeros


def assert_like_the_record(name, launches):
    record = recording.shipped(recording.find(name))
    pairs = sorted((record[label].seconds, launch.seconds) for label, launch in launches.items())
    assert all(0.6 < got / true < 1.6 for true, got in pairs), pairs
    for fast, slow in itertools.combinations(pairs, 2):
        assert slow[1] > fast[1] or slow[0] < 1.03 * fast[0], pairs


def test_the_constants_are_an_h100s():
    record = json.loads(Path(hardware.__file__).with_name("h100.json").read_text())
    assert "H100" in record["origin"]["gpu"]
    assert hardware.constants() == record["constants"]


def test_the_sobel_ladder():
    arrays, rows = (
        (zeros(8192, 8192), zeros(8192, 8192)),
        {"direct": 8, "tiled": 8, "sliding": 64, "tuned": 64},
    )
    launches = {
        f"sobel_{name}": estimated(
            getattr(parallel_patterns, f"sobel_{name}"), (256, 8192 // height), (32, 8), *arrays
        )
        for name, height in rows.items()
    }
    assert_like_the_record("sobel", launches)


def test_the_histogram_ladder():
    pixels = np.resize(np.random.default_rng(0).integers(0, 256, 2**20, np.uint8), 2**27)
    launches = {
        f"even: {name}, {each} a thread": estimated(
            getattr(parallel_patterns, name), 2**19 // each, 256, pixels, zeros(256, dtype=np.int32)
        )
        for name, each in (
            ("histogram_global", 256),
            ("histogram_private", 1),
            ("histogram_private", 256),
        )
    }
    assert_like_the_record("histograms", launches)
    assert [launch.limit for launch in launches.values()] == ["atomics", "atomics", "issue"]


def test_a_product_of_4096_cubed():
    arrays = [zeros(4096, 4096) for _ in range(3)]
    launch = estimated(parallel_patterns.matmul_tiled, (256, 256), (16, 16), *arrays)
    assert_like_the_record("matmul_ladder", {"matmul_tiled": launch})
    assert launch.limit == "shared memory"
    assert launch.counters["flops_float32"] == pytest.approx(2 * 4096**3, rel=0.02)


@pytest.mark.parametrize(
    ("label", "words", "limit"),
    [("at random in 4 MiB", 2**20, "L2"), ("at random in the whole table", 2**26, "device memory")],
)
def test_a_table_comes_from_the_cache_that_it_fits(label, words, limit):
    places = np.random.default_rng(0).integers(0, words, 2**26, np.int32)
    launch = estimated(memory_model.look_up, 2**18, 256, zeros(2**26), places, zeros(2**26))
    assert_like_the_record("locality", {label: launch})
    assert launch.limit == limit


def test_padding_a_tile():
    arrays = zeros(8192, 8192), zeros(8192, 8192)
    launches = {
        name: estimated(getattr(shared_memory, name), (256, 256), (32, 32), *arrays)
        for name in ("transpose_tiled", "transpose_padded")
    }
    assert_like_the_record("tiled_transposes", launches)

"""The picture of lanes against banks must tell the same story as the counters."""

import xml.etree.ElementTree as ET

import numpy as np
import pytest

from cudalearn import cuda, explain, pictures
from cudalearn.chapters import shared_memory as chapter
from cudalearn.chapters.getting_started import double
from cudalearn.intrinsics import load4
from cudalearn.pictures.shared_banks import requests


def make_gather(dtype):
    @cuda.jit
    def gather(places, out):
        tile = cuda.shared.array(256, dtype)
        t = cuda.threadIdx.x
        for k in range(t, 256, cuda.blockDim.x):
            tile[k] = 1
        cuda.syncthreads()
        if places[t] >= 0:
            out[t] = tile[places[t]]

    return gather


def assert_agrees_with_counters(report):
    found, counters = list(requests(report.launch)), report.counters
    wavefronts = counters["shared_load_wavefronts"] + counters["shared_store_wavefronts"]
    assert sum(request.wavefronts for request in found) == wavefronts
    assert sum(request.conflicts for request in found) == counters["shared_bank_conflicts"]


def labels(picture):
    return [node.text for node in ET.fromstring(picture.svg).findall(".//{*}text")]


@pytest.mark.parametrize("dtype", [np.uint8, np.int16, np.float32, np.float64, np.complex128])
def test_wavefronts_are_those_that_are_counted(dtype):
    gather, rng, t = make_gather(dtype), np.random.default_rng(0), np.arange(56)
    for partners in (t, t & ~1, t & ~2, t & ~15):
        for lowest in (0, -100):
            places = rng.integers(lowest, 256, t.size)[partners]
            assert_agrees_with_counters(explain(gather)[1, t.size](places, np.zeros(56, dtype)))


def test_a_wide_load_goes_by_quarter_warps():
    @cuda.jit
    def wide(out):
        tile = cuda.shared.array(256, np.float32, alignment=16)
        t = cuda.threadIdx.x
        for k in range(t, 256, 32):
            tile[k] = k
        cuda.syncthreads()
        out[t] = load4(tile, 8 * t)[3]

    report = explain(wide)[1, 32](np.zeros(32, np.float32))
    assert_agrees_with_counters(report)
    assert "8 wavefronts, with 4 bank conflicts" in repr(pictures.banks(report))


def test_draws_the_worst_request_unless_a_line_is_named():
    report = explain(chapter.square_turned)[1, (32, 32)](np.zeros((1, 32, 32), np.int32))
    worst = pictures.banks(report)
    assert "A load of tile by warp 0 takes 32 wavefronts, with 31 bank conflicts" in repr(worst)
    assert "wavefront 32" in labels(worst)
    store = next(request for request in requests(report.launch) if request.touch.kind == "store")
    named = pictures.banks(report, "tile", line=store.touch.site.shown_line)
    assert "A store of tile by warp 0 takes 1 wavefront" in repr(named)
    with pytest.raises(ValueError, match="uses `tile` on line"):
        pictures.banks(report, "tyle")


def test_a_broadcast_is_labelled_with_its_lanes():
    report = explain(chapter.read_with_stride)[1, 32](0, np.zeros(32, np.float32))
    assert "×32" in labels(pictures.banks(report))


def test_says_when_there_is_no_shared_memory():
    with pytest.raises(ValueError, match="no load or store to shared memory"):
        pictures.banks(explain(double)[1, 4](np.ones(4), np.ones(4)))

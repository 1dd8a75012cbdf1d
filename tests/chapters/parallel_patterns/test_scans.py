"""Scans of whole arrays, and the picture of a scan's network."""

import xml.etree.ElementTree as ET

import numpy as np
import pytest

from cudalearn import cuda, explain, pictures
from cudalearn.chapters.parallel_patterns.histograms import kernels as histograms
from cudalearn.chapters.parallel_patterns.scans import kernels as scans


def in_passes(a, out):
    scans.scan_in_passes(a, out, scans.scan_scratch(a.size))


@pytest.mark.parametrize("scan", [in_passes, scans.scan_in_one_pass])
@pytest.mark.parametrize("size", [1, 256, 257, 512, 3000, 256 * 257 + 5])
def test_scans_a_whole_array(scan, size):
    a = np.random.default_rng(size).integers(1, 10, size).astype(np.float32)
    source, out = cuda.to_device(a), cuda.device_array_like(a)
    scan(source, out)
    np.testing.assert_array_equal(out.copy_to_host(), a.cumsum())
    np.testing.assert_array_equal(source.copy_to_host(), a)


def explained(kernel, threads, blocks=1):
    a = cuda.to_device(np.arange(threads * blocks, dtype=np.float32))
    return explain(kernel)[blocks, threads](a, cuda.device_array_like(a))


@pytest.mark.parametrize(
    ("kernel", "writes"),
    [
        (scans.scan_doubling, "17 writes in 3 rounds: 7, 6, 4"),
        (scans.scan_up_and_down, "11 writes in 5 rounds: 4, 2, 1, 1, 3"),
    ],
)
def test_network_has_a_line_for_each_addition_and_ends_in_the_sums(kernel, writes):
    picture = pictures.scan_network(explained(kernel, 8, blocks=2), "tile", block=1)
    assert picture.description.endswith(writes)
    drawing = ET.fromstring(picture.svg)
    slanting = [line for line in drawing.findall(".//{*}line") if line.get("x1") != line.get("x2")]
    assert len(slanting) == int(writes.split()[0])
    assert all(float(line.get("x1")) < float(line.get("x2")) for line in slanting)
    texts = drawing.findall(".//{*}text")
    bottom = next(text.get("y") for text in texts if text.text == "end")
    sums = [text.text for text in texts if text.get("y") == bottom and text.text != "end"]
    assert sums == [str(total) for total in np.arange(8, 16).cumsum()]


@pytest.mark.parametrize(
    ("threads", "array", "block", "complaint"),
    [
        (8, "tiles", 0, "It touches: a, tile, out"),
        (8, "tile", 1, "blocks 0 to 0"),
        (8, "out", 0, "there is no network"),
        (64, "tile", 0, "Use fewer threads"),
    ],
)
def test_network_says_why_it_cannot_be_drawn(threads, array, block, complaint):
    with pytest.raises(ValueError, match=complaint):
        pictures.scan_network(explained(scans.scan_doubling, threads), array, block)


def test_network_refuses_atomics():
    a, counts = cuda.to_device(np.zeros(4, np.uint8)), cuda.to_device(np.zeros(256, np.int32))
    with pytest.raises(ValueError, match="atomics"):
        pictures.scan_network(explain(histograms.histogram_global)[1, 4](a, counts), "counts")

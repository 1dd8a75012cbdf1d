"""`explain`, `occupancy` and the pictures. With a GPU, `cuda` here is the real numba.cuda."""

import base64
import re
import sys
from xml.etree import ElementTree

import numpy as np
import pytest

from cudalearn import cuda, explain, occupancy, pictures, show
from cudalearn.backend import real_compiler
from cudalearn.chapters import getting_started
from cudalearn.chapters import programming_model as chapter
from cudalearn.pictures.source import source_of

THIS_MODULE = sys.modules[__name__]


@cuda.jit
def copy(a, out):
    i = cuda.grid(1)
    if i < out.size:  # <b> & such
        out[i] = a[i]


@cuda.jit
def tiled(a, out):
    tile = cuda.shared.array(2048, np.float32)
    tile[cuda.threadIdx.x] = THIS_MODULE.chapter.length(a[0], a[1])
    cuda.syncthreads()
    out[cuda.threadIdx.x] = tile[0]


def ones(size=64):
    return cuda.to_device(np.ones(size, np.float32))


def labels(picture):
    return [
        text.text
        for text in ElementTree.fromstring(picture.svg).iter("{http://www.w3.org/2000/svg}text")
    ]


def test_works_on_copies():
    host, device, captured = np.zeros(64, np.float32), ones(), ones()

    @cuda.jit
    def clear():
        captured[0] = 0

    explain(copy)[2, 32](device, host)
    explain(copy)[2, 32](host, device)
    assert explain(clear)[1, 1]().counters["global_store_requests"] == 1
    assert (host.sum(), device.copy_to_host().sum(), captured[0]) == (0, 64, 1)


def test_copies_keep_their_offsets_and_aliasing():
    a = ones(65)
    assert explain(copy)[1, 32](a[1:33], ones(32)).counters["global_load_sectors"] == 5
    assert [f.kind for f in explain(copy)[2, 32](a[1:], a[:64]).findings] == ["race"]


def test_reaches_device_functions_through_modules():
    report = explain(tiled)[1, 32](ones(), ones())
    assert [function.__name__ for function in report.launch.sources] == ["tiled", "length"]


def test_a_host_function_runs_wholly_on_the_simulator():
    outside, host = ones(), cuda.pinned_array(64, np.float32)
    host[:] = 5

    def pipeline(staged, wait):
        first, second, done = cuda.stream(), cuda.stream(), cuda.event()
        copy[2, 32, first](cuda.to_device(staged, first), outside)
        done.record(first)
        if wait:
            done.wait(second)
        staged_back = outside.copy_to_host(stream=second)
        cuda.synchronize()
        staged[:] = 0
        return staged_back

    report = explain(pipeline)(host, wait=True)
    assert (report.findings, report.result.sum()) == ([], 320)
    assert [(s.activity, s.stream[-1]) for s in report.timeline] == [
        ("to device", "1"),
        ("kernel", "1"),
        ("to host", "2"),
    ]
    assert (outside.copy_to_host().sum(), host.sum()) == (64, 320)
    assert [f.kind for f in explain(pipeline)(host, wait=False).findings] == ["race"]


def test_findings_come_first_and_counters_stand_beside_their_lines():
    text = repr(explain(copy)[2, 32](np.ones(40, np.float32), ones(40)))
    assert text.startswith("ADVICE: Kernel `copy` is given arrays that live on the host")
    assert re.search(r"20 +out\[i\] = a\[i\] +2 loads, 2.5 sectors each; 2 stores", text)


def test_source_stays_text_in_html_that_an_untrusted_notebook_keeps():
    html = explain(copy)[2, 32](ones(), ones())._repr_html_()
    assert "# &lt;b&gt; &amp; such" in html
    assert set(re.findall(r"<(\w+)", html)) <= {
        "div",
        "b",
        "table",
        "tr",
        "td",
        "span",
        "br",
        "img",
    }
    assert base64.b64decode(
        re.search(r'base64,([^"]+)" alt="out: 64 elements', html)[1]
    ).startswith(b"<svg")


def test_show_leaves_annotations_out():
    assert "def length(x, y):\n" in repr(show(chapter.length))


def test_touches_labels_each_element_with_its_thread():
    report = explain(chapter.distances)[2, 2](ones(3), ones(3), ones(4)[:3])
    assert labels(pictures.touches(report, "x"))[5:8] == ["×3", "1", "0"]
    with pytest.raises(ValueError, match="It touches: x, y, out"):
        pictures.touches(report, "z")


def test_touches_follows_strided_views():
    matrix = cuda.to_device(np.ones((4, 6), np.float32))
    report = explain(copy)[1, 3](ones(), matrix[:, 1])
    assert "3 elements touched by one thread, 0 by several, 1 by none" in repr(
        pictures.touches(report, "out")
    )


def test_launch_grid():
    assert labels(pictures.launch_grid((1, 2), (2, 2)))[1:7] == [
        "block (0, 0)",
        "0,0",
        "1,0",
        "0,1",
        "1,1",
        "block (0, 1)",
    ]
    with pytest.raises(ValueError, match="up to 1024"):
        pictures.launch_grid(10**6, 32)


def test_a_timeline_says_that_it_is_modelled():
    picture = pictures.timeline(explain(chapter.add_on_gpu)(np.ones(9), np.ones(9)))
    assert labels(picture)[0].startswith("Timeline, modelled and not measured")


@pytest.mark.parametrize(
    ("gpu", "threads", "registers", "shared", "blocks", "limit"),
    [
        ("T4", 256, 32, 0, 4, "threads"),
        ("T4", 32, 32, 4097, 15, "shared memory"),
        ("A100", 256, 64, 0, 4, "registers"),
        ("A100", 128, 32, 32768, 4, "shared memory"),
        ("RTX 4090", 32, 16, 0, 24, "blocks"),
        ("RTX 4090", 1024, 32, 0, 1, "threads"),
    ],
)
def test_occupancy(gpu, threads, registers, shared, blocks, limit):
    found = occupancy(threads, registers=registers, shared_bytes=shared, gpu=gpu)
    assert (found.blocks, found.limited_by) == (blocks, [limit])


def test_occupancy_asks_for_registers_without_the_real_compiler(monkeypatch):
    monkeypatch.setattr(real_compiler, "is_installed", lambda: False)
    report = explain(tiled)[1, 32](ones(), ones())
    with pytest.raises(ValueError, match="registers=32"):
        occupancy(report)
    assert occupancy(report, registers=32).limited_by == ["shared memory"]


@pytest.mark.compiler
def test_occupancy_takes_registers_from_the_real_compiler():
    light, heavy = (
        explain(copy)[1, 32](ones(), ones()),
        explain(chapter.sines)[1, 32](np.ones(4), np.ones(4)),
    )
    assert 8 <= occupancy(light).registers < occupancy(heavy).registers <= 64
    assert occupancy(explain(tiled)[1, 32](ones(), ones()), gpu="T4").blocks == 8


@pytest.mark.gpu
def test_those_registers_are_what_the_driver_reports():
    tiled[1, 32](ones(), ones())
    (record,) = explain(tiled)[1, 32](ones(), ones()).launches
    counted = real_compiler.registers(
        tiled, record.parameters, cuda.get_current_device().compute_capability
    )
    assert [counted] == list(tiled.get_regs_per_thread().values())


def test_a_chapters_kernel_is_numbered_as_show_lists_it():
    kernel = getting_started.double_unguarded
    report = explain(kernel)[1, 8](np.zeros(4, np.float32), np.zeros(4, np.float32))
    site = report.findings[0].site
    number = [line.strip() for line in source_of(kernel).splitlines()].index(site.text) + 1
    assert number < site.line
    assert f"line {number}   {site.text}" in report.findings[0].message
    assert f"   {number}  " in repr(report) and f"  {site.line}  " not in repr(report)

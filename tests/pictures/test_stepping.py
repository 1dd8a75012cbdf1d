"""Stepping through a launch: the film, its stored outputs, and the widget in a real JupyterLab."""

import json
import os
import secrets
import shutil
import subprocess
import sys
import time
from contextlib import suppress

import nbformat
import numpy as np
import pytest
from nbclient import NotebookClient

from cudalearn import cuda, explain, pictures
from cudalearn.chapters import shared_memory as chapter
from cudalearn.chapters.getting_started import double

CELL = """
import numpy as np
from cudalearn import explain, pictures
from cudalearn.chapters.shared_memory import sum_dynamic

a = np.arange(8, dtype=np.float32)
pictures.step_through(explain(sum_dynamic)[1, 8, 0, 32](a, np.zeros(1, np.float32)))
"""


def reversal(kernel=chapter.reverse_blocks, size=7):
    a = np.arange(size, dtype=np.float32)
    return explain(kernel)[-(-size // 4), 4](a, 0 * a)


def accesses(film):
    return [
        (film.listing[frame.line][1].strip(), frame.threads, frame.reads, frame.writes)
        for frame in film.frames
        if frame.reads or frame.writes
    ]


def test_film_holds_the_chosen_blocks_lines_threads_and_values():
    assert accesses(pictures.step_through(reversal(), block=1).film) == [
        ("tile[t] = a[i]", [0, 1, 2], [], [(0, 0, "4"), (0, 1, "5"), (0, 2, "6")]),
        ("out[i] = tile[count - 1 - t]", [0, 1, 2], [(0, 2), (0, 1), (0, 0)], []),
    ]


def test_film_goes_into_device_functions_and_round_loops():
    a = np.arange(8, dtype=np.float32)
    viewer = pictures.step_through(explain(chapter.sum_dynamic)[1, 8, 0, 32](a, 0 * a))
    folds = [threads for text, threads, *_ in accesses(viewer.film) if "+=" in text]
    assert folds == [[0, 1, 2, 3], [0, 1], [0]]
    assert "tile ends as 28 16 8 10 4 5 6 7" in repr(viewer)


def test_film_has_each_array_and_atomics():
    @cuda.jit
    def tally():
        square = cuda.shared.array((4, 3), np.int32)
        count = cuda.shared.array(1, np.int32)
        square[1, cuda.threadIdx.x] = 7
        if cuda.threadIdx.x == 0:
            count[0] = 10
        cuda.syncthreads()
        cuda.atomic.add(count, 0, 1)

    viewer = pictures.step_through(explain(tally)[1, 2]())
    assert "square ends as ? ? ? 7 7 ?; count ends as 12" in repr(viewer)


def test_a_fault_is_named_and_no_shared_memory_is_no_obstacle():
    racy = pictures.step_through(reversal(chapter.reverse_blocks_unsynchronised))
    assert "Race on shared array" in racy.picture.svg
    plain = pictures.step_through(reversal(double))
    assert plain.film.frames
    assert "uses no shared memory" in plain.picture.svg


def test_refuses_what_it_cannot_show():
    with pytest.raises(ValueError, match="from 0 to 1, not 2"):
        pictures.step_through(reversal(), block=2)
    with pytest.raises(ValueError, match="too long to step through"):
        pictures.step_through(reversal(size=200_000))


def notebook():
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    return nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(CELL)], metadata=kernel)


def test_a_notebook_run_by_a_program_stores_a_picture_and_no_widget():
    picture, sentence = NotebookClient(notebook()).execute().cells[0].outputs
    assert picture.data["text/html"].startswith("<img")
    assert list(sentence.data) == ["text/plain"]


@pytest.fixture
def lab_address(tmp_path):
    """A JupyterLab of our own on the loopback address, opened at the notebook."""
    nbformat.write(notebook(), tmp_path / "step.ipynb")
    token, runtime = secrets.token_hex(), tmp_path / "runtime"
    folders = ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTERLAB_WORKSPACES_DIR")
    environment = {name: str(tmp_path / name) for name in folders}
    environment |= {"JUPYTER_RUNTIME_DIR": str(runtime), "JUPYTER_TOKEN": token}
    options = [
        "--no-browser",
        "--allow-root",
        "--ip=127.0.0.1",
        "--port=0",
        f"--ServerApp.root_dir={tmp_path}",
        "--LabApp.news_url=None",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--LabApp.extension_manager=readonly",
    ]
    command = [sys.executable, "-m", "jupyterlab", *options]
    server = subprocess.Popen(command, env=os.environ | environment)
    try:
        port, deadline = None, time.monotonic() + 90
        while port is None:
            assert server.poll() is None and time.monotonic() < deadline, "JupyterLab did not start"
            time.sleep(0.2)
            with suppress(StopIteration, json.JSONDecodeError):
                port = json.loads(next(runtime.glob("jpserver-*.json")).read_text())["port"]
        yield f"http://127.0.0.1:{port}/lab/tree/step.ipynb?token={token}"
    finally:
        server.terminate()
        server.wait(30)


@pytest.mark.browser
def test_widget_steps_in_jupyterlab(lab_address):
    api = pytest.importorskip("playwright.sync_api")
    chromium = next(
        filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome")))
    )
    with api.sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        page = browser.new_page(viewport={"width": 1300, "height": 1200})
        page.set_default_timeout(60_000)
        page.goto(lab_address)
        page.get_by_text("| Idle").wait_for()
        page.locator(".jp-Notebook .cm-content").click()
        page.keyboard.press("Control+Enter")
        view = page.locator(".cudalearn-stepper")
        view.wait_for()
        api.expect(page.get_by_alt_text("tile ends as 28")).to_be_visible()
        api.expect(view.get_by_role("button", name="Back")).to_be_disabled()
        api.expect(view.locator(".grid .element")).to_have_text(["?"] * 8)

        for _ in range(2):
            view.get_by_role("button", name="Next shared access").click()
        api.expect(view.locator(".current")).to_contain_text("tile[t] += tile[t + half]")
        api.expect(view.locator(".active")).to_have_text(["0", "1", "2", "3"])
        api.expect(view.locator(".grid .written")).to_have_text(["4", "6", "8", "10"])

        view.get_by_role("button", name="Back").click()
        api.expect(view.locator(".grid .element")).to_have_text([str(k) for k in range(8)])
        view.get_by_role("slider").press("End")
        api.expect(view.locator(".grid .element").first).to_have_text("28")
        api.expect(view.get_by_role("button", name="Next line")).to_be_disabled()

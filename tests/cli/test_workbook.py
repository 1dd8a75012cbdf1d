"""A learner's copies of the notebooks stay whole and current, and their work is never lost."""

import errno
import json
import os
import subprocess
import sys
import time
from contextlib import suppress

import nbformat
import pytest
from typer.testing import CliRunner

from cudalearn.cli import app, editions, workbook

NAME, NEW = "00_start.ipynb", "00_start.new.ipynb"
COMMAND = [sys.executable, "-m", "cudalearn"]


def notebook(prose, answer="pass", printed="ready\n"):
    output = nbformat.v4.new_output("stream", text=printed)
    cells = [
        nbformat.v4.new_markdown_cell(f"# Start\n\n{prose}", id="prose"),
        nbformat.v4.new_code_cell(f"x = 1\n{answer}", outputs=[output], id="answer"),
    ]
    return (nbformat.writes(nbformat.v4.new_notebook(cells=cells)) + "\n").encode()


FIRST, SECOND, THIRD = map(notebook, ("First.", "Second.", "Third."))
WORK = notebook("First.", "mine")


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "deep" / "workbook"


@pytest.fixture
def init(tmp_path, folder, monkeypatch):
    """Runs the command of a release whose only chapter is `chapter`, and returns what it says."""
    (originals := tmp_path / "originals").mkdir()
    monkeypatch.setattr(workbook, "shipped", lambda: originals)

    def run(chapter, status=0):
        (originals / NAME).write_bytes(chapter)
        result = CliRunner().invoke(app, ["init", str(folder)], catch_exceptions=False)
        assert result.exit_code == status
        return result.output

    return run


def files(folder):
    listed = (path for path in folder.iterdir() if not path.name.startswith(".cudalearn-notebooks"))
    return {path.name: path.read_bytes() for path in listed}


def with_crlf(data):
    return data.replace(b"\n", b"\r\n")


def with_crlf_in_the_cells(data):
    return data.replace(b"\\n", b"\\r\\n")


def saved_by_an_editor(data):
    stored = json.loads(data)
    stored["metadata"]["language_info"] = {"name": "python", "version": "3.13.1"}
    for cell in stored["cells"]:
        cell["source"] = "".join(cell["source"])
        cell["metadata"] |= {"editable": True, "tags": []}
    stored["cells"].append({"cell_type": "code", "source": [], "metadata": {}, "outputs": []})
    return json.dumps(stored).encode("utf-8-sig")


@pytest.mark.parametrize("touch", [bytes, with_crlf, with_crlf_in_the_cells, saved_by_an_editor])
def test_an_unchanged_copy_is_refreshed_when_the_chapter_changes(init, folder, touch):
    assert "1 copied, 0 already there" in init(FIRST)
    (folder / NAME).write_bytes(touch(FIRST))
    assert "0 copied, 1 already there" in init(FIRST)
    assert files(folder) == {NAME: touch(FIRST)}
    assert "1 refreshed" in init(SECOND)
    assert files(folder) == {NAME: SECOND}


def test_a_deleted_copy_comes_back(init, folder):
    init(FIRST)
    (folder / NAME).unlink()
    init(FIRST)
    assert files(folder) == {NAME: FIRST}


@pytest.mark.parametrize(
    "work",
    [
        WORK,
        notebook("First. My note."),
        notebook("First.", printed="timed on my own GPU"),
        FIRST.replace(b' "cells": [', b' "cells": [\n<<<<<<< HEAD'),
        b"my work",
        b"[]",
    ],
    ids=["answer", "note", "output", "merge conflict", "text", "other JSON"],
)
def test_a_new_edition_goes_beside_a_changed_copy_once(init, folder, work):
    init(FIRST)
    (folder / NAME).write_bytes(work)
    assert NEW not in init(FIRST) and files(folder) == {NAME: work}
    assert f"You have changed {NAME}, so its new edition is in {NEW}." in init(SECOND)
    assert NEW not in init(SECOND) and files(folder) == {NAME: work, NEW: SECOND}
    (folder / NEW).unlink()
    assert NEW not in init(SECOND) and files(folder) == {NAME: work}


def test_new_outputs_alone_refresh_a_copy_but_are_no_news(init, folder):
    reworded = notebook("First.", printed="reworded")
    init(FIRST)
    init(reworded)
    assert files(folder) == {NAME: reworded}
    (folder / NAME).write_bytes(WORK)
    assert NEW not in init(FIRST) and files(folder) == {NAME: WORK}


def test_the_copy_beside_is_refreshed_until_it_is_changed_too(init, folder):
    init(FIRST)
    (folder / NAME).write_bytes(WORK)
    init(SECOND)
    assert NEW in init(THIRD) and files(folder) == {NAME: WORK, NEW: THIRD}
    (folder / NEW).write_bytes(more_work := notebook("Third.", "mine too"))
    init(THIRD)
    assert files(folder) == {NAME: WORK, NEW: more_work}
    assert "00_start.new-2.ipynb" in init(fourth := notebook("Fourth."))
    assert files(folder) == {NAME: WORK, NEW: more_work, "00_start.new-2.ipynb": fourth}


@pytest.mark.parametrize(
    ("copy", "chapter", "afterwards"),
    [
        (FIRST, SECOND, {NAME: SECOND}),
        (WORK, FIRST, {NAME: WORK}),
        (WORK, SECOND, {NAME: WORK, NEW: SECOND}),
    ],
    ids=["unchanged", "changed", "both changed"],
)
def test_a_folder_from_before_manifests(
    init, folder, tmp_path, monkeypatch, copy, chapter, afterwards
):
    editions.save({NAME: [editions.edition_of(FIRST)]}, tmp_path)
    monkeypatch.setattr(editions, "_GIVEN_WITHOUT_A_MANIFEST", tmp_path / editions.MANIFEST)
    folder.mkdir(parents=True)
    (folder / NAME).write_bytes(copy)
    init(chapter)
    assert files(folder) == afterwards


def test_ten_chapters_were_given_without_a_manifest(tmp_path):
    assert [int(name[:2]) for name in editions.history_of(tmp_path)] == list(range(10))


def test_format_1_opens(init, folder):
    """The shipped fingerprints cannot be made again, so the way to compute one must not change."""
    folder.mkdir(parents=True)
    (folder / NAME).write_bytes(FIRST)
    given = {"lesson": "8f35cef0ecff1bb3", "whole": "5411e2d5f4a61356"}
    manifest = json.dumps({"version": 1, "notebooks": {NAME: [given]}})
    (folder / editions.MANIFEST).write_text(manifest)
    assert "1 refreshed" in init(SECOND)


@pytest.mark.parametrize("damage", ["", "[]", '{"version": "1"}', '{"version": 1, "notebooks": 3}'])
def test_a_damaged_manifest_costs_no_work(init, folder, damage):
    init(FIRST)
    (folder / NAME).write_bytes(WORK)
    (folder / editions.MANIFEST).write_text(damage)
    init(SECOND)
    assert files(folder) == {NAME: WORK, NEW: SECOND}
    assert editions.history_of(folder)[NAME] == [editions.edition_of(SECOND)]


def test_a_newer_manifest_is_left_alone(init, folder):
    init(FIRST)
    (folder / editions.MANIFEST).write_text('{"version": 2}')
    assert "newer cudalearn" in init(SECOND, status=2)
    assert files(folder) == {NAME: FIRST}
    assert (folder / editions.MANIFEST).read_text() == '{"version": 2}'


def test_a_copy_cut_at_any_byte_is_restored(init, folder):
    folder.mkdir(parents=True)
    for size in range(len(FIRST) - 1):
        (folder / NAME).write_bytes(FIRST[:size])
        assert "was cut short" in init(FIRST)
        assert files(folder) == {NAME: FIRST}


def test_what_is_left_of_another_text_is_kept(init, folder):
    folder.mkdir(parents=True)
    for name, left in (("00_start.cut.txt", WORK[:-9]), ("00_start.cut-2.txt", WORK[:-20])):
        (folder / NAME).write_bytes(left)
        assert f"is kept as {name}" in init(SECOND)
        assert (files(folder)[NAME], files(folder)[name]) == (SECOND, left)
    assert len(files(folder)) == 3


@pytest.fixture
def fill_the_disk(monkeypatch):
    def refuse(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    return lambda patch=monkeypatch: patch.setattr(os, "fsync", refuse)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({}, {NAME: SECOND}),
        ({NAME: FIRST}, {NAME: SECOND}),
        ({NAME: WORK}, {NAME: WORK, NEW: SECOND}),
    ],
    ids=["missing", "unchanged", "changed"],
)
def test_a_full_disk_changes_nothing(init, folder, monkeypatch, fill_the_disk, before, after):
    init(FIRST)
    (folder / NAME).unlink()
    for name, data in before.items():
        (folder / name).write_bytes(data)
    with monkeypatch.context() as patch:
        fill_the_disk(patch)
        assert "No space left on device" in init(SECOND, status=2)
    assert files(folder) == before
    init(SECOND)
    assert files(folder) == after


def test_lab_opens_on_a_full_disk_if_there_is_a_notebook(folder, monkeypatch, fill_the_disk):
    opened = []
    monkeypatch.setattr(workbook, "open_lab", lambda *arguments: opened.append(arguments))
    fill_the_disk()
    assert (CliRunner().invoke(app, ["lab", str(folder)]).exit_code, opened) == (2, [])
    (folder / NAME).write_bytes(WORK)
    assert "not all updated" in CliRunner().invoke(app, ["lab", str(folder)]).output
    assert opened == [(folder, [])]


def test_inits_at_once_do_each_thing_once(folder):
    first, *rest = sorted(workbook.shipped().glob("*.ipynb"))
    folder.mkdir(parents=True)
    (folder / first.name).write_bytes(WORK)
    editions.save({first.name: [editions.edition_of(FIRST)]}, folder)
    command = [*COMMAND, "init", folder]
    runs = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in range(3)]
    said = "".join(run.communicate()[0] for run in runs)
    assert [run.returncode for run in runs] == [0, 0, 0]
    assert (said.count(f": {len(rest)} copied"), said.count("new edition")) == (1, 1)
    assert files(folder) == {
        first.name: WORK,
        f"{first.stem}.new.ipynb": first.read_bytes(),
        **{path.name: path.read_bytes() for path in rest},
    }


def test_work_cannot_land_in_the_original_notebooks():
    with pytest.raises(ValueError, match="originals"):
        workbook.copy_notebooks(workbook.shipped())


def test_lab_starts_for_root_and_asks_for_a_token(tmp_path):
    as_root = "import os; os.geteuid = lambda: 0; from cudalearn.cli import app; app()"
    options = ["--no-browser", "--ip=127.0.0.1", "--port=0", "--LabApp.extension_manager=readonly"]
    homes = {f"JUPYTER_{name}_DIR": str(tmp_path / name) for name in ("CONFIG", "DATA", "RUNTIME")}
    command = [sys.executable, "-c", as_root, "lab", *options]
    server = subprocess.Popen(command, cwd=tmp_path, env=os.environ | homes)
    try:
        details, deadline = None, time.monotonic() + 90
        while details is None:
            assert server.poll() is None and time.monotonic() < deadline, "JupyterLab did not start"
            time.sleep(0.2)
            with suppress(StopIteration, json.JSONDecodeError):
                details = json.loads(next(tmp_path.glob("RUNTIME/jpserver-*.json")).read_bytes())
        assert details["token"]
    finally:
        server.terminate()
        server.wait(30)

"""Whatever the workbook prints can be written to a stream that is not UTF-8."""

import ast
import os
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest

import cudalearn
from cudalearn.bench import recording, transcripts
from cudalearn.cli import app, workbook
from cudalearn.exercises import catalogue
from cudalearn.pictures.canvas import Canvas
from cudalearn.pictures.charts import Chart
from cudalearn.pictures.source import Markdown
from cudalearn.pictures.units import plain

CODE_PAGES = ("gbk", "cp1252")
PACKAGE = Path(cudalearn.__file__).parent
ONLY_IN_PICTURES_AND_PAGES = set("✓✗○\N{NO-BREAK SPACE}")
ONLY_LOOKED_FOR = set("＝＋－＠")


def unprintable(text):
    return {c for c in set(text) if not all(c.encode(page, "ignore") for page in CODE_PAGES)}


def test_signs_are_spelled_out_and_a_learners_letters_are_kept():
    assert plain("2²⁶ × 2³, ±5 µs… 线程 é") == "2**26 x 2**3, +/-5 us... 线程 é"


def test_every_sign_in_the_package_has_a_plain_spelling():
    strings = (
        node.value
        for path in PACKAGE.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.Constant) and isinstance(node.value, str)
    )
    signs = {c for c in plain("".join(strings)) if not c.isascii()}
    assert signs <= ONLY_IN_PICTURES_AND_PAGES | ONLY_LOOKED_FOR


@pytest.mark.parametrize("name", recording.all_experiments())
def test_a_table_is_ascii_and_its_columns_line_up(name):
    record = recording.shipped(recording.find(name))
    assert repr(record).isascii()
    heading, *rows = repr(record).splitlines()[1:-1]
    assert {row.index("%") + 1 for row in rows} == {heading.index("spread") + len("spread")}
    assert "±" in record._repr_html_()


def test_pictures_charts_prose_and_transcripts_are_ascii():
    words = "2²⁶ × 25 µs"
    shown = [Canvas().finish(words), Chart(b"", words, 1), Markdown(words)]
    shown += map(transcripts.shipped, transcripts.all_demonstrations().values())
    assert [text for text in map(repr, shown) if not text.isascii()] == []


def test_tasks_hints_and_solutions_are_printable():
    for exercise in catalogue.all_exercises():
        shown = [cudalearn.exercise(exercise.name), cudalearn.solution(exercise.name)]
        shown += [Markdown(hint) for hint in exercise.hints]
        assert unprintable(repr(shown)) == set(), exercise.name


@pytest.mark.parametrize("path", sorted(workbook.shipped().glob("*.ipynb")), ids=lambda p: p.stem)
def test_the_plain_form_of_every_output_in_the_notebooks_is_printable(path):
    """The notebooks show every kind of report, verdict and picture."""
    outputs = [o for cell in nbformat.read(path, 4).cells for o in cell.get("outputs", ())]
    texts = [o.get("text") or o.get("evalue") or o["data"].get("text/plain", "") for o in outputs]
    assert unprintable("".join(texts)) == set(), "use plain, and run tools/execute_notebooks.py"


@pytest.mark.parametrize("code_page", CODE_PAGES)
def test_every_command_can_print(tmp_path, code_page):
    names = [command.callback.__name__ for command in app.registered_commands]
    commands = [["--help"], *([name, "--help"] for name in names)]
    commands += [["init", "작업"], ["doctor"], ["exercises"]]
    program = f"from cudalearn.cli import app\nfor c in {commands!a}: app(c, standalone_mode=False)"
    environment = os.environ | {"PYTHONIOENCODING": code_page}
    command = [sys.executable, "-c", program]
    text = subprocess.check_output(command, cwd=tmp_path, env=environment, encoding=code_page)
    assert text.count("Usage:") == 1 + len(names)
    assert all(words in text for words in (r"in \uc791\uc5c5:", "back end", "add_ten"))

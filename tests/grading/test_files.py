"""Reading submissions, and what grading writes."""

import zipfile

import pytest

from cudalearn.exercises import catalogue
from cudalearn.grading import contents, feedback, submissions
from cudalearn.grading.marks import Mark, Sheet
from cudalearn.grading.store import Store
from cudalearn.grading.table import Table
from tests.grading import rows

POINTS = {"add_ten": 1}


def read(path):
    return contents.read(submissions.Submission("s", {path.name: path}))


def zipped(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return path


def test_zip_gives_only_what_is_safe_and_small(tmp_path):
    large = bytes(contents.FILE_BYTES + 1)
    members = {"a\\b.py": "x", "../c.py": "", "d.zip": "", "e.ipynb": large, ".hidden/f.py": ""}
    found = read(zipped(tmp_path / "s.zip", members))
    assert found.files == {"s.zip/a/b.py": b"x"}
    for note, words in zip(found.notes, ("leads out", "zip inside", "20 MiB"), strict=True):
        assert words in note


@pytest.mark.parametrize(
    ("limit", "value", "kept"),
    [("ARCHIVE_BYTES", 9, 0), ("TOTAL_BYTES", 5, 1), ("MOST_FILES", 2, 2)],
)
def test_limit_is_stated(tmp_path, monkeypatch, limit, value, kept):
    monkeypatch.setattr(contents, limit, value)
    found = read(zipped(tmp_path / "s.zip", {f"{k}.py": "pass" for k in "abc"}))
    assert len(found.files) == kept
    assert "the limit for a" in found.notes[0]


@pytest.mark.parametrize(
    ("name", "words"), [("a.zip", "cannot be read"), ("a.pdf", "not a notebook")]
)
def test_other_files_get_a_reason(tmp_path, name, words):
    (tmp_path / name).write_text("text")
    assert words in read(tmp_path / name).notes[0]


def test_namesakes_stay_apart(tmp_path):
    for name in ("a.py", "a.ipynb", "b c.py", "b+c.py", ".DS_Store", "marks.csv"):
        (tmp_path / "class" / name).touch()
    found = submissions.find(
        [tmp_path / "class", tmp_path / "class/a.py"],
        {tmp_path.resolve() / "class/marks.csv"},
        single=False,
    )
    assert (
        len(found) == len({submissions.folder_name(submission.name) for submission in found}) == 4
    )


@pytest.mark.parametrize("name", ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", " \r=1"])
def test_csv_has_no_formulas(name, tmp_path):
    sheet = Sheet(name, 7, {"add_ten": Mark("solved", "")}, [name])
    Table(tmp_path / "m.csv", POINTS, POINTS, "").write([sheet], [], tmp_path)
    (row,) = rows("m.csv")
    assert row["submission"] == row["problems"] == f"'{name.strip()}"


def test_page_keeps_markup_as_text():
    text = '"><script>'
    sheet = Sheet(text, 7, {"add_ten": Mark("wrong", text, text, text, text)}, [text])
    page = feedback.page(sheet, [catalogue.find("add_ten")], POINTS)
    assert "<script" not in page
    assert page.count("&lt;script&gt;") == 6


def test_seed_is_fresh_after_a_finished_run(tmp_path):
    first = Store(tmp_path).begin(None, {})
    assert Store(tmp_path).begin(None, {}) == first
    Store(tmp_path).finish(POINTS)
    assert Store(tmp_path).begin(None, {}) != first


@pytest.mark.parametrize(
    ("text", "words"),
    [("{", "damaged"), ('{"version": 1}', "damaged"), ('{"version": 2}', "newer")],
)
def test_unreadable_state_is_left_alone(tmp_path, text, words):
    (tmp_path / "run.json").write_text(text)
    with pytest.raises(ValueError, match=words):
        Store(tmp_path)
    assert (tmp_path / "run.json").read_text() == text


@pytest.mark.parametrize(
    "names",
    [
        ["lab_2026_12_ana.py", "lab_2026_12_ben.py"],
        ["cs_101_5551_hw.py", "cs_101_5552_hw.py"],
        ["cs_101_5551_ana.ipynb", "cs_101_5552_ben.ipynb"],
        ["hw_5_1_ana.py", "hw_5_2_ben.py"],
    ],
)
def test_numbers_in_other_names_do_not_join_two_students(tmp_path, names):
    for name in names:
        (tmp_path / "class" / name).touch()
    assert len(submissions.find([tmp_path / "class"], (), single=False)) == 2


def test_a_heap_of_data_does_not_crowd_out_the_code(tmp_path):
    members = {f"data/{k}.png": "" for k in range(2 * contents.MOST_FILES)} | {"z.py": "pass"}
    found = read(zipped(tmp_path / "s.zip", members))
    assert (found.files["s.zip/z.py"], found.notes) == (b"pass", [])

"""Reading submissions, and what grading writes."""

import csv
import io
import json
import zipfile

import pytest

from cudalearn.exercises import catalogue
from cudalearn.exercises.grading import reports, store, submissions
from cudalearn.exercises.grading.marks import Mark, Settings, Sheet

SETTINGS = Settings(["add_ten"], [], 7, 30, 2048)


def zipped(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return path


def test_zip_gives_only_what_is_safe_and_small(tmp_path):
    large = bytes(submissions.FILE_BYTES + 1)
    members = {"a\\b.py": "x", "../c.py": "", "d.zip": "", "e.ipynb": large, ".hidden/f.py": ""}
    contents = submissions.read(zipped(tmp_path / "s.zip", members))
    assert contents.files == {"s.zip/a/b.py": b"x"}
    for note, words in zip(contents.notes, ("leads out", "zip inside", "20 MiB"), strict=True):
        assert words in note


@pytest.mark.parametrize(
    ("limit", "value", "kept"),
    [("ARCHIVE_BYTES", 9, 0), ("TOTAL_BYTES", 5, 1), ("MOST_FILES", 2, 2)],
)
def test_limit_is_stated(tmp_path, monkeypatch, limit, value, kept):
    monkeypatch.setattr(submissions, limit, value)
    contents = submissions.read(zipped(tmp_path / "s.zip", {f"{k}.py": "pass" for k in "abc"}))
    assert len(contents.files) == kept
    assert "the limit for a" in contents.notes[0]


@pytest.mark.parametrize(
    ("name", "words"), [("a.zip", "cannot be read"), ("a.pdf", "not a notebook")]
)
def test_other_files_get_a_reason(tmp_path, name, words):
    (tmp_path / name).write_text("text")
    assert words in submissions.read(tmp_path / name).notes[0]


def test_namesakes_stay_apart(tmp_path):
    for name in ("a.py", "a.ipynb", "b c.py", "b+c.py", ".DS_Store", "marks.csv"):
        (tmp_path / name).touch()
    found = submissions.find(
        [tmp_path, tmp_path / "a.py"], {tmp_path.resolve() / "marks.csv"}, single=False
    )
    assert len(found) == len({submission.folder_name for submission in found}) == 4


@pytest.mark.parametrize("name", ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", " \r=1"])
def test_csv_has_no_formulas(name):
    sheet = Sheet({"add_ten": Mark("solved", "")}, [name])
    (row,) = csv.DictReader(io.StringIO(reports.table({name: sheet}, SETTINGS)))
    assert row["submission"] == row["problems"] == f"'{name.strip()}"


def test_page_keeps_markup_as_text():
    text = '"><script>'
    sheet = Sheet({"add_ten": Mark("wrong", text, text, text, text)}, [text])
    page = reports.page(text, sheet, [catalogue.find("add_ten")], 7)
    assert "<script" not in page
    assert page.count("&lt;script&gt;") == 6


def test_version_1_opens_and_is_reported_in_version_1(tmp_path):
    (tmp_path / "run.json").write_text('{"version": 1, "seed": 7, "finished": false}')
    (tmp_path / "marks.json").write_text(
        '{"version": 1, "fingerprint": "f", "notes": ["Note."], "marks": {"add_ten": {"status": '
        '"solved", "reason": "Right.", "place": "a.py, line 1", "code": "pass", "picture": ""}}}'
    )
    assert store.begin(tmp_path, None) == 7
    assert store.kept(tmp_path, "another") is None
    sheet = store.kept(tmp_path, "f")
    assert reports.table({"student-001": sheet}, SETTINGS) == (
        '"submission","total","out of","add_ten","seed","problems","format version"\r\n'
        '"student-001",1,1,1,7,"Note.",1\r\n'
    )
    assert json.loads(reports.gradescope(sheet, 7)) == json.loads(
        '{"score": 1, "output": "Seed 7.\\nNote.", "output_format": "text", "tests": [{"name": '
        '"add_ten", "score": 1, "max_score": 1, "status": "passed", "output": '
        '"a.py, line 1\\nRight.", "output_format": "text"}], '
        '"extra_data": {"version": 1, "seed": 7}}'
    )


def test_seed_is_fresh_after_a_finished_run(tmp_path):
    first = store.begin(tmp_path, None)
    store.finish(tmp_path, first)
    assert store.begin(tmp_path, None) != first


@pytest.mark.parametrize(
    ("text", "words"),
    [("{", "damaged"), ('{"version": 1}', "damaged"), ('{"version": 2}', "newer")],
)
def test_unreadable_state_is_left_alone(tmp_path, text, words):
    (tmp_path / "run.json").write_text(text)
    with pytest.raises(ValueError, match=words):
        store.begin(tmp_path, 1)
    assert (tmp_path / "run.json").read_text() == text

"""Marks as a CSV table, a student's page and Gradescope's results. Students' words stay text."""

import base64
import csv
import io
import json
from html import escape

from cudalearn.exercises.grading.marks import Mark, Settings, Sheet
from cudalearn.exercises.model import Exercise
from cudalearn.pictures import panels

VERSION = 1
_LONGEST_REASON = 200
_LONGEST_CELL = 30_000  # a spreadsheet's cell holds 32,767 characters
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


def one_line(text: str) -> str:
    return " ".join("".join(c if c.isprintable() else " " for c in text).split())


def problems(sheet: Sheet) -> list[str]:
    """A line for each note and each failed answer, and one for all that have no answer."""
    failed = {name: mark for name, mark in sheet.marks.items() if not mark.points}
    missing = [name for name, mark in failed.items() if mark.status == "missing"]
    lines = list(map(one_line, sheet.notes))
    lines += [
        f"{name}: {one_line(mark.reason)[:_LONGEST_REASON]}"
        for name, mark in failed.items()
        if name not in missing
    ]
    if missing:
        which = "any exercise" if len(missing) == len(sheet.marks) else ", ".join(missing)
        lines.append(f"No answer was found to {which}.")
    return lines


def _no_formula(text: str) -> str:
    text = one_line(text)[:_LONGEST_CELL]
    return f"'{text}" if text.startswith(tuple("=+-@＝＋－＠")) else text


def table(sheets: dict[str, Sheet], settings: Settings) -> str:
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(
        ["submission", "total", "out of", *settings.exercises, "seed", "problems", "format version"]
    )
    for name, sheet in sheets.items():
        points = [sheet.marks[exercise].points for exercise in settings.exercises]
        summary = _no_formula(" | ".join(problems(sheet)))
        writer.writerow(
            [_no_formula(name), sheet.total, len(points), *points, settings.seed, summary, VERSION]
        )
    return text.getvalue()


def _section(exercise: Exercise, mark: Mark) -> str:
    tone = "good" if mark.points else "plain" if mark.status in ("blank", "missing") else "error"
    heading = f"{exercise.name} ({exercise.title}): {'solved' if mark.points else 'not solved'}"
    parts = [panels.callout(tone, heading, mark.reason)]
    if mark.picture:
        data = base64.b64encode(mark.picture.encode()).decode()
        parts.append(f'<img alt="The wrong elements" src="data:image/svg+xml;base64,{data}">')
    if mark.code:
        parts.append(
            f"<details{' open' * (not mark.points)}><summary>{escape(mark.place)}</summary>"
            f"<pre>{escape(mark.code)}</pre></details>"
        )
    return f'<section style="margin:1.5em 0">{"".join(parts)}</section>'


def page(name: str, sheet: Sheet, exercises: list[Exercise], seed: int) -> str:
    body = [
        f"<h1>{escape(name)}</h1>",
        f"<p>{sheet.total} of {len(exercises)} exercises solved, on inputs from seed {seed}.</p>",
        *(panels.callout("warning", "Note", note) for note in sheet.notes),
        *(_section(exercise, sheet.marks[exercise.name]) for exercise in exercises),
    ]
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>Feedback for {escape(name)}</title></head>"
        '<body style="font-family:sans-serif;max-width:60em;margin:auto">'
        f"{panels.sheet(''.join(body))}</body></html>\n"
    )


def gradescope(sheet: Sheet, seed: int) -> str:
    tests = [
        {
            "name": name,
            "score": mark.points,
            "max_score": 1,
            "status": "passed" if mark.points else "failed",
            "output": f"{mark.place}\n{mark.reason}".strip(),
            "output_format": "text",
        }
        for name, mark in sheet.marks.items()
    ]
    results = {
        "score": sheet.total,
        "output": "\n".join([f"Seed {seed}.", *sheet.notes]),
        "output_format": "text",
        "tests": tests,
        "extra_data": {"version": VERSION, "seed": seed},
    }
    return json.dumps(results, indent=1) + "\n"

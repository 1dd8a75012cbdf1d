"""A student's page, and the same verdicts for Gradescope. Students' words stay text."""

import base64
import json
from html import escape

from cudalearn.exercises.model import Exercise
from cudalearn.grading.marks import Mark, Points, Sheet, added
from cudalearn.pictures import panels

VERSION = 1
_LONGEST_REASON = 200
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


def one_line(text: str) -> str:
    return " ".join("".join(c if c.isprintable() else " " for c in text).split())


def problems(sheet: Sheet) -> list[str]:
    """A line for each note and each failed answer, and one for all that have no answer."""
    failed = {name: mark for name, mark in sheet.marks.items() if not mark.is_solved}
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


def _section(exercise: Exercise, mark: Mark, worth: float) -> str:
    tone = "good" if mark.is_solved else "plain" if mark.status in ("blank", "missing") else "error"
    heading = f"{exercise.name} ({exercise.title}): {'solved' if mark.is_solved else 'not solved'}"
    heading += f", {worth if mark.is_solved else 0} of {worth} point{'s' * (worth != 1)}"
    parts = [panels.callout(tone, heading, mark.reason)]
    if mark.picture:
        data = base64.b64encode(mark.picture.encode()).decode()
        parts.append(f'<img alt="The wrong elements" src="data:image/svg+xml;base64,{data}">')
    if mark.code:
        parts.append(
            f"<details{' open' * (not mark.is_solved)}><summary>{escape(mark.place)}</summary>"
            f"<pre>{escape(mark.code)}</pre></details>"
        )
    return f'<section style="margin:1.5em 0">{"".join(parts)}</section>'


def page(sheet: Sheet, exercises: list[Exercise], points: Points) -> str:
    name, score = sheet.name, f"{sheet.total(points)} of {added(points)}"
    body = [
        f"<h1>{escape(name)}</h1>",
        f"<p>You have {score} points, on inputs from seed {sheet.seed}.</p>",
        *(panels.callout("warning", "Note", note) for note in sheet.notes),
        *(_section(e, sheet.marks[e.name], points[e.name]) for e in exercises),
    ]
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>Feedback for {escape(name)}</title></head>"
        '<body style="font-family:sans-serif;max-width:60em;margin:auto">'
        f"{panels.sheet(''.join(body))}</body></html>\n"
    )


def gradescope(sheet: Sheet, points: Points) -> str:
    tests = [
        {
            "name": name,
            "score": sheet.earned(points)[name],
            "max_score": points[name],
            "status": "passed" if mark.is_solved else "failed",
            "output": "\n".join(
                [mark.place, mark.reason, "", mark.code * (not mark.is_solved)]
            ).strip(),
            "output_format": "text",
        }
        for name, mark in sheet.marks.items()
    ]
    results = {
        "score": sheet.total(points),
        "output": "\n".join([f"Seed {sheet.seed}.", *sheet.notes]),
        "output_format": "text",
        "tests": tests,
        "extra_data": {"version": VERSION, "seed": sheet.seed},
    }
    return json.dumps(results, indent=1) + "\n"

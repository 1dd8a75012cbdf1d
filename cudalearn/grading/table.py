"""The table of marks, as a CSV file. A run changes its own rows, and keeps all the others."""

import csv
import io
from collections.abc import Container, Iterable
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

from cudalearn.files import write_atomically
from cudalearn.grading.feedback import VERSION, one_line, problems
from cudalearn.grading.marks import Points, Sheet, added, tidy

Row = dict[str, Any]
_LONGEST_CELL = 30_000  # a spreadsheet's cell holds 32,767 characters
# Excel takes a CSV file for UTF-8 only if it starts with the byte-order mark.
_ENCODING = "utf-8-sig"


def _no_formula(text: str) -> str:
    text = one_line(text)[:_LONGEST_CELL]
    return f"'{text}" if text.startswith(tuple("=+-@＝＋－＠")) else text


def _row(sheet: Sheet, points: Points) -> Row:
    return {
        "submission": _no_formula(sheet.name),
        "total": sheet.total(points),
        "out of": added(points),
        **sheet.earned(points),
        "seed": sheet.seed,
        "problems": _no_formula(" | ".join(problems(sheet))),
        "format version": VERSION,
    }


def _encoded(columns: list[str], rows: Iterable[Row]) -> bytes:
    text = io.StringIO()
    writer = csv.DictWriter(text, columns, extrasaction="ignore", quoting=csv.QUOTE_NONNUMERIC)
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue().encode(_ENCODING, "backslashreplace")


class Table:
    """Refuses a file that holds anything but marks for these very exercises."""

    def __init__(self, path: Path, points: Points, known: Container[str], label: str) -> None:
        self._path, self._points = path, points
        self._marks = ["total", "out of", *points]
        self._data = path.read_bytes() if path.is_file() else b""
        self._columns, self._rows = self._parsed()
        instead = f"Leave it, and give --csv {path.with_name(f'{path.stem}-{label}.csv')}"
        if self._data.strip() and "submission" not in self._columns:
            cause = 'it is not CSV in UTF-8 with a column "submission" in its first row'
            raise ValueError(f"{path} is no table of marks: {cause}. {instead}")
        if self._columns and {c for c in self._columns if c in known} != points.keys():
            raise ValueError(f"{path} holds the marks of another assignment. {instead}")

    def _parsed(self) -> tuple[list[str], list[Row]]:
        # A spreadsheet saves with the separator of its language.
        for separator in ",;\t":
            with suppress(UnicodeError, csv.Error):
                text = io.StringIO(self._data.decode(_ENCODING), newline="")
                reader = csv.DictReader(text, restval="", delimiter=separator)
                if "submission" in (columns := list(reader.fieldnames or ())):
                    return columns, list(map(self._with_numbers, reader))
        return [], []

    def _with_numbers(self, row: Row) -> Row:
        for column in (*self._marks, "seed", "format version"):
            with suppress(KeyError, ValueError):
                row[column] = (
                    int(row[column]) if row[column].isdigit() else tidy(float(row[column]))
                )
        return row

    def write(self, graded: list[Sheet], others: list[Sheet], earlier: Path) -> Path | None:
        """Rewrites the rows of `graded`, and adds those of `others` that are missing.

        If that loses anything, the old file is first copied into `earlier`. Gives that copy.
        """
        rows, loses = list(self._rows), False
        free = list(range(len(rows)))
        for sheet in (*graded, *others):
            new = _row(sheet, self._points)
            at = next((k for k in free if rows[k]["submission"] == new["submission"]), None)
            if at is None:
                rows.append(new)
                continue
            free.remove(at)
            if any(sheet is each for each in graded):
                loses |= any(rows[at].get(column) != new[column] for column in self._marks)
                rows[at] = rows[at] | new
        ours = ["submission", *self._marks, "seed", "problems", "format version"]
        columns = [*self._columns, *(column for column in ours if column not in self._columns)]
        was_edited = self._rows and self._data != _encoded(self._columns, self._rows)
        copy = None
        if loses or was_edited:
            names = (earlier / f"{self._path.stem}-{number}.csv" for number in count(1))
            earlier.mkdir(exist_ok=True)
            write_atomically(copy := next(name for name in names if not name.exists()), self._data)
        write_atomically(self._path, _encoded(columns, rows))
        return copy

"""Canvas puts a class's files in one folder, as STUDENT_[LATE_]USER_ATTACHMENT_NAME."""

import re
from pathlib import Path

_DOWNLOAD = re.compile(
    r"(?P<student>[^\W\d].*?)(?:_late)?_(?P<user>[1-9]\d+)_(?P<attachment>[1-9]\d+)_(?P<name>.+)",
    re.IGNORECASE,
)
# Canvas adds this to the name of a file that is handed in again.
_REPEAT = re.compile(r"-\d+(?=\.py$)")
_MOST_FILES_OF_A_LONE_STUDENT = 4


def _is_from_canvas(found: dict[str, dict[str, Path]], attachments: list[str]) -> bool:
    """Dates, course numbers and student numbers can make other names look the same."""
    names = [name for files in found.values() for name in files]
    if not len(set(attachments)) == len(attachments) == len(names):
        return False
    bundles = [name for name in names if name.lower().endswith((".ipynb", ".zip"))]
    return len(found) > 1 or (len(bundles) <= 1 and len(names) <= _MOST_FILES_OF_A_LONE_STUDENT)


def students(entries: list[Path]) -> dict[str, dict[str, Path]]:
    """Each student's files, under the names that the student gave them."""
    matches = [(m, entry) for entry in entries if (m := _DOWNLOAD.fullmatch(entry.name))]
    found: dict[str, dict[str, Path]] = {}
    for match, entry in matches:
        found.setdefault(f"{match['student']}_{match['user']}", {})[match["name"]] = entry
    if not _is_from_canvas(found, [match["attachment"] for match, _ in matches]):
        return {}
    for files in found.values():
        for name in sorted(files, key=lambda name: (len(name), name), reverse=True):
            if (plain := _REPEAT.sub("", name)) not in files:
                files[plain] = files.pop(name)
    return found

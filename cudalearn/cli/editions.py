"""Tells one edition of a notebook from another, and remembers which ones a folder was given."""

import hashlib
import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from cudalearn.files import write_atomically

VERSION = 1
MANIFEST = ".cudalearn-notebooks.json"
_GIVEN_WITHOUT_A_MANIFEST = Path(__file__).with_name("editions_without_manifest.json")
"""What `init` handed out before it kept a manifest, in a manifest's format."""


@dataclass(frozen=True)
class Edition:
    """Fingerprints that stay the same when an editor only opens and saves the notebook."""

    lesson: str
    """Of the cells' text."""
    whole: str
    """Of their outputs, attachments and tags too."""


History = dict[str, list[Edition]]
"""For each chapter's file name, the editions that the learner was given, the latest last."""


class NewerManifestError(OSError):
    pass


def _text(value: Any) -> Any:
    """A notebook may store a text whole or as its lines, and with either kind of line end."""
    if isinstance(value, list) and all(isinstance(line, str) for line in value):
        value = "".join(value)
    return value.replace("\r\n", "\n").rstrip("\n") if isinstance(value, str) else value


def _shown(output: dict[str, Any]) -> list[Any]:
    bundle = {kind: _text(value) for kind, value in output.get("data", {}).items()}
    return [bundle, _text(output.get("text")), output.get("evalue")]


def _fingerprint(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def edition_of(notebook: bytes) -> Edition | None:
    """None if it is not a notebook."""
    lesson, rest = [], []
    try:
        for cell in json.loads(notebook)["cells"]:
            source, attachments = _text(cell["source"]), cell.get("attachments") or None
            outputs = list(map(_shown, cell.get("outputs", ())))
            if source or outputs or attachments:  # one key press adds an empty cell
                lesson.append([cell["cell_type"], source])
                rest.append([outputs, attachments, sorted(cell["metadata"].get("tags", ()))])
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return None
    return Edition(_fingerprint(lesson), _fingerprint([lesson, rest]))


def _read(manifest: Path) -> History:
    stored = json.loads(manifest.read_bytes())
    if stored["version"] > VERSION:
        raise NewerManifestError(
            f"{manifest} was written by a newer cudalearn. Upgrade to update these notebooks."
        )
    return {
        name: [Edition(edition["lesson"], edition["whole"]) for edition in given]
        for name, given in stored["notebooks"].items()
    }


def history_of(folder: Path) -> History:
    """Without a readable manifest, fewer copies are known to be unchanged, and none is harmed."""
    history = _read(_GIVEN_WITHOUT_A_MANIFEST)
    try:
        noted = _read(folder / MANIFEST)
    except (FileNotFoundError, ValueError, LookupError, TypeError, AttributeError):
        return history
    return history | noted


def save(history: History, folder: Path) -> None:
    notebooks = {name: list(map(asdict, given)) for name, given in history.items()}
    text = json.dumps({"version": VERSION, "notebooks": notebooks}, indent=1) + "\n"
    write_atomically(folder / MANIFEST, text.encode())

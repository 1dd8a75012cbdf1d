"""What a demonstration prints: live on a GPU, and otherwise as a GPU once printed it."""

import json
from dataclasses import asdict, dataclass
from datetime import date
from functools import cache
from pathlib import Path

from cudalearn import backend, topics
from cudalearn.backend import probing
from cudalearn.bench.demonstration import Demonstration
from cudalearn.bench.fingerprint import fingerprint
from cudalearn.bench.measurement import stored_keys

_VERSION = 1
_STORED = ("lines", "gpu", "date", "versions", "code")


@dataclass(frozen=True, repr=False)
class Transcript:
    lines: list[str]
    gpu: str
    date: str
    versions: dict[str, str]
    code: str
    """A hash of the code that printed the lines."""
    is_live: bool
    lacking: str = "GPU"
    """What this machine lacks, if it shows a record."""

    def __repr__(self) -> str:
        versions = ", ".join(f"{name} {version}" for name, version in self.versions.items())
        origin = (
            f"Printed just now by your {self.gpu}"
            if self.is_live
            else f"A record, since there is no {self.lacking} here: printed by an {self.gpu} on "
            f"{self.date}"
        )
        return "\n".join([f"{origin} ({versions}).", "", *self.lines])


@cache
def _with_records() -> dict[str, tuple[Demonstration, Path]]:
    return {found[0].name: found for found in topics.collect("demonstrations")}


def all_demonstrations() -> dict[str, Demonstration]:
    return {name: demonstration for name, (demonstration, _) in _with_records().items()}


def folder_of(demonstration: Demonstration) -> Path:
    """Where its shipped record belongs."""
    return _with_records()[demonstration.name][1]


def find(name: object) -> Demonstration:
    if not isinstance(name, str) or name not in all_demonstrations():
        raise ValueError(
            f"{name!r} is not one of the transcripts: {', '.join(all_demonstrations())}."
        )
    return all_demonstrations()[name]


def code_of(demonstration: Demonstration) -> str:
    return fingerprint(*demonstration.subjects)


def shipped(demonstration: Demonstration, lacking: str = "GPU") -> Transcript:
    text = (folder_of(demonstration) / f"{demonstration.name}.json").read_text(encoding="utf-8")
    return Transcript(**stored_keys(text, _VERSION), is_live=False, lacking=lacking)


def _lacking(demonstration: Demonstration) -> str | None:
    return demonstration.missing() if backend.name() == "gpu" else "GPU"


def _live(demonstration: Demonstration) -> Transcript:
    versions = demonstration.versions()
    versions["CUDA driver"] = "{}.{}".format(*probing.driver_version() or "??")
    gpu = probing.device_name(backend.cuda.get_current_device())
    lines, today = demonstration.run(), date.today().isoformat()
    return Transcript(lines, gpu, today, versions, code_of(demonstration), is_live=True)


def transcript(name: str) -> Transcript:
    """Runs one of the workbook's demonstrations on the GPU, or shows what it printed on another."""
    demonstration = find(name)
    lacking = _lacking(demonstration)
    return shipped(demonstration, lacking) if lacking else _live(demonstration)


def record(name: str, folder: Path) -> Transcript:
    demonstration = find(name)
    if lacking := _lacking(demonstration):
        raise backend.BackendError(f"The record cannot be written, as there is no {lacking} here.")
    live = _live(demonstration)
    stored = {key: value for key, value in asdict(live).items() if key in _STORED}
    folder.mkdir(parents=True, exist_ok=True)
    text = json.dumps({"version": _VERSION, **stored}, indent=1) + "\n"
    (folder / f"{name}.json").write_text(text, encoding="utf-8")
    return live

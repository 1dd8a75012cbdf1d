"""What lesson 3.6's CUDA C prints: live on a GPU, and otherwise as a GPU once printed it.

`python -m cudalearn.bench.nested_hello DIR` writes the record.
"""

import json
import subprocess
import sys
from dataclasses import asdict, dataclass
from datetime import date
from pathlib import Path

from cudalearn import backend
from cudalearn.backend import probing
from cudalearn.bench.fingerprint import fingerprint
from cudalearn.bench.recording import RECORDS
from cudalearn.chapters.execution_model import launch_nested_hello

__all__ = ["nested_hello"]

_VERSION = 1
_FILE = "nested_hello.json"
_THREADS = 8


@dataclass(frozen=True, repr=False)
class Transcript:
    lines: list[str]
    gpu: str
    date: str
    versions: dict[str, str]
    code: str
    """A hash of the code that printed the lines."""
    is_live: bool

    def __repr__(self) -> str:
        versions = ", ".join(f"{name} {version}" for name, version in self.versions.items())
        origin = (
            f"Printed just now by your {self.gpu}"
            if self.is_live
            else f"A record, since there is no GPU here: printed by an {self.gpu} on {self.date}"
        )
        return "\n".join([f"{origin} ({versions}).", "", *self.lines])


def code_hash() -> str:
    return fingerprint(launch_nested_hello, _THREADS)


def shipped() -> Transcript:
    stored = json.loads((RECORDS / _FILE).read_text(encoding="utf-8"))
    if (version := stored.pop("version")) != _VERSION:
        raise ValueError(f"This record has format {version}. Upgrade cudalearn to read it.")
    return Transcript(**stored, is_live=False)


def _run() -> Transcript:
    # A GPU prints to the process's own stdout, so the launch gets a process to itself.
    name = launch_nested_hello.__name__
    program = f"from {launch_nested_hello.__module__} import {name}; {name}({_THREADS})"
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    if done.returncode:
        raise backend.BackendError(f"The CUDA C kernel could not be run:\n{done.stderr}")
    versions = {
        "cuda-core": probing.installed_version("cuda-core") or "",
        "CUDA driver": "{}.{}".format(*probing.driver_version() or "??"),
    }
    gpu = probing.device_name(backend.cuda.get_current_device())
    today = date.today().isoformat()
    return Transcript(done.stdout.splitlines(), gpu, today, versions, code_hash(), is_live=True)


def nested_hello() -> Transcript:
    """Launches the nested hello world on 8 threads, or shows its record if there is no GPU."""
    return _run() if backend.name() == "gpu" else shipped()


def _record(folder: Path) -> None:
    transcript = _run()
    stored = {name: value for name, value in asdict(transcript).items() if name != "is_live"}
    folder.mkdir(parents=True, exist_ok=True)
    text = json.dumps({"version": _VERSION, **stored}, indent=1) + "\n"
    (folder / _FILE).write_text(text, encoding="utf-8")
    print(transcript)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit("Usage: python -m cudalearn.bench.nested_hello DIR")
    if backend.name() != "gpu":
        sys.exit(
            "The record can only be written on a GPU. `cudalearn doctor` says what is missing."
        )
    _record(Path(sys.argv[1]))

"""A learner's own copy of the notebooks."""

import importlib
from pathlib import Path

DEFAULT = Path("workbook")
_PACKAGE = Path(__file__).resolve().parents[1]


def shipped() -> Path:
    """The notebooks of a checkout if this is one, else those that came in the wheel."""
    in_wheel = _PACKAGE / "notebooks"
    return in_wheel if in_wheel.is_dir() else _PACKAGE.parent / "notebooks"


def copy_notebooks(folder: Path) -> str:
    if folder.resolve().is_relative_to(shipped()):
        raise ValueError(
            f"{folder} holds the originals, which the tests read. Choose another folder."
        )
    if folder.exists() and not folder.is_dir():
        raise ValueError(f"{folder} is a file. Choose a folder.")
    folder.mkdir(parents=True, exist_ok=True)
    copied = kept = 0
    for notebook in sorted(shipped().glob("*.ipynb")):
        try:
            with (folder / notebook.name).open("xb") as copy:
                copy.write(notebook.read_bytes())
            copied += 1
        except FileExistsError:
            kept += 1
    return f"Notebooks in {folder}: {copied} copied, {kept} already there and left as they are."


def open_lab(folder: Path, options: list[str]) -> None:
    root = folder.resolve()
    first = min(shipped().glob("*.ipynb")).name
    is_new = not any(root.glob(".ipynb_checkpoints"))
    start = [f"--LabApp.default_url=/lab/tree/{first}"] if is_new else []
    lab = importlib.import_module("jupyterlab.labapp")
    lab.main([f"--ServerApp.root_dir={root}", *start, *options])

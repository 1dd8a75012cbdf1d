"""Runs notebooks on the simulator and stores their outputs. Name some, or it runs them all."""

import os
import sys
import tempfile
from pathlib import Path

import nbformat
from nbclient import NotebookClient

NOTEBOOKS = Path(__file__).resolve().parents[1] / "notebooks"
METADATA = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python", "pygments_lexer": "ipython3"},
}


def execute(path: Path) -> None:
    notebook = nbformat.read(path, as_version=4)
    with tempfile.TemporaryDirectory() as folder:
        resources = {"metadata": {"path": folder}}
        NotebookClient(
            notebook, record_timing=False, coalesce_streams=True, resources=resources
        ).execute()
    notebook.metadata = nbformat.from_dict(METADATA)
    for cell in notebook.cells:
        # What describes this machine says nothing to a reader on another.
        if "describes-this-machine" in cell.metadata.get("tags", ()):
            cell.outputs = []
    nbformat.write(notebook, path)


if __name__ == "__main__":
    os.environ["CUDALEARN_BACKEND"] = "sim"
    for name in sys.argv[1:] or sorted(NOTEBOOKS.glob("*.ipynb")):
        execute(Path(name))
        print(name)

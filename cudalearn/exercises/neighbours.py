"""Lets code import the modules and open the files that lie beside it, wherever it is run from."""

import importlib
import sys
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from pathlib import Path
from types import ModuleType


class Neighbours:
    """One folder. Its modules are known only while it is entered.

    So a course and a student can each have a `helper.py`.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()
        self.modules: dict[str, ModuleType] = {}

    def _holds(self, name: str) -> bool:
        top = name.partition(".")[0]
        known = getattr(sys.modules.get(top), "__dict__", {})
        places = [known.get("__file__") or "", *(known.get("__path__") or ())]
        return top != "cudalearn" and any(Path(place).parent == self.folder for place in places)

    @contextmanager
    def entered(self) -> Iterator[None]:
        search = list(sys.path)
        hidden = {name: sys.modules[name] for name in self.modules.keys() & sys.modules.keys()}
        others = sys.modules.keys() - hidden.keys()
        sys.modules.update(self.modules)
        # As in Jupyter: a `code.py` hides installed packages, but not the standard library.
        installed = (at for at, entry in enumerate(search) if entry.endswith("-packages"))
        sys.path.insert(next(installed, len(search)), str(self.folder))
        importlib.invalidate_caches()
        try:
            with chdir(self.folder):
                yield
        finally:
            own = list(filter(self._holds, sys.modules.keys() - others))
            self.modules = {name: sys.modules.pop(name) for name in own}
            sys.modules.update(hidden)
            sys.path[:] = search

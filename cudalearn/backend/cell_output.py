"""A GPU prints to the process's own stdout. This shows those lines at the end of the cell."""

import importlib
import sys
from contextlib import ExitStack
from io import StringIO
from typing import Any


def install() -> None:
    shell: Any = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if not hasattr(shell, "kernel") or sys.platform == "win32":
        return
    wurlitzer, capture = importlib.import_module("wurlitzer"), ExitStack()

    def start(*_: Any) -> None:
        printed = StringIO()
        capture.callback(lambda: printed.tell() and print(printed.getvalue(), end="", flush=True))
        capture.enter_context(wurlitzer.pipes(stdout=printed, stderr=None))

    shell.events.register("pre_run_cell", start)
    shell.events.register("post_run_cell", lambda *_: capture.close())
    start()

"""Shows a film in a notebook: a still that is stored, and a widget that needs a kernel."""

import json
from functools import cache
from importlib.resources import files
from typing import Any

from cudalearn.pictures.canvas import ALARM, EMPTY, FAINT, INK, PAPER, STRONG
from cudalearn.pictures.stepping.film import Film
from cudalearn.pictures.stepping.still import HELD, READ, WRITTEN, still

_COLOURS = {
    "ink": INK,
    "faint": FAINT,
    "paper": PAPER,
    "empty": EMPTY,
    "alarm": ALARM,
    "active": STRONG[0],
    "read": READ,
    "written": WRITTEN,
    "held": HELD,
}
_NEEDS_A_KERNEL = "To step through the launch line by line, run this cell again in JupyterLab."


@cache
def _widget_class() -> Any:
    # Imported here because it takes a third of a second, and most pictures do not need it.
    import anywidget  # noqa: PLC0415
    import traitlets  # noqa: PLC0415

    class Stepper(anywidget.AnyWidget):
        _esm = files(__package__).joinpath("stepper.js").read_text(encoding="utf-8")
        _css = files(__package__).joinpath("stepper.css").read_text(encoding="utf-8")
        film = traitlets.Unicode().tag(sync=True)
        colours = traitlets.Dict(_COLOURS).tag(sync=True)

        def __repr__(self) -> str:
            return "[Stepper]"

    return Stepper


def _has_a_reader() -> bool:
    """Whether a person ran the cell. nbval and nbclient allow no input, and JupyterLab does."""
    from IPython import get_ipython  # noqa: PLC0415

    kernel = getattr(get_ipython(), "kernel", None)
    return bool(kernel and kernel.get_parent().get("content", {}).get("allow_stdin"))


class Viewer:
    def __init__(self, film: Film) -> None:
        self.film, self.picture = film, still(film)

    def __repr__(self) -> str:
        return repr(self.picture)

    def _ipython_display_(self) -> None:
        from IPython.display import display  # noqa: PLC0415

        # A widget's output holds a random id, and is dead once its kernel has gone. So a notebook
        # that is run by a program, to be stored or tested, gets none. A live one hides the still.
        content = f"{self.picture._repr_html_()}<p>{_NEEDS_A_KERNEL}</p>"
        html = f'<div class="cudalearn-still">{content}</div>'
        display({"text/html": html, "text/plain": f"{self!r}\n{_NEEDS_A_KERNEL}"}, raw=True)
        if _has_a_reader():
            display(
                _widget_class()(film=json.dumps(self.film, default=vars, separators=(",", ":")))
            )

"""SVG pictures that survive an untrusted notebook and read well on any theme."""

import base64
from dataclasses import dataclass
from html import escape
from typing import Literal

import svg

from cudalearn.pictures.units import plain

INK, FAINT, PAPER, EMPTY, ALARM = "#1a1a1a", "#595959", "#ffffff", "#f0f0f0", "#b33c00"
STRONG = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442", "#999999")
"""Okabe and Ito's colours, which colour-blind readers can tell apart."""
TINTS = ("#a6cde4", "#f6dda6", "#a6ddce", "#edd0e0", "#dcf0fb", "#f0c7a6", "#faf6bd", "#d4d4d4")
"""The same, light enough to write on. Never let colour alone carry a meaning."""


def tint(number: int) -> str:
    return TINTS[number % len(TINTS)]


@dataclass(frozen=True, repr=False)
class Picture:
    svg: str
    description: str
    drawing: "Canvas"

    def __repr__(self) -> str:
        return plain(f"[Picture: {self.description}]")

    def _repr_html_(self) -> str:
        # JupyterLab strips inline SVG from untrusted notebooks, but keeps an <img>.
        data = base64.b64encode(self.svg.encode()).decode()
        alt = escape(self.description)
        return f'<img src="data:image/svg+xml;base64,{data}" alt="{alt}" style="max-width:100%">'


def _round(value: float) -> float:
    return round(float(value), 1) if value % 1 else int(value)


class Canvas:
    """Grows to hold what is drawn on it, with y pointing down from a margin."""

    def __init__(self, margin: int = 12) -> None:
        self._margin = margin
        self._elements: list[svg.Element] = []
        self.width = self.height = 0.0

    def _cover(self, x: float, y: float) -> None:
        self.width, self.height = max(self.width, x), max(self.height, y)

    def box(
        self,
        x: float,
        y: float,
        width: float,
        height: float,
        fill: str,
        edge: str | None = None,
        thickness: float | None = None,
    ) -> None:
        self._elements.append(
            svg.Rect(
                x=_round(x),
                y=_round(y),
                width=_round(width),
                height=_round(height),
                fill=fill,
                stroke=edge,
                stroke_width=thickness,
            )
        )
        self._cover(x + width, y + height)

    def line(
        self,
        x1: float,
        y1: float,
        x2: float,
        y2: float,
        colour: str = FAINT,
        thickness: float | None = None,
    ) -> None:
        self._elements.append(
            svg.Line(
                x1=_round(x1),
                y1=_round(y1),
                x2=_round(x2),
                y2=_round(y2),
                stroke=colour,
                stroke_width=thickness,
            )
        )
        self._cover(max(x1, x2), max(y1, y2))

    def text(
        self,
        x: float,
        y: float,
        words: object,
        size: int = 12,
        anchor: Literal["start", "middle", "end"] = "start",
        colour: str = INK,
        bold: bool = False,
    ) -> None:
        """Writes with the middle of the letters at height `y`."""
        self._elements.append(
            svg.Text(
                x=_round(x),
                y=_round(y + 0.35 * size),
                text=escape(str(words)),
                font_size=size,
                text_anchor=None if anchor == "start" else anchor,
                fill=colour,
                font_weight="bold" if bold else None,
            )
        )
        reach = {"start": 1, "middle": 0.5, "end": 0}[anchor] * text_width(words, size + bold)
        self._cover(x + reach, y + 0.6 * size)

    def cell(
        self,
        x: float,
        y: float,
        width: float,
        height: float,
        fill: str,
        label: object = "",
        size: int = 11,
    ) -> None:
        self.box(x, y, width, height, fill, PAPER)
        if label != "":
            self.text(x + width / 2, y + height / 2, label, size, "middle")

    def legend(self, y: float, entries: list[tuple[str, str]], width: float = 760) -> None:
        """Swatches with their meanings, in rows that start at height `y`."""
        x = 0.0
        for colour, meaning in entries:
            room = 30 + text_width(meaning, 11)
            if x and x + room > width:
                x, y = 0, y + 18
            self.box(x, y, 12, 12, colour, FAINT, 0.5)
            self.text(x + 17, y + 6, meaning, 11)
            x += room

    def place_below(self, picture: Picture) -> None:
        other, top = picture.drawing, round(self.height) + 14
        self._elements.append(svg.G(elements=other._elements, transform=[svg.Translate(0, top)]))
        self._cover(other.width, top + other.height)

    def finish(self, description: str) -> Picture:
        width, height = round(self.width) + 2 * self._margin, round(self.height) + 2 * self._margin
        drawing = svg.G(
            elements=self._elements,
            transform=[svg.Translate(self._margin, self._margin)],
            style="font-family:sans-serif",
        )
        paper = svg.Rect(width=width, height=height, rx=6, fill=PAPER)
        return Picture(
            svg.SVG(width=width, height=height, elements=[paper, drawing]).as_str(),
            description,
            self,
        )


def text_width(words: object, size: int) -> float:
    """A generous estimate: the reader's font is unknown."""
    return 0.58 * size * len(str(words))

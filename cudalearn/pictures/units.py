"""Numbers as a reader wants them."""

import re

_SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹"
_IN_ASCII = str.maketrans(
    dict(zip(_SUPERSCRIPTS, "0123456789", strict=True))
    | {"×": "x", "±": "+/-", "µ": "u", "…": "..."}
)


def plain(text: str) -> str:
    """Spells the workbook's signs in ASCII. Every `__repr__` that may hold one goes through this.

    Redirected output on Windows is in a code page such as GBK or cp1252, where `print` fails on
    them. A learner's own letters stay as they are.
    """
    return re.sub(f"[{_SUPERSCRIPTS}]+", r"**\g<0>", text).translate(_IN_ASCII)


def three_figures(value: float) -> str:
    rounded = float(f"{value:.3g}")
    return (
        f"{rounded:,.0f}"
        if rounded >= 100
        else f"{rounded:.1f}"
        if rounded >= 10
        else f"{rounded:.3g}"
    )


def duration(seconds: float) -> str:
    scale, unit = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "µs")
    return f"{three_figures(seconds * scale)} {unit}"


def roughly(seconds: float) -> str:
    """To two figures, which is as much as an estimate knows."""
    return duration(float(f"{seconds:.2g}")).replace(".0 ", " ")


def amount(number: float) -> str:
    """To two figures, with a word for the thousands."""
    number = float(f"{number:.2g}")
    for size, word in ((1e12, "trillion"), (1e9, "billion"), (1e6, "million")):
        if number >= size:
            return f"{number / size:,g} {word}"
    return f"{number:,g}"


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"

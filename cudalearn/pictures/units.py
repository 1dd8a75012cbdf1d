"""Numbers as a reader wants them."""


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


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"

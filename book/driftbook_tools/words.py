"""Numbers and lists as a sentence has them."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def num(value: float | None, digits: int = 4, *, powers_from: float = 1e7) -> str:
    """Return a number as the book writes it."""
    if value is None:
        return "–"
    if not math.isfinite(value):
        return "undefined" if math.isnan(value) else "∞" if value > 0 else "−∞"
    whole = abs(value) < powers_from and (value == int(value) or abs(value) >= 10 ** (digits - 1))
    text = f"{round(value):,}" if whole else f"{value:.{digits}g}"
    if "e" in text:
        mantissa, exponent = text.split("e")
        text = f"{mantissa} × 10{str(int(exponent)).translate(_SUPERSCRIPTS)}"
    return text.replace("-", "−")


def power(base: str, exponent: float) -> str:
    """Return a power as it is written: "1", "k", "k²", and with a fraction, as inline maths."""
    if exponent in (0, 1):
        return base if exponent else "1"
    if exponent == int(exponent):
        return base + str(int(exponent)).translate(_SUPERSCRIPTS)
    return f"${base}^{{{exponent:.4g}}}$"


def percent(share: float | None) -> str:
    """Return a share as a percentage."""
    return num(share) if share is None or math.isnan(share) else f"{num(100 * share, 2)}%"


def listed(items: Iterable[Any]) -> str:
    """Return "a, b and c"."""
    words = list(map(str, items))
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def durations(ranges: Sequence[tuple[int, float]]) -> str:
    """Describe winning durations, to follow "wins"."""
    if not ranges:
        return "at no task duration"
    if list(ranges) == [(1, math.inf)]:
        return "at every task duration"
    parts = [
        f"{first:,}" + ("" if last == first else " and up" if last == math.inf else f" to {last:,}")
        for first, last in ranges
    ]
    if len(parts) > 4:
        parts[2:-1] = [f"{len(parts) - 3:,} further ranges"]
    return "for N = " + ", and ".join(parts)

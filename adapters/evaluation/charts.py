"""The geometry of the report's charts. The template turns it into SVG."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

WIDTH, HEIGHT = 300, 220


class Chart(NamedTuple):
    title: str
    x_title: str
    y_title: str
    x_ticks: list[tuple[float, str]]
    series: dict[str, list[tuple[float, float]]]  # A line of points, or one dot, per tracker.


def curves(title: str, x_title: str, x_end: float, shares: Mapping[str, np.ndarray]) -> Chart:
    """Shares of frames, at thresholds spread evenly from zero to `x_end`."""
    ticks = [(WIDTH * n / 5, f"{x_end * n / 5:g}") for n in range(6)]
    series = {
        name: [_point(n / (len(curve) - 1), share) for n, share in enumerate(curve)]
        for name, curve in shares.items()
    }
    return Chart(title, x_title, "Share of frames", ticks, series)


def against_speed(y_title: str, points: Mapping[str, tuple[float, float]]) -> Chart:
    """Scores over frames per second, on a logarithmic axis."""
    exponents = {name: math.log10(max(fps, 1e-3)) for name, (fps, _) in points.items()}
    low, high = math.floor(min(exponents.values())), math.floor(max(exponents.values())) + 1
    ticks = [(WIDTH * (n - low) / (high - low), f"{10**n:g}") for n in range(low, high + 1)]
    series = {
        name: [_point((exponents[name] - low) / (high - low), score)]
        for name, (_, score) in points.items()
        if math.isfinite(score)
    }
    return Chart("Accuracy against speed", "Frames per second", y_title, ticks, series)


def _point(across: float, up: float) -> tuple[float, float]:
    return round(WIDTH * across, 1), round(HEIGHT * (1 - float(up)), 1)

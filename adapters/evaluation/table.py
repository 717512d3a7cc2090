"""The ranking as text."""

import math

from .scores import Outcome


def figure(value: float) -> str:
    if not math.isfinite(value):
        return "n/a"
    return f"{value:.0f}" if value >= 100 else f"{value:.3f}" if value <= 1 else f"{value:.2f}"


def ranked_table(outcome: Outcome) -> str:
    if not outcome.measures:
        return f"{outcome.dataset.title}\nOnly GOT-10k's server can score this; submit the zips."
    rows = [["", "Tracker", *(measure.title for measure in outcome.measures)]]
    for rank, (name, scores) in enumerate(outcome.trackers.items(), 1):
        rows.append([str(rank), name, *(figure(scores.overall[m.key]) for m in outcome.measures)])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = (
        "  ".join(f"{cell:{'<' if n == 1 else '>'}{widths[n]}}" for n, cell in enumerate(row))
        for row in rows
    )
    return "\n".join([outcome.dataset.title, *lines])

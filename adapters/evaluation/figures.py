"""The field's usual figures. A tracker has one colour and one line style in all of them."""

import io
import itertools
import math
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from .scores import SPEED, Outcome
from .tables import figure
from .variants import key_of

_COLOURS = (
    *("#d55e00", "#0072b2", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#7b3fbf"),
    *("#8c6d31", "#8a8a8a", "#b2b200", "#d62760", "#005f56", "#00c9c9", "#3cd000", "#00257a"),
    *("#ff9d8a", "#ff00e1", "#6b0000", "#a79cff"),
)
_LINES, _MARKERS = ("-", "--", "-.", ":"), "osD^vP*X"
_STYLE = {"text.parse_math": False, "font.size": 9, "pdf.fonttype": 42, "grid.alpha": 0.3}
_CURVES = {  # A title, both axes' titles, and the metrics that may stand in the legend.
    "success": ("Success plots", "Overlap threshold", "Success rate", ["success_score"]),
    "precision": (
        "Precision plots",
        "Location error threshold, px",
        "Precision",
        ["precision_score"],
    ),
    "normalised": (
        "Normalised precision plots",
        "Normalised location error threshold",
        "Precision",
        ["normalised_precision"],
    ),
    "eao": ("Expected overlap", "Sequence length", "Expected overlap", ["eao"]),
    "long-term": ("Long-term precision and recall", "Recall", "Precision", ["f_score"]),
}


class Series(NamedTuple):
    name: str
    x: Any
    y: Any
    score: float


class Plot(NamedTuple):
    file: str
    title: str
    x_title: str
    y_title: str
    series: list[Series]
    log_x: bool = False


def colours(outcome: Outcome) -> dict[str, str]:
    return dict(zip(outcome.standings, itertools.cycle(_COLOURS)))


def write_figures(outcome: Outcome, folder: Path) -> dict[str, Path]:
    """Each as PDF and PNG. Returns the PNGs by title."""
    written = {}
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings(action="ignore"):  # type: ignore[arg-type]
        for plot in (
            *_curves(outcome),
            *_points(outcome),
            *_sweeps(outcome),
            *_attributes(outcome),
        ):
            if plot.series:
                drawing = _draw(plot, outcome)
                folder.mkdir(exist_ok=True)
                for format in ("pdf", "png"):  # matplotlib garbles the error of a full disk.
                    drawing.savefig(content := io.BytesIO(), format=format, dpi=130)
                    (file := folder / f"{plot.file}.{format}").write_bytes(content.getvalue())
                written[plot.title] = file
    return written


def _curve_series(outcome: Outcome, key: str, rows: Any = slice(None)) -> Iterator[Series]:
    members = np.array([each.name for each in outcome.dataset.sequences])[rows]
    for name, standing in outcome.standings.items():
        if not (curve := standing.scores.curves.get(key)):
            continue
        y, (metric,) = curve.y[rows].mean(axis=0), _CURVES[key][3]
        if metric in standing.scores.sequences[members[0]]:
            score = float(np.mean([standing.scores.sequences[each][metric] for each in members]))
        else:  # In OTB's way, if the protocol has no figure of its own for this curve.
            score = standing.scores.overall.get(
                metric, y.mean() if key == "success" else y[:21][-1]
            )
        yield Series(name, curve.x, y, float(score))


def _curves(outcome: Outcome) -> Iterator[Plot]:
    for key, (title, x_title, y_title, _) in _CURVES.items():
        yield Plot(key, title, x_title, y_title, list(_curve_series(outcome, key)))


def _attributes(outcome: Outcome) -> Iterator[Plot]:
    for attribute, members in outcome.groups.items():
        rows = [n for n, each in enumerate(outcome.dataset.sequences) if each.name in members]
        title, series = (
            f"Success plots: {attribute} ({len(rows)})",
            _curve_series(outcome, "success", rows),
        )
        yield Plot(f"success-{key_of(attribute)}", title, *_CURVES["success"][1:3], list(series))


def _points(outcome: Outcome) -> Iterator[Plot]:
    leading = outcome.metrics[0]

    def points(x: str, y: str) -> list[Series]:
        figures = {name: each.scores.overall for name, each in outcome.standings.items()}
        return [
            Series(name, [row[x]], [row[y]], row[leading.key])
            for name, row in figures.items()
            if math.isfinite(row.get(x, np.nan) + row.get(y, np.nan))
        ]

    robust = points("reliability", "accuracy") or points("robustness", "accuracy")
    yield Plot(
        "accuracy-robustness", "Accuracy against robustness", "Robustness", "Accuracy", robust
    )
    speeds = points(SPEED.key, leading.key)
    yield Plot("speed", "Accuracy against speed", "Frames per second", leading.title, speeds, True)


def _sweeps(outcome: Outcome) -> Iterator[Plot]:
    """For each swept option, a line for every combination of the others."""
    leading, lines = outcome.metrics[0], {}  # type: ignore[var-annotated]
    for each in sorted(outcome.standings.values(), key=lambda s: s.details.get("order", 0)):
        swept = each.details.get("swept", {})
        for option, value in swept.items():
            others = ", ".join(f"{key}={v}" for key, v in swept.items() if key != option)
            line = lines.setdefault((each.details["tracker"], option), {}).setdefault(others, [])
            line.append((value, each.scores.overall[leading.key]))
    for (tracker, option), by_others in lines.items():
        series = []
        for others, line in by_others.items():
            numeric = all(type(value) in (int, float) for value, _ in line)
            x, y = zip(*(sorted(line) if numeric else ((str(v), n) for v, n in line)), strict=True)
            series.append(Series(others or tracker, x, y, max(y)))
        title = f"{tracker}: {leading.title} by {option}"
        yield Plot(f"sweep-{tracker}-{option}", title, option, leading.title, series)


def _draw(plot: Plot, outcome: Outcome) -> Figure:
    many, order = len(plot.series) > 8, list(outcome.standings)
    drawing = Figure((6.6, 3.6 + max(len(plot.series) - 20, 0) / 6) if many else (4.4, 3.6))
    axes = drawing.add_axes((0.09, 0.13, 0.55, 0.78) if many else (0.14, 0.13, 0.82, 0.78))
    sweep, lines, labels = plot.file.startswith("sweep"), [], []
    for n, each in enumerate(sorted(plot.series, key=lambda each: -np.nan_to_num(each.score))):
        place = order.index(each.name) if each.name in order else n
        marker = _MARKERS[place % len(_MARKERS)] if sweep or len(each.x) == 1 else None
        line = "" if len(each.x) == 1 else _LINES[place // 5 % len(_LINES)]
        lines += axes.plot(
            each.x, each.y, color=_COLOURS[place % len(_COLOURS)], ls=line, marker=marker
        )
        name = each.name if len(each.name) < 36 else f"{each.name[:34]}…"
        labels.append(f"[{figure(each.score)}] {name}")
    axes.set(title=plot.title, xlabel=plot.x_title, ylabel=plot.y_title)

    if plot.log_x:
        axes.set_xscale("log")
        speeds = [each.x[0] for each in plot.series]
        axes.set_xlim(
            10 ** math.floor(math.log10(min(speeds))) * 0.9,
            10 ** math.ceil(math.log10(max(speeds))) * 1.1,
        )
        axes.xaxis.set_major_formatter("{x:g}")
        axes.tick_params(axis="x", which="minor", labelbottom=False)
    elif plot.file in ("accuracy-robustness", "long-term"):
        axes.set_xlim(0, 1.02)
    elif not sweep:
        axes.margins(x=0)
    if not sweep:
        axes.set_ylim(0, 1.02)
    axes.grid()
    beside: dict[str, Any] = {"loc": "center left", "bbox_to_anchor": (1.01, 0.5)} if many else {}
    axes.legend(lines, labels, fontsize=7, **beside)
    return drawing

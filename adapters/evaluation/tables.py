"""The ranking as a table: for the terminal, and as CSV, LaTeX and Markdown. Names stay text."""

import csv
import io
import math
import re
from collections.abc import Callable

from sotkit.cli import aligned

from .scores import SPEED, Metric, Outcome

_LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
_LATEX |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}"}
_LATEX |= {"*": "{*}"} | {each: f"\\{each}" for each in "&%$#_{}"}


def figure(value: float) -> str:
    if not math.isfinite(value):
        return "n/a"
    return f"{value:.0f}" if value >= 100 else f"{value:.3f}" if value <= 1 else f"{value:.2f}"


def ranking(outcome: Outcome) -> list[list[str]]:
    """A header, and a row for each contestant. The interval is of the first metric."""
    rows = [["Tracker", *(metric.title for metric in outcome.metrics)]]
    for name, each in outcome.standings.items():
        rows.append([name, *(figure(each.scores.overall[m.key]) for m in outcome.metrics)])
    intervals = [each.interval for each in outcome.standings.values()]
    if any(math.isfinite(low) for low, _ in intervals):
        cells = [
            f"{figure(low)} to {figure(high)}" if low == low else "n/a" for low, high in intervals
        ]
        for row, cell in zip(rows, ["95% interval", *cells], strict=True):
            row.insert(2, cell)
    return rows


def ties(outcome: Outcome) -> list[str]:
    names, said = list(outcome.standings), []
    for n, name in enumerate(names):
        if below := [each for each in outcome.standings[name].ties if each in names[n:]]:
            said.append(f"These sequences cannot tell {name} from {' or '.join(below)}.")
    return said


def as_text(outcome: Outcome) -> str:
    if not outcome.metrics:
        return f"{outcome.dataset.title}\n{outcome.protocol}; submit the zips."
    rows = [[str(rank or ""), *row] for rank, row in enumerate(ranking(outcome))]
    lines = [
        outcome.dataset.title,
        outcome.protocol,
        aligned(rows, text_columns=[1]),
        *ties(outcome),
    ]
    return "\n".join(lines)


def as_csv(outcome: Outcome) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(["tracker", *(each.key for each in outcome.metrics), "low_95", "high_95"])
    for name, each in outcome.standings.items():
        figures = [*(each.scores.overall[m.key] for m in outcome.metrics), *each.interval]
        # A spreadsheet would run a cell that starts like a formula.
        label = f"'{name}" if name.lstrip()[:1] in "=+-@" else name
        writer.writerow([label, *(f"{n:.6g}" if math.isfinite(n) else "" for n in figures)])
    return text.getvalue()


def as_markdown(outcome: Outcome) -> str:
    header, *rows = _with_best(
        outcome, "**{}**", lambda text: re.sub(r"([^\w\s.,%=/()-]|_)", r"\\\1", text)
    )
    lines = [header, ["---", *["---:"] * len(header[1:])], *rows]
    return "".join(f"| {' | '.join(row)} |\n" for row in lines)


def as_latex(outcome: Outcome) -> str:
    rows = _with_best(outcome, r"\textbf{{{}}}", lambda text: text.translate(str.maketrans(_LATEX)))
    header, *body = (" & ".join(row) + r" \\" for row in rows)
    columns = "l" + "r" * len(rows[0][1:])
    lines = [rf"\begin{{tabular}}{{{columns}}}", r"\hline", header, r"\hline", *body, r"\hline"]
    return "\n".join([*lines, r"\end{tabular}", ""])


def best_of(metric: Metric, figures: list[float]) -> str | None:
    """As it is printed. One contestant alone has no best."""
    finite = [each for each in figures if math.isfinite(each)]
    return figure(metric.best(finite)) if metric.best and finite and figures[1:] else None


def _with_best(outcome: Outcome, bold: str, escape: Callable[[str], str]) -> list[list[str]]:
    rows = ranking(outcome)
    best = {
        metric.title: best_of(
            metric, [s.scores.overall[metric.key] for s in outcome.standings.values()]
        )
        for metric in outcome.metrics
        if metric is not SPEED
    }
    return [
        [
            bold.format(cell) if best.get(title) == cell else escape(" ".join(cell.split()))
            for title, cell in zip(rows[0], row, strict=True)
        ]
        for row in rows
    ]

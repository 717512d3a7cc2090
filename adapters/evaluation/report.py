"""The self-contained HTML report."""

import base64
from pathlib import Path

import cv2
import jinja2
import numpy as np

from sotkit import Box
from sotkit.datasets import Sequence
from sotkit.frames import FrameConverter
from sotkit.images import read_frame

from ..drawing import GREEN, RED, draw_box
from . import tables
from .failures import AWARENESS, Miss, awareness, worst_misses
from .figures import colours
from .scores import Outcome

_THUMBNAIL_WIDTH = 200
_STRIP = (-5, 0, 5)  # Frames around a failure.
_MISSES_SHOWN = 12
_POINTS_IN_ALL, _POINTS_A_LINE = 400_000, (20, 300)


def render_report(outcome: Outcome, figures: dict[str, Path], machine: dict[str, str]) -> str:
    source = Path(__file__).with_name("report.html").read_text(encoding="utf-8")
    template = jinja2.Environment(autoescape=True, trim_blocks=True).from_string(source)
    if not outcome.metrics:
        return template.render(outcome=outcome, machine=machine)
    sequences, standings = outcome.dataset.sequences, outcome.standings
    points = int(np.clip(_POINTS_IN_ALL / (2 * len(sequences) * len(standings)), *_POINTS_A_LINE))
    aware = {name: awareness(each.scores.passes, sequences) for name, each in standings.items()}
    return template.render(
        outcome=outcome,
        machine=machine,
        tables=tables,
        colours=colours(outcome),
        figures={title: _base64(file.read_bytes()) for title, file in figures.items()},
        misses=[(miss, _pictures(miss, outcome)) for miss in worst_misses(outcome)[:_MISSES_SHOWN]],
        awareness=(AWARENESS, {name: row for name, row in aware.items() if row}),
        timelines={each.name: _timelines(each, outcome, points) for each in sequences},
    )


def _timelines(sequence: Sequence, outcome: Outcome, points: int) -> dict[str, dict[str, str]]:
    """SVG paths in a box of 300 by 100, by measure and contestant."""
    found: dict[str, dict[str, str]] = {"Overlap": {}, "Confidence": {}}
    for name, standing in outcome.standings.items():
        if run := standing.scores.passes.get(sequence.name):
            found["Overlap"][name] = _path(run.overlaps(sequence), points)
            if run.confidence is not None:
                found["Confidence"][name] = _path(run.confidence, points)
    return {title: paths for title, paths in found.items() if paths}


def _path(values: np.ndarray, points: int) -> str:
    """Means over equal spans. A span without any value leaves a gap."""
    edges = np.linspace(0, len(values), min(points, len(values)), endpoint=False).astype(int)
    counts = np.add.reduceat(~np.isnan(values), edges, dtype=int)
    heights = (100 - 100 * np.add.reduceat(np.nan_to_num(values), edges) / counts.clip(1)).clip(
        0, 100
    )
    across = np.linspace(0, 300, len(edges))
    steps = zip(across, heights, counts, np.r_[0, counts], strict=False)
    return "".join(
        f"{' ' if joined else 'M'}{x:.0f} {y:.0f}" for x, y, seen, joined in steps if seen
    )


def _pictures(miss: Miss, outcome: Outcome) -> list[tuple[int, str]]:
    sequence, pictures = miss.sequence, []
    boxes = outcome.standings[miss.tracker].scores.passes[sequence.name].boxes
    convert = FrameConverter(("color",))
    for n in (miss.frame + step for step in _STRIP if sequence.channels):
        if 0 <= n < len(sequence):
            frame = convert(read_frame(sequence.frames[n]))
            zoom = _THUMBNAIL_WIDTH / frame.shape[1]
            small = cv2.resize(frame, (_THUMBNAIL_WIDTH, max(round(zoom * len(frame)), 1)))
            for values, colour in ((sequence.labels.boxes[n], GREEN), (boxes[n], RED)):
                if np.isfinite(values).all():
                    draw_box(small, Box(*(values * zoom).tolist()), colour)
            jpeg = cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, 75])[1]
            pictures.append((n, _base64(jpeg.tobytes())))
    return pictures


def _base64(content: bytes) -> str:
    return base64.b64encode(content).decode()

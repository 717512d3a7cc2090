"""The self-contained HTML report."""

import base64
from pathlib import Path
from typing import NamedTuple

import cv2
import jinja2
import numpy as np

from sotkit import Box
from sotkit.images import read_image

from ..drawing import GREEN, RED, draw_box
from ..shapes import to_box
from . import charts
from .scores import Measure, Outcome
from .table import figure

_THUMBNAIL_WIDTH = 200
_STRIP = (-5, 0, 5)  # Frames around a failure.


class Failure(NamedTuple):
    sequence: str
    frame: int
    pictures: list[tuple[int, str]]


def sequence_measure(outcome: Outcome) -> Measure:
    """The leading measure that a single sequence has too."""
    row = next(iter(next(iter(outcome.trackers.values())).sequences.values()))
    return next(measure for measure in outcome.measures if measure.key in row)


def attribute_scores(outcome: Outcome, groups: dict[str, list[str]]) -> dict[str, dict[str, float]]:
    """Each tracker's mean over the sequences that have an attribute."""
    if not outcome.measures:
        return {}
    key, scored = sequence_measure(outcome).key, {each.name for each in outcome.dataset.sequences}
    return {
        attribute: {
            name: float(np.mean([scores.sequences[each][key] for each in members]))
            for name, scores in outcome.trackers.items()
        }
        for attribute, names in groups.items()
        if (members := sorted(scored.intersection(names)))
    }


def render_report(outcome: Outcome, by_attribute: dict[str, dict[str, float]]) -> str:
    source = Path(__file__).with_name("report.html").read_text(encoding="utf-8")
    template = jinja2.Environment(autoescape=True, trim_blocks=True).from_string(source)
    if not outcome.measures:
        return template.render(outcome=outcome)
    truths = {
        sequence.name: np.array([to_box(region) for region in sequence.regions])
        for sequence in outcome.dataset.sequences
    }
    plots, failures = _trace(outcome, truths)
    leading = outcome.measures[0]
    speeds = {
        name: (scores.overall["speed_fps"], scores.overall[leading.key])
        for name, scores in outcome.trackers.items()
    }
    return template.render(
        outcome=outcome,
        charts=[*plots, charts.against_speed(leading.title, speeds)],
        size=(charts.WIDTH, charts.HEIGHT),
        sequence_measure=sequence_measure(outcome),
        by_attribute=by_attribute,
        failures=failures,
        figure=figure,
    )


def _trace(
    outcome: Outcome, truths: dict[str, np.ndarray]
) -> tuple[list[charts.Chart], dict[str, list[Failure]]]:
    """got10k's success and precision curves, and where each tracker first lost each target."""
    from .got10k_runners import one_pass_experiment

    toolkit = one_pass_experiment()
    success, precision = {}, {}
    failures: dict[str, list[Failure]] = {}
    for name, scores in outcome.trackers.items():
        curves, failures[name] = [], []
        for sequence in outcome.dataset.sequences:
            truth = truths[sequence.name]
            boxes = np.vstack([truth[:1], scores.boxes[sequence.name][1:]])
            overlaps, errors = toolkit._calc_metrics(boxes, truth)
            curves.append(toolkit._calc_curves(overlaps, errors))
            labelled = np.flatnonzero(~np.isnan(truth[:, 0]))
            for frame in labelled[(overlaps == 0) & (truth[labelled, 2] > 0)][:1].tolist():
                shown = [frame + step for step in _STRIP if 0 <= frame + step < len(boxes)]
                pictures = [(n, _picture(sequence.frames[n], truth[n], boxes[n])) for n in shown]
                failures[name].append(Failure(sequence.name, frame, pictures))
        success[name], precision[name] = (
            np.mean(each, axis=0) for each in zip(*curves, strict=True)
        )
    return [
        charts.curves("Success", "Overlap threshold", 1, success),
        charts.curves("Precision", "Centre error threshold, px", 50, precision),
    ], failures


def _picture(file: Path, truth: np.ndarray, box: np.ndarray) -> str:
    frame = read_image(file)
    zoom = _THUMBNAIL_WIDTH / frame.shape[1]
    small = cv2.resize(frame, (_THUMBNAIL_WIDTH, max(round(zoom * len(frame)), 1)))
    for values, colour in ((truth, GREEN), (box, RED)):
        if np.isfinite(values).all():
            draw_box(small, Box(*(values * zoom).tolist()), colour)
    jpeg = cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, 75])[1]
    return base64.b64encode(jpeg.data).decode()

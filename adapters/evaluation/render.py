"""One sequence as a video, with the truth and several trackers' stored boxes."""

import json
from pathlib import Path

import numpy as np
from tqdm import tqdm

from sotkit import Box, Frame, SotkitError
from sotkit.datasets import find_dataset
from sotkit.errors import unknown
from sotkit.files import read_text
from sotkit.frames import FrameConverter
from sotkit.images import read_frame

from ..drawing import colour_of, draw_box, draw_label
from ..video.outputs.movie import check_movie_name, movie_writer
from ..video.step import Step
from .outputs import PASSES


def render_sequence(folder: Path, name: str, trackers: list[str], output: Path) -> None:
    check_movie_name(output)
    scores = json.loads(read_text(folder / "scores.json"))
    if not (folder / PASSES).exists():
        raise SotkitError(f"{folder} has no boxes to draw. Run its `sotkit eval` again.")
    ranked = list(scores["trackers"])
    for tracker in set(trackers) - set(ranked):
        raise unknown("tracker", tracker, ranked)
    if name not in (known := scores["trackers"][ranked[0]]["sequences"]):
        raise unknown("sequence", name, known)
    found = find_dataset(Path(scores["root"]), scores["format"], name.__eq__).sequences
    with np.load(folder / PASSES) as stored:
        keys = {each: f"{ranked.index(each)}/{name}" for each in trackers or ranked}
        runs = {each: stored[key] for each, key in keys.items() if key in stored}
    if not found or any(len(run) != len(found[0]) for run in runs.values()):
        raise SotkitError(f"{name} has changed since it was evaluated. Run `sotkit eval` again.")
    (sequence,), convert = found, FrameConverter(("color",))
    rows = [("Truth", np.c_[sequence.labels.boxes, np.zeros(len(sequence))]), *runs.items()]

    def paint(step: Step) -> Frame:
        picture, height = step.picture(), 0
        for n, (label, run) in enumerate(rows, 1):
            *box, lost = run[step.number].tolist()
            if np.isfinite(box).all() and not lost:
                draw_box(picture, Box(*box), colour_of(n))
            caption = label + ": lost" * bool(lost)
            height = max(height, draw_label(picture, caption, (0, n * height), colour_of(n)))
        return picture

    def step(number: int) -> Step:
        return Step(
            number, number / sequence.rate, convert(read_frame(sequence.frames[number])), []
        )

    with movie_writer(output, step(0), sequence.rate, paint) as write:
        for number in tqdm(range(len(sequence)), unit="frame"):
            write(step(number))

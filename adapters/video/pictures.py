"""`sotkit frame` and `sotkit render`: pictures of a video, without tracking."""

import itertools
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import cv2
from tqdm import tqdm

from sotkit import Result, SotkitError
from sotkit.files import replacing
from sotkit.frames import FrameConverter

from ..drawing import with_grid
from .outputs.claims import claimed
from .outputs.movie import check_movie_name, movie_writer, painter
from .session import frame_number
from .sources import open_source
from .step import Step
from .table import read_rows


def save_frame(source: str, moment: str, output: Path, fps: float | None) -> None:
    opened = open_source(source, fps)
    number = frame_number(moment, opened)
    if output.suffix.lower() not in (".png", ".jpg", ".jpeg"):
        raise SotkitError(f"End {output} in .png or .jpg.")
    with claimed(output, opened.holds, True), closing(opened.frames(number, None)) as frames:
        if not (found := next(frames, None)):
            raise SotkitError(f"The source ends before frame {number}.")
        picture = with_grid(FrameConverter(("color",))(found.frame), found.number)
        with replacing(output) as draft:
            draft.write_bytes(cv2.imencode(output.suffix, picture)[1].data)


def render_table(source: str, table: Path, output: Path, trails: int, fps: float | None) -> None:
    """From the table's first frame to its last."""
    check_movie_name(output)
    opened, convert = open_source(source, fps), FrameConverter(("color",))
    results: dict[int, dict[str, Result]] = defaultdict(dict)
    numbers: dict[str, int] = {}
    for row in read_rows(table):
        name, number = (
            row.name or "1",
            opened.number_at(row.time or 0) if row.frame is None else row.frame,
        )
        if name in results[number]:
            raise SotkitError(f"{table} has two rows for {name} on frame {number}.")
        numbers.setdefault(name, len(numbers) + 1)
        if row.box:
            results[number][name] = Result(row.box, row.confidence, row.lost)
    if not results:
        raise SotkitError(f"{table} has no rows.")
    span = range(min(results), max(results) + 1)

    def steps() -> Iterator[Step]:
        last = None
        for last, time, frame in opened.frames(span.start, span.stop):
            own = results.pop(last, {})
            step = Step(last, time, convert(frame), list(own.values()))
            step.names, step.targets = list(own), [numbers[name] for name in own]
            yield step
        if last != span[-1]:
            raise SotkitError(
                f"{table} has rows up to frame {span[-1]}, past the end of {opened.name}."
            )

    with claimed(output, opened.holds, True):
        first = next(remaining := steps())
        with movie_writer(output, first, opened.fps, painter(trails), opened.pixel_aspect) as write:
            for step in tqdm(itertools.chain([first], remaining), total=len(span), unit="frame"):
                write(step)

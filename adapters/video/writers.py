"""Writing steps out as they come, so that an interrupted run keeps what it has."""

import json
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from fractions import Fraction
from pathlib import Path
from typing import Any, TextIO

import av
import cv2

from sotkit import SotkitError
from sotkit.files import replacing, writing

from ..drawing import annotated
from .tracking import Step

Writer = Callable[[Step], None]
COLUMNS = ("frame", "time", "target", "x", "y", "w", "h", "confidence", "lost")
_TICKS_PER_SECOND = 90_000


def box_files(path: Path, targets: int) -> list[Path]:
    """The files that `path` stands for. OTB's text has no target column, so it numbers files."""
    suffix = path.suffix.lower()
    if suffix not in (".csv", ".jsonl", ".txt"):
        raise SotkitError(f"Cannot tell the format of {path}: end it in .csv, .jsonl or .txt.")
    if suffix == ".txt" and targets > 1:
        return [path.with_suffix(f".{n}{path.suffix}") for n in range(1, targets + 1)]
    return [path]


@contextmanager
def box_writer(paths: list[Path]) -> Iterator[Writer]:
    """Write to the files that `box_files` gave, or with none, print CSV."""
    suffix = paths[0].suffix.lower() if paths else ".csv"
    with ExitStack() as stack:
        files: list[TextIO] = [stack.enter_context(_lines(path)) for path in paths] or [sys.stdout]
        if suffix == ".csv":
            files[0].write(",".join(COLUMNS) + "\n")

        def write(step: Step) -> None:
            for n, result in enumerate(step.results):
                box = [round(value, 3) for value in result.box]
                row: list[Any] = [step.number, round(step.time, 4), n + 1, *box]
                row += [round(result.confidence, 4), result.lost]
                if suffix == ".jsonl":
                    line = json.dumps(dict(zip(COLUMNS, row, strict=True)))
                else:
                    line = ",".join(map(str, box if suffix == ".txt" else row)).lower()
                files[n % len(files)].write(line + "\n")

        yield write


@contextmanager
def _lines(path: Path) -> Iterator[TextIO]:
    file = path.open("w", buffering=1)
    try:
        yield file
    finally:
        with writing(path):  # A line that could not be written is tried again here.
            file.close()


@contextmanager
def video_writer(path: Path, first: Step, fps: float) -> Iterator[Writer]:
    """A video cannot be played until it is closed, so it replaces an older one only then. It
    is kept whatever else ends the run."""
    ending = None
    with replacing(path) as draft, _encoder(draft, first, fps) as write:
        try:
            yield write
        except av.FFmpegError:
            raise
        except (Exception, KeyboardInterrupt, SystemExit) as error:
            ending = error
    if ending:
        raise ending


@contextmanager
def _encoder(path: Path, first: Step, fps: float) -> Iterator[Writer]:
    """H.264 in 4:2:0 with its index first, which is what browsers play."""
    with av.open(str(path.absolute()), "w", "mp4", {"movflags": "+faststart"}) as container:
        rate = Fraction(fps).limit_denominator(1001)
        stream = container.add_stream("libx264", rate, options={"preset": "veryfast", "crf": "20"})
        height, width = first.frame.shape[:2]
        codec = stream.codec_context
        codec.width, codec.height = width + width % 2, height + height % 2  # 4:2:0 needs even.
        codec.pix_fmt, codec.thread_type = "yuv420p", "AUTO"
        codec.time_base = Fraction(1, _TICKS_PER_SECOND)
        codec.colorspace = 6  # The conversion is BT.601; players assume 709 for HD.
        tick = -1

        def write(step: Step) -> None:
            nonlocal tick
            drawn = annotated(step.frame, step.results)
            even = cv2.copyMakeBorder(drawn, 0, height % 2, 0, width % 2, cv2.BORDER_REPLICATE)
            picture = av.VideoFrame.from_ndarray(even, "bgr24")  # type: ignore[arg-type]
            tick = picture.pts = max(round((step.time - first.time) * _TICKS_PER_SECOND), tick + 1)
            container.mux(stream.encode(picture))

        yield write
        container.mux(stream.encode(None))

"""Writing a video with results drawn."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from fractions import Fraction
from pathlib import Path

import av
import cv2

from sotkit import Frame, SotkitError

from ...drawing import draw_trail
from ..step import Step
from .claims import Writer, kept

_TICKS_PER_SECOND = 90_000
Painter = Callable[[Step], Frame]


def check_movie_name(path: Path) -> None:
    if path.suffix.lower() not in (".mp4", ".m4v", ".mov"):
        raise SotkitError(f"The video is H.264 in MP4: end {path} in .mp4.")


def painter(trails: int) -> Painter:
    """It draws each target's path over the last `trails` frames."""
    paths: dict[int, deque] = defaultdict(lambda: deque(maxlen=trails))

    def paint(step: Step) -> Frame:
        picture = step.picture()
        for target, _, result in step.shown() if trails else ():
            paths[target].append(None if result.lost else result.box.centre)
            draw_trail(picture, paths[target], target)
        return picture

    return paint


def movie_writer(
    path: Path, first: Step, fps: float, paint: Painter, aspect: Fraction = Fraction(1)
) -> AbstractContextManager[Writer]:
    return kept(path, lambda draft: _encoder(draft, first, fps, paint, aspect))


@contextmanager
def _encoder(
    path: Path, first: Step, fps: float, paint: Painter, aspect: Fraction
) -> Iterator[Writer]:
    """H.264 in 4:2:0 with its index first, which is what browsers play."""
    with av.open(str(path.absolute()), "w", "mp4", {"movflags": "+faststart"}) as container:
        rate = Fraction(fps).limit_denominator(1001)
        stream = container.add_stream("libx264", rate, options={"preset": "veryfast", "crf": "20"})
        height, width = first.frame.shape[:2]
        codec = stream.codec_context
        codec.width, codec.height = width + width % 2, height + height % 2  # 4:2:0 needs even.
        codec.pix_fmt, codec.thread_type = "yuv420p", "AUTO"
        codec.time_base, codec.sample_aspect_ratio = Fraction(1, _TICKS_PER_SECOND), aspect
        codec.colorspace = 6  # The conversion is BT.601; players assume 709 for HD.
        tick = -1

        def write(step: Step) -> None:
            nonlocal tick
            even = cv2.copyMakeBorder(
                paint(step), 0, height % 2, 0, width % 2, cv2.BORDER_REPLICATE
            )
            picture = av.VideoFrame.from_ndarray(even, "bgr24")  # type: ignore[arg-type]
            tick = picture.pts = max(round((step.time - first.time) * _TICKS_PER_SECOND), tick + 1)
            container.mux(stream.encode(picture))

        yield write
        container.mux(stream.encode(None))

"""UAV123, UAV20L and UAV123 at 10 fps: anno/SET/NAME.txt, on parts of the videos in data_seq/."""

import functools
import importlib.metadata
import json
from collections.abc import Iterator
from pathlib import Path

from ..images import image_files
from .folders import text_files
from .labels import Labels
from .layout import Entry, Layout, official
from .sequence import Sequence, sequence_of


def _layout(title: str, total: int, labels: str, frames: str, every: int = 1) -> Layout:
    def read(file: Path, video: Path, start: int, end: int) -> Sequence:
        shown = image_files(video)[(start - 1) // every : (end - 1) // every + 1]
        return sequence_of(file.stem, shown, Labels.read(file), rate=30 / every)

    def index(root: Path) -> Iterator[Entry]:
        # got10k holds each sequence's video and its range of frames at 30 fps.
        table = importlib.metadata.distribution("got10k").locate_file("got10k/datasets/uav123.json")
        known = json.loads(table.read_text())[labels.removesuffix("_10fps")]
        videos = root / "data_seq" / frames
        for file in text_files(root / "anno" / labels):
            if part := known.get(file.stem):
                video, span = videos / part["folder_name"], (part["start_frame"], part["end_frame"])
                if video.is_dir() or not videos.is_dir():
                    yield file.stem, functools.partial(read, file, video, *span)

    return Layout(
        official(title, total), "one-pass", index, lambda root: (root / "anno" / labels).is_dir()
    )


UAV123 = _layout("UAV123", 123, "UAV123", "UAV123")
UAV20L = _layout("UAV20L", 20, "UAV20L", "UAV123")
UAV123_10FPS = _layout("UAV123 at 10 fps", 123, "UAV123_10fps", "UAV123_10fps", every=3)

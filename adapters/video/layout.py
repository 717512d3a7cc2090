"""A data set of video files, each with a file of ground truth beside it."""

import functools
import shutil
from collections.abc import Iterator
from pathlib import Path

import cv2
from filelock import FileLock
from natsort import natsorted

from sotkit import SotkitError
from sotkit.datasets import Entry, Labels, Layout, Sequence, sequence_of
from sotkit.files import VIDEO_SUFFIXES, cache_folder
from sotkit.frames import FrameConverter
from sotkit.images import image_files
from sotkit.provenance import digest

_ENDINGS = ("_groundtruth", ".groundtruth", "_gt", ".gt", "")
_JPEG = [
    cv2.IMWRITE_JPEG_QUALITY,
    98,
    cv2.IMWRITE_JPEG_SAMPLING_FACTOR,
    cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444,
]


def _videos(root: Path) -> list[Path]:
    files = natsorted(root.glob("[!.]*")) if root.is_dir() else [root]
    return [each for each in files if each.suffix.lower() in VIDEO_SUFFIXES]


def _label_file(video: Path) -> Path | None:
    stems = [video.stem + ending for ending in _ENDINGS]
    if len(_videos(video.parent)) == 1:
        stems[-1:-1] = ["groundtruth", "groundtruth_rect"]
    files = (video.with_name(stem + suffix) for stem in stems for suffix in (".txt", ".csv"))
    return next(filter(Path.exists, files), None)


def _read(video: Path) -> Sequence:
    from .sources import open_source

    if not (file := _label_file(video)):
        raise SotkitError(f"{video} has no {video.stem}.txt beside it.")
    labels, source = Labels.read(file, boxes_only=False), open_source(video)
    # The toolkits take only images, so the frames go into the user's cache.
    folder = cache_folder() / "frames" / digest([video])
    with FileLock(folder.with_suffix(".lock")):
        if not folder.exists():
            shutil.rmtree(draft := folder.with_suffix(".part"), ignore_errors=True)
            draft.mkdir()
            convert = FrameConverter(("color",))
            for number, _, frame in source.frames(0, None):
                (draft / f"{number}.jpg").write_bytes(
                    cv2.imencode(".jpg", convert(frame), _JPEG)[1].data
                )
            draft.rename(folder)
    return sequence_of(video.stem, image_files(folder), labels, rate=source.fps)


def _index(root: Path) -> Iterator[Entry]:
    for video in _videos(root):
        yield video.stem, functools.partial(_read, video)


def _recognises(root: Path) -> bool:
    framed = root.is_dir() and any(
        len(image_files(root / each)) > 1 for each in (".", "img", "color")
    )
    return any(map(_label_file, _videos(root))) and not framed


VIDEOS = Layout(
    lambda names: f"Own videos ({len(names)})",
    "one-pass",
    _index,
    _recognises,
    training=lambda root: _index(root) if _recognises(root) else (),
)

"""All that relies on private names of the VOT toolkit, whose version is pinned.

Stacks name these experiments only for data that the toolkit's own classes fail on. On other data
they give the same results.
"""

import asyncio
import inspect
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import vot.dataset
from vot.dataset.proxy import FrameMapSequence, ProxySequence
from vot.experiment import transformer
from vot.experiment.multirun import SupervisedExperiment, UnsupervisedExperiment
from vot.experiment.multistart import MultiStartExperiment
from vot.region import RegionType
from vot.tracker import SingleObjectTrackerRuntime

from sotkit import Box
from sotkit.files import write_text
from sotkit.images import read_frame
from sotkit.regions import region_text


def before_opening(check: Callable[[Path], None]) -> None:
    """Have `check` see each workspace's folder before the toolkit reads its sequences.

    It stops at the first indexer that answers, so the check runs as it lists them.
    """
    registry = vot.dataset.sequence_indexer
    indexers = registry.classes

    def checking() -> Any:
        frame = inspect.currentframe()
        while frame and not hasattr(frame.f_locals.get("self"), "list_results"):
            frame = frame.f_back
        if frame and (folder := frame.f_locals["self"].directory):
            check(Path(folder))
        return indexers()

    registry.classes = checking


def provide_event_loop() -> None:
    """The toolkit's reports count on one, which Python 3.14 no longer makes."""
    asyncio.set_event_loop(asyncio.new_event_loop())


class _OneObject(ProxySequence):
    """The toolkit's own view of one object among several raises a TypeError."""

    def __init__(self, source: Any, id: str, name: str) -> None:
        super().__init__(source, name)
        self._id = id

    def objects(self) -> list[str]:
        return [self._id]

    def groundtruth(self, index: int | None = None) -> Any:
        return self._source.object(self._id, index)


class _Frames(FrameMapSequence):
    """Some frames of a sequence. The toolkit's own view cannot say that an object is unknown."""

    def object(self, id: str, index: int | None = None) -> Any:
        return self._source.object(id) and super().object(id, index)


def _visible(sequence: Any) -> list[int]:
    return [n for n, region in enumerate(sequence.groundtruth()) if not region.is_empty()]


def _each_object(sequences: Any) -> list[Any]:
    """A sequence for each object, from where it first shows."""
    found = []
    for sequence in [sequences] if isinstance(sequences, vot.dataset.Sequence) else sequences:
        ids = sorted(each for each in sequence.objects() if not each.startswith("_"))
        for id in ids:
            one = _OneObject(sequence, id, f"{sequence.name}_{id}" if ids[1:] else sequence.name)
            found.append(_Frames(one, list(range(_visible(one)[0], len(one)))))
    return found


class Supervised(SupervisedExperiment):
    """The tracker sees frames without the target, but none is scored, failed or restarted on."""

    def transform(self, sequences: Any) -> list[Any]:
        return [
            _Frames(each, _visible(each)) for each in super().transform(_each_object(sequences))
        ]

    def _get_runtime(self, *arguments: Any) -> Any:
        return _ThroughGaps(super()._get_runtime(*arguments))


class _ThroughGaps(SingleObjectTrackerRuntime):
    def initialize(self, frame: Any, *arguments: Any) -> Any:
        self._shown = frame.index
        return self._runtime.initialize(frame, *arguments)

    def update(self, frame: Any, *arguments: Any) -> Any:
        for index in range(self._shown + 1, frame.index):
            self._runtime.update(frame.sequence.frame(index))
        self._shown = frame.index
        return self._runtime.update(frame, *arguments)


class Multistart(MultiStartExperiment):
    def transform(self, sequences: Any) -> list[Any]:
        return super().transform(_each_object(sequences))


class Unsupervised(UnsupervisedExperiment):
    def transform(self, sequences: Any) -> list[Any]:
        return super().transform(sequences if self.multiobject else _each_object(sequences))

    def _get_initialization(self, sequence: Any, index: int, id: str | None = None) -> Any:
        """The toolkit asks the first frame even for an object that starts later."""
        regions = sequence.object(id) if id else sequence.groundtruth()
        return next(each for each in regions[index:] if each.type != RegionType.SPECIAL)


class Redetection(transformer.Redetection):
    """The target stays put in a larger, black frame, and then appears alone in the far corner.

    The toolkit's own class asks for a cache that it is never given.
    """

    def __call__(self, sequence: Any) -> list[Any]:
        if not hasattr(self, "_scratch"):
            self._scratch = tempfile.TemporaryDirectory()
        folder = Path(self._scratch.name, sequence.name)
        truth = sequence.groundtruth(0).convert(RegionType.RECTANGLE)
        box = Box(truth.x, truth.y, truth.width, truth.height)
        width, height = (round(side * max(self.scaling, 1)) for side in sequence.size)
        around = box.scaled(max(self.padding, 1))
        left, top = (max(round(each), 0) for each in around[:2])
        for channel in sequence.channels():
            image = read_frame(sequence.frame(0).filename(channel))
            patch = image[top : round(around.y + around.h), left : round(around.x + around.w)]
            before, after = np.zeros((2, height, width, *image.shape[2:]), image.dtype)
            before[: len(image), : image.shape[1]] = image
            after[height - len(patch) :, width - patch.shape[1] :] = patch
            (folder / channel).mkdir(parents=True, exist_ok=True)
            for number, each in enumerate((before, before, after), 1):
                (folder / channel / f"{number}.png").write_bytes(cv2.imencode(".png", each)[1].data)
        moved = box.moved(width - patch.shape[1] - left, height - len(patch) - top)
        write_text(
            folder / "groundtruth.txt", "".join(f"{region_text(b)}\n" for b in (box, box, moved))
        )
        write_text(folder / "anchor.value", "1\n0\n0\n")
        write_text(
            folder / "sequence", "".join(f"channels.{c}={c}/%d.png\n" for c in sequence.channels())
        )
        order = [0] + [1] * (self.initialization - 1) + [2] * (self.length - self.initialization)
        return [_Frames(vot.dataset.load_sequence(str(folder)), order)]

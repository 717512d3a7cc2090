"""A sotkit tracker behind got10k's interface."""

import os
import time
from collections.abc import Sequence
from typing import Any

import got10k.trackers
import numpy as np
from got10k.utils.viz import show_frame
from PIL import Image, ImageOps

import sotkit
from sotkit.images import read_frame, read_image
from sotkit.provenance import fingerprint
from sotkit.regions import as_region, to_box
from sotkit.registry import RegistryPath, find


class Got10kTracker(got10k.trackers.Tracker):
    """The tracker `name` with `options`.

    The runners reuse whatever results lie under a tracker's name, so `.name` ends in a digest of
    its options, weights and code. Coordinates pass through unchanged, as in got10k.
    """

    def __init__(self, name: str, /, *, registry: RegistryPath = None, **options: Any) -> None:
        self.tracker: Any = sotkit.create(name, registry=registry, **options)
        digest = fingerprint(find(name, registry), options)
        super().__init__(f"{name}-{digest}", self.tracker.plugin.deterministic)

    def init(self, image: Any, box: Any) -> None:
        self.tracker.init(_pixels(image), box)

    def update(self, image: Any) -> np.ndarray:
        return np.array(self.tracker.update(_pixels(image)).box)

    def track(
        self, img_files: Sequence[str], box: Any, visualize: bool = False
    ) -> tuple[np.ndarray, np.ndarray]:
        """got10k's loop, decoding straight to BGR. As there, the times include decoding."""
        boxes, times = np.empty((len(img_files), 4)), np.empty(len(img_files))
        for n, file in enumerate(img_files):
            start = time.perf_counter()
            if n == 0:
                self.init(file, box)
            boxes[n] = self.update(file) if n else to_box(as_region(box))
            times[n] = time.perf_counter() - start
            if visualize:
                show_frame(np.ascontiguousarray(read_image(file)[..., ::-1]), boxes[n])
        return boxes, times


def _pixels(image: Any) -> Any:
    if isinstance(image, Image.Image):  # As got10k opened it, which is not always upright.
        ImageOps.exif_transpose(image, in_place=True)
    return read_frame(os.fspath(image)) if isinstance(image, str | os.PathLike) else image

"""Any sotkit tracker under got10k's stock experiment runners."""

import os
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import got10k.experiments
import got10k.trackers
import numpy as np
from got10k.utils.metrics import poly_iou
from got10k.utils.viz import show_frame

import sotkit
from sotkit.fingerprint import label
from sotkit.images import read_image
from sotkit.registry import RegistryPath, find

from .shapes import to_box


class Got10kTracker(got10k.trackers.Tracker):
    """The tracker `name` with `options`.

    The runners reuse whatever results lie under a tracker's name, so `.name` carries a digest of
    any options that are not the defaults. Coordinates pass through unchanged, as in got10k.
    """

    def __init__(self, name: str, /, *, registry: RegistryPath = None, **options: Any) -> None:
        self.tracker = sotkit.create(name, registry=registry, **options)
        super().__init__(label(find(name, registry), options), is_deterministic=True)

    def init(self, image: Any, box: Any) -> None:
        self.tracker.init(_pixels(image), to_box(box))

    def update(self, image: Any) -> np.ndarray:
        return np.array(self.tracker.update(_pixels(image)).box)

    def track(
        self, img_files: Sequence[str], box: Any, visualize: bool = False
    ) -> tuple[np.ndarray, np.ndarray]:
        """got10k's loop, decoding straight to BGR. As there, the times include decoding."""
        boxes, times = np.empty((len(img_files), 4)), np.empty(len(img_files))
        for n, file in enumerate(img_files):
            start = time.perf_counter()
            frame = read_image(file)
            if n == 0:
                self.init(frame, box)
            boxes[n] = self.update(frame) if n else to_box(box)
            times[n] = time.perf_counter() - start
            if visualize:
                show_frame(np.ascontiguousarray(frame[..., ::-1]), boxes[n])
        return boxes, times


class ExperimentVOT(got10k.experiments.ExperimentVOT):
    """got10k's VOT runner, mended for NumPy 2. It reads only VOT's flat layout, and has no EAO."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        np.NaN = np.nan  # type: ignore[attr-defined]  # The runner has no hook for this.
        super().__init__(*args, **kwargs)
        for folder in map(Path, self.dataset.seq_dirs):
            if (folder / "color").is_dir():
                raise sotkit.SotkitError(
                    f"got10k reads only VOT's flat layout, and {folder} has its frames in color/. "
                    "Use `sotkit eval`, or the VOT toolkit."
                )
        self.dataset._corner2rect = lambda polygons: np.array([to_box(each) for each in polygons])

    def _calc_iou(self, boxes: list, anno: np.ndarray, bound: Any, burnin: bool = False) -> Any:
        # The original stacks arrays and NaNs into a ragged array, which NumPy refuses.
        overlaps = np.full(len(boxes), np.nan)
        for n, box in enumerate(boxes):
            if len(box) > 1:
                overlaps[n] = poly_iou(np.array(box), anno[n], bound).item()
        for n, box in enumerate(boxes):
            if burnin and box == [1]:
                overlaps[n : n + self.burnin] = np.nan
        return overlaps


def _pixels(image: Any) -> Any:
    return read_image(os.fspath(image)) if isinstance(image, str | os.PathLike) else image

"""Choosing targets in a video: things that move on their own, as SAM outlines them."""

from collections.abc import Iterator

import cv2
import numpy as np

from sotkit import Box, Frame, Mask

from ..sam2.model import Model
from ..sam2.proposal import Proposal
from ..sam2.segmenter import Segmenter, View, window_at, window_side

_TRIES_A_TARGET = 2
_FAINTEST_MOTION, _BLOB_LEVEL = 0.3, 0.35  # In pixels, and as a share of a blob's peak.
_GOOD_OUTLINE = 0.45  # A predicted overlap.
_SMALLEST_AREA, _LARGEST_SHARE = 20, 0.5


def pick_targets(model: Model, frames: list[Frame], count: int) -> Iterator[Mask]:
    """Masks in the first frame, the most promising first."""
    motion, picked = _own_motion(frames), list[Mask]()
    for _ in range(_TRIES_A_TARGET * count):
        _, most, _, peak = cv2.minMaxLoc(motion)
        if most < _FAINTEST_MOTION or len(picked) == count:
            return
        parts = cv2.connectedComponents((motion > _BLOB_LEVEL * most).view(np.uint8))[1]
        blob = parts == parts[peak[1], peak[0]]
        motion[cv2.dilate(blob.view(np.uint8), np.ones((15, 15), np.uint8)) > 0] = 0
        mask = _outline(model, frames[0], Mask(blob).box, (peak[0], peak[1]))
        if mask and all(mask.box.overlap(each.box) < 0.4 for each in picked):
            picked.append(mask)
            yield mask


def _own_motion(frames: list[Frame]) -> np.ndarray:
    """How far each pixel of the first frame moves beside the camera's motion."""
    first, *later = (cv2.cvtColor(each, cv2.COLOR_BGR2GRAY) for each in frames[:3])
    estimator = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    places = np.dstack([*np.indices(first.shape, np.float32)[::-1]])
    speeds = []
    for each in later:
        moved = places + estimator.calc(first, each, None)  # type: ignore[call-overload]
        before, after = (n[::12, ::12].reshape(-1, 2) for n in (places, moved))
        camera = cv2.estimateAffine2D(before, after, method=cv2.LMEDS)[0]
        still = cv2.transform(places, camera)
        undone = cv2.remap(each, still, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        # Flow is mere noise where nothing has changed, as in a clear sky.
        changed = cv2.GaussianBlur(cv2.absdiff(first, undone).astype(np.float32), (0, 0), 4) / 12
        speeds.append((1 + np.linalg.norm(moved - still, axis=2)) ** 0.5 * changed.clip(0, 1))
    # What is near an edge is about to leave, or is a caption.
    centred = np.outer(*map(np.hanning, first.shape)) ** 0.4
    return (np.min(speeds, axis=0) * centred).astype(np.float32)


def _outline(model: Model, frame: Frame, blob: Box, peak: tuple[float, float]) -> Mask | None:
    """A thing that SAM draws well, and that has about the blob's extent."""
    width, height = frame.shape[1::-1]
    view = View(model, frame, window_at(blob.centre, window_side(blob, 3), frame))
    segmenter = Segmenter(model, 1, 1)
    masks = [each for prompt in (blob, peak) for each in segmenter.propose(view, None, prompt)]
    good = [each for each in masks if _is_thing(each, width, height)]
    best = max(good, key=lambda each: each.overlap + 0.7 * each.box.overlap(blob), default=None)
    return best.mask(width, height) if best else None


def _is_thing(mask: Proposal, width: int, height: int) -> bool:
    """Sky, ground and walls span the frame."""
    w, h = mask.box[2:]
    compact = w < 0.85 * width and w * h < _LARGEST_SHARE * width * height
    solid = mask.area > max(_SMALLEST_AREA, 0.15 * w * h)
    return compact and solid and mask.overlap > _GOOD_OUTLINE and not mask.is_cut(width, height)

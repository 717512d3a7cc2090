"""SAM on a window of the frame, with its memory of one target."""

import math
from pathlib import Path

import cv2
import numpy as np

import sotkit
from sotkit import Box, Field, Frame, Mask, Polygon, Region

from ..components.sampling import resampled, sample
from .memory import MemoryBank
from .model import WEIGHTS, Model
from .proposal import Proposal

_FILL = (104.0, 116.0, 124.0)  # ImageNet's mean, which the encoder sees as zero.
_NO_PROMPT = np.zeros((1, 2), np.float32), np.array([-1])
_CORNER_LABELS, _INSIDE_LABEL = np.array([2, 3]), np.array([1])
_SMALLEST_WINDOW = 64
_PROMPT_MARGIN = 1.1


class SamOptions(sotkit.Options):
    size: int = Field(
        320,
        ge=128,
        le=1024,
        multiple_of=32,
        description="The side at which SAM sees its window. Time grows with its square, and each "
        "size is converted once.",
    )
    weights: Path | None = Field(
        None,
        description="A folder with any size of SAM 2.1 for transformers. Default: "
        "facebook/sam2.1-hiera-tiny, downloaded once.",
    )
    device: str = Field("cpu", description="cpu runs int8 in ONNX Runtime; cuda runs torch.")
    threads: int = Field(1, ge=1, le=64, description="CPU threads for SAM.")

    def load_model(self) -> Model:
        return WEIGHTS.at(self.weights).load(Model, self.size, self.device, self.threads)


def window_side(box: Box, context: float) -> float:
    """`context` target sizes, and more for a long target."""
    return max(context * math.sqrt(box.w * box.h), context / 2 * max(box[2:]), _SMALLEST_WINDOW)


def window_at(centre: tuple[float, float], side: float, frame: Frame) -> Box:
    """A square about `centre`, moved and shrunk to hold as little outside the frame as it can."""
    height, width = frame.shape[:2]
    side = min(side, max(width, height))
    x, y = (
        min(max(middle - side / 2, 0), limit - side) if side < limit else (limit - side) / 2
        for middle, limit in zip(centre, (width, height), strict=True)
    )
    return Box(x, y, side, side)


class View:
    """A window as the image encoder sees it."""

    def __init__(self, model: Model, frame: Frame, window: Box) -> None:
        self.window = window
        self.features, *self.details = model.encode(sample(frame, window, (model.side,) * 2, _FILL))
        self.conditioned: np.ndarray | None = None


class Segmenter:
    def __init__(self, model: Model, recent: int, spacing: int) -> None:
        self._model, self._bank = model, MemoryBank(recent, spacing)

    def view(self, frame: Frame, window: Box) -> View:
        """With its features conditioned on the memory."""
        view = View(self._model, frame, window)
        (view.conditioned,) = self._model.attend(view.features, *self._bank.as_inputs())
        return view

    def propose(
        self, view: View, expected: Box | None, prompt: Box | tuple[float, float] | None = None
    ) -> list[Proposal]:
        """Three masks of the remembered target, or four of what a box or point marks. Each keeps
        only the parts that suit an `expected` box."""
        window, points = view.window, _NO_PROMPT
        if prompt:
            corners = np.reshape(prompt, (-1, 2)).cumsum(axis=0) - window[:2]
            labels = _CORNER_LABELS if isinstance(prompt, Box) else _INSIDE_LABEL
            points = (corners * self._model.side / window.w - 0.5).astype("f"), labels
        logits, overlaps, pointers, presence = self._model.decode(
            view.features if view.conditioned is None else view.conditioned,
            *view.details,
            *points,
            np.array([view.conditioned is None], np.float32),
        )
        proposals = [
            Proposal(
                window,
                view.features,
                logits[n],
                pointers[n],
                float(overlaps[n]),
                float(presence[0]),
            )
            for n in range(0 if prompt else 1, len(logits))
        ]
        if expected:
            for each in proposals:
                each.keep_parts_near(expected)
        return proposals

    def remember(self, proposal: Proposal) -> None:
        mask = proposal.probabilities(self._model.side)
        self._bank.add(self._encoded(proposal, mask), proposal.pointer)

    def anchor(self, frame: Frame, region: Region, window: Box) -> Mask:
        """Remember the user's region for good. Returns its mask, which SAM draws if it is none."""
        size, side = frame.shape[1::-1], self._model.side
        outline = Mask.from_polygon(region, *size[::-1]) if isinstance(region, Polygon) else region
        box = outline.box if isinstance(outline, Mask) else outline
        box = _inside(box if box.w else region.box, *size)  # type: ignore[union-attr]
        proposals = self.propose(View(self._model, frame, window), None, prompt=box)
        if isinstance(region, Mask):
            best, mask = max(proposals, key=lambda each: each.mask(*size).overlap(region)), region
        else:
            best, mask = _best_fitting(proposals, box, size)
        patch = window.moved(-mask.x, -mask.y)
        pixels = resampled(mask.patch * np.uint8(255), patch, (side, side), (0.0,))
        self._bank.anchor(self._encoded(best, (pixels > 127).astype(np.float32)), best.pointer)
        return mask

    def _encoded(self, proposal: Proposal, mask: np.ndarray) -> np.ndarray:
        return self._model.memorise(proposal.features, mask)[0]


def _best_fitting(
    proposals: list[Proposal], box: Box, size: tuple[int, int]
) -> tuple[Proposal, Mask]:
    """SAM's own choice is often a part of what the box holds, or the whole that it is a part of."""
    best = max(proposals, key=lambda each: each.box.overlap(box) + 0.3 * each.overlap)
    best.confine(box.scaled(_PROMPT_MARGIN))
    if (mask := best.mask(*size)).box.overlap(box) > 0.25:
        return best, mask
    x, y, w, h = math.floor(box.x), math.floor(box.y), math.ceil(box.w), math.ceil(box.h)
    return best, Mask(cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (w, h)), x, y).bounded(*size)


def _inside(box: Box, width: int, height: int) -> Box:
    x, y = min(max(box.x, 0), width - 1), min(max(box.y, 0), height - 1)
    return Box(x, y, max(min(box.x + box.w, width) - x, 1), max(min(box.y + box.h, height) - y, 1))

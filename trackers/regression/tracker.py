"""GOTURN's tracking loop, for any of the eight networks."""

import math
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Literal

import numpy as np

import sotkit
from sotkit import Box, Field, Frame, Result

from ..components.appearance import Appearance, Thumbnail, follow, thumbnail
from ..components.verdict import GONE_BELOW
from .architecture import NETWORKS, streams_of
from .crops import crop, from_corners
from .flow import enlarged, optical_flow
from .runtime import Model
from .weights import SHIPPED, WEIGHTS

_SETTLED = 0.06  # A move under this share of the box needs no second look.
_LONGEST_HOLD = 30
_SEARCH_BELOW, _SEARCH_EVERY = 0.3, 3
_SMALLEST_SIDE = 4.0
_SIZE_RANGE = 4.0
_BLANK_BELOW = 1.5  # Grey levels.
_UNLIKE_BELOW = 0.25  # A correlation with the pattern of the last frames.


class RegressionTracker(sotkit.Tracker):
    borrows_frames = samples_frames = True
    most_in_parallel = 8

    class Options(sotkit.Options):
        network: Literal[NETWORKS] = Field(  # type: ignore[valid-type]
            "flow2s", description="Which inputs and which head; the tracker's name sets it."
        )
        weights: Path = Field(SHIPPED, description="A file that `sotkit train` wrote.")
        device: str = Field("cpu", description="cpu runs int8 in ONNX Runtime; cuda runs torch.")
        threads: int = Field(1, ge=1, le=64, description="CPU threads; more than 2 gain little.")
        renew_below: float = Field(
            0.72,
            ge=-1,
            le=1,
            description="The previous crop is kept until the target correlates with it by less "
            "than this, so that errors do not add up. 1 renews it every frame, as in the paper.",
        )
        hold_below: float = Field(
            0.5,
            ge=-1,
            le=1,
            description="Under this correlation with its usual look the target counts as hidden, "
            "and the previous crop is held for up to 30 frames. The paper: -1.",
        )
        first_share: float = Field(
            0.5,
            ge=0,
            le=1,
            description="goturn and flow3s also compare with the first crop; this is that "
            "answer's weight. The paper: 0.",
        )
        looks: int = Field(
            3,
            ge=1,
            le=10,
            description="After a large move, crop there and ask again. The paper: 1.",
        )
        search: bool = Field(
            True,
            description="Look for a lost target around its last place. The paper: false.",
        )
        resize_rate: float = Field(
            0.2,
            ge=0,
            le=1,
            description="Share of a predicted change of size that is applied, times that "
            "correlation. 1 applies it all, as in the paper.",
        )

    options: Options

    def __init__(self, options: Options | None = None) -> None:
        super().__init__(options)
        network, device = self.options.network, self.options.device
        self._streams = streams_of(network)
        # Flow and image are independent, which shares the work better than splitting each layer.
        threads, two_trunks = self.options.threads, {"current", "flow"} <= set(self._streams)
        self._helper = ThreadPoolExecutor(1) if two_trunks and threads > 1 else None
        threads = threads // 2 if self._helper else threads
        self._model = WEIGHTS.at(self.options.weights).load(Model, network, device, threads)
        self._architecture, self._parts = self._model.architecture, self._model.parts

    def init(self, frame: Frame, box: Box) -> None:
        self._box = self._first = self._shown = self._last_seen = box
        self._doubts = 0
        self._correlation = 1.0
        seen = thumbnail(frame, box)
        self._appearance, self._pattern = Appearance(seen), seen.pattern.copy()
        self.verdict = self._appearance.verdict
        self._renew_previous(frame, seen)
        self._first_features = self._previous_features

    def update(self, frame: Frame) -> Result:
        around = self._box
        self._doubts += 1
        if self.options.search and self._doubts % _SEARCH_EVERY == 0:
            around = self._box = self._appearance.search(frame, self._last_seen) or around
        for _ in range(self.options.looks):
            found = from_corners(self._regress(crop(frame, around, self._architecture)), around)
            dx, dy = np.subtract(found.centre, around.centre).tolist()
            around = around.moved(dx, dy)
            if abs(dx) < _SETTLED * around.w and abs(dy) < _SETTLED * around.h:
                break
        found = self._restrained(found, frame)

        seen = thumbnail(frame, found)
        correlation, confidence = follow(self._pattern, seen), self._appearance.judge(seen)
        if confidence > _SEARCH_BELOW:
            self._last_seen, self._doubts = found, 0
        gone = confidence < GONE_BELOW and correlation < _UNLIKE_BELOW
        if gone and seen.contrast < _BLANK_BELOW:
            return Result(self._shown, *self.verdict.announce(confidence))
        # The network roams on while the target is gone, as it often comes across it again.
        self._shown = self._shown if gone else found
        self._box, self._correlation = found, correlation
        similarity = float(seen.pattern @ self._previous_thumbnail.pattern)
        self._age += 1
        hidden = correlation < self.options.hold_below and self._age <= _LONGEST_HOLD
        if similarity <= self.options.renew_below + 1e-4 and not hidden:
            self._renew_previous(frame, seen)
        return Result(self._shown, *self.verdict.announce(confidence))

    def _renew_previous(self, frame: Frame, seen: Thumbnail) -> None:
        self._previous = crop(frame, self._box, self._architecture)
        self._previous_thumbnail, self._age = seen, 0
        wanted = "previous" in self._streams
        self._previous_features = self._parts["image"](self._previous[None]) if wanted else None

    def _regress(self, current: Frame) -> np.ndarray:
        """The target's corners in the current crop."""
        pending = self._helper and self._helper.submit(self._parts["image"], current[None])
        features = {}
        if "flow" in self._streams:
            flow = optical_flow(self._previous, current, self._architecture)
            features["flow"] = self._parts["flow"](enlarged(flow, self._architecture)[None])
        if "current" in self._streams:
            features["current"] = (
                pending.result() if pending else self._parts["image"](current[None])
            )
        head, share = self._parts[self.options.network], self.options.first_share
        others = [features[stream] for stream in self._streams if stream != "previous"]
        if self._previous_features is None or self._first_features is None:
            return head(np.hstack(others))[0]
        rows = [
            np.hstack([each, *others]) for each in (self._previous_features, self._first_features)
        ]
        return np.array([1 - share, share]) @ head(np.vstack(rows))

    def _restrained(self, found: Box, frame: Frame) -> Box:
        """After a loss, a network's bias would otherwise shrink or grow the box without end."""
        centre, size, rate = [], [], self.options.resize_rate
        rate *= 1 if rate == 1 else self._correlation
        axes = zip(
            found.centre, found[2:], self._box[2:], self._first[2:], frame.shape[1::-1], strict=True
        )
        for middle, wanted, last, first, limit in axes:
            side = last * math.pow(max(wanted, 1) / last, rate)
            least = max(first / _SIZE_RANGE, min(first, _SMALLEST_SIDE))
            size.append(min(max(side, least), first * _SIZE_RANGE, limit))
            centre.append(min(max(middle, 0), limit))
        return Box.around(centre[0], centre[1], size[0], size[1])

"""OpenCV's own trackers, as baselines."""

from pathlib import Path
from typing import Any

import cv2

import sotkit
from sotkit import Box, Field, Frame, Result, SotkitError

_SMALLEST_SIDE = 8  # MIL searches for ever for features that fit a smaller box.


class _OpenCV(sotkit.Tracker):
    """As is usual for these trackers, the last box stays when one reports a failure."""

    def _create(self) -> Any:
        raise NotImplementedError

    def init(self, frame: Frame, box: Box) -> None:
        height, width = frame.shape[:2]
        w, h = (
            min(max(round(n), _SMALLEST_SIDE), limit - 8)
            for n, limit in ((box.w, width), (box.h, height))
        )
        if min(w, h) < _SMALLEST_SIDE:
            raise SotkitError(f"OpenCV's trackers need a larger frame than {width}x{height}.")
        x, y = min(max(round(box.x), 0), width - w - 1), min(max(round(box.y), 0), height - h - 1)
        self._box, self._tracker = box, self._create()
        self._tracker.init(frame, (x, y, w, h))

    def update(self, frame: Frame) -> Result:
        found, box = self._tracker.update(frame)
        self._box = Box(*box) if found else self._box
        score = getattr(self._tracker, "getTrackingScore", lambda: -1)()
        return Result(self._box, score if score >= 0 else float(found), not found)


class MIL(_OpenCV):
    deterministic = False  # It draws from the C library's random numbers, which nothing resets.

    def _create(self) -> Any:
        return cv2.TrackerMIL.create()


class CSRT(_OpenCV):
    def _create(self) -> Any:
        return _from_contrib("TrackerCSRT")


class KCF(_OpenCV):
    def _create(self) -> Any:
        return _from_contrib("TrackerKCF")


class Nano(_OpenCV):
    class Options(sotkit.Options):
        backbone: Path | None = Field(None, description="NanoTrack's backbone as an ONNX file.")
        head: Path | None = Field(None, description="NanoTrack's head as an ONNX file.")

    def _create(self) -> Any:
        return _with_models("TrackerNano", self.options, backbone="backbone", head="neckhead")


class Vit(_OpenCV):
    class Options(sotkit.Options):
        model: Path | None = Field(None, description="VitTrack as an ONNX file.")

    def _create(self) -> Any:
        return _with_models("TrackerVit", self.options, model="net")


def _from_contrib(name: str) -> Any:
    if not hasattr(cv2, name):
        raise SotkitError(
            f"Another OpenCV has overwritten the contrib one, which has {name}. Restore it with "
            "`pip install --force-reinstall --no-deps opencv-contrib-python`."
        )
    return getattr(cv2, name).create()


def _with_models(name: str, options: Any, **parameters: str) -> Any:
    settings = getattr(cv2, f"{name}_Params")()
    for option, parameter in parameters.items():
        if not (file := getattr(options, option)) or not file.is_file():
            raise SotkitError(f"OpenCV's {name} needs the option {option} to name its ONNX file.")
        setattr(settings, parameter, str(file))
    try:
        return getattr(cv2, name).create(settings)
    except cv2.error as error:
        raise SotkitError(f"OpenCV cannot load {name}'s model: {error.err}") from None

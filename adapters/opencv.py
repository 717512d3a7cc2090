"""Any sotkit tracker in a loop that was written for OpenCV's, such as `cv2.TrackerCSRT`."""

from typing import Any

import sotkit


class OpenCVTracker:
    """`result` is the last `sotkit.Result`, with its confidence and any mask."""

    def __init__(self, tracker: Any) -> None:
        self.tracker = tracker
        self.result: sotkit.Result | None = None

    def init(self, image: Any, boundingBox: Any) -> bool:
        """Returns True, which loops for OpenCV's legacy trackers test."""
        self.result = self.tracker.init(image, boundingBox)
        return True

    def update(self, image: Any) -> tuple[bool, tuple[int, int, int, int]]:
        self.result = result = self.tracker.update(image)
        x, y, w, h = map(round, result.box)
        return not result.lost, (x, y, w, h)


def create(name: str = "moth", /, **options: Any) -> OpenCVTracker:
    return OpenCVTracker(sotkit.create(name, **options))

"""Decoding on another thread while the last frames are tracked."""

import threading
from collections import deque

from .base import Frames, VideoFrame

_AHEAD = 2


def read_ahead(frames: Frames, live: bool) -> Frames:
    """A `live` source is never held up: a new frame takes the place of one that still waits."""
    ready: deque[VideoFrame | BaseException | None] = deque()
    changed, unwanted = threading.Condition(), False

    def offer(item: VideoFrame | BaseException | None) -> None:
        with changed:
            changed.wait_for(lambda: live or unwanted or len(ready) < _AHEAD)
            # The very first frame stays, as the first boxes refer to it.
            if live and isinstance(item, VideoFrame) and len(ready) > (not taken):
                ready.pop()
            ready.append(item)
            changed.notify_all()

    def decode() -> None:
        try:
            for frame in frames:
                offer(frame)
                if unwanted:
                    return frames.close()
            offer(None)
        except Exception as error:
            offer(error)

    taken, decoder = False, threading.Thread(target=decode, daemon=True)
    decoder.start()
    try:
        while True:
            with changed:
                changed.wait_for(lambda: ready)
                item, taken = ready.popleft(), True
                changed.notify_all()
            if item is None:
                return
            if isinstance(item, BaseException):
                raise item
            yield item
    finally:
        with changed:
            unwanted = True
            changed.notify_all()
        decoder.join(1)  # A silent stream or pipe may hold it for longer.

"""Frame numbers and times that stay true to a video, across seeks, joins and damage."""

import array
from collections.abc import Iterator

import av
import numpy as np

_REORDERING = 34  # Frames. No codec shows one later than this after storing it.
_LONGEST_PAUSE = 10.0  # Seconds. In a format that can be joined, a longer one is a join.


class Packets:
    """A video stream's packets, and what the container gives away about damage."""

    def __init__(self, container: av.container.InputContainer, stream: av.VideoStream) -> None:
        self._container, self._stream = container, stream
        self._contiguous = "matroska" in container.format.name
        self.count, self.reached, self.damaged = 0, 0.0, False

    def __iter__(self) -> Iterator[av.Packet]:
        end = None
        for packet in self._container.demux():
            if packet.pts is not None and packet.time_base:
                time = float((packet.pts + (packet.duration or 0)) * packet.time_base)
                # Matroska's reader skips what it cannot parse, and says nothing.
                skipped = self._contiguous and end and packet.pos and packet.pos > end + 200
                self.damaged |= bool(skipped and time > self.reached + 2 * self._step(packet))
                self.reached = max(self.reached, time)
            end = packet.pos and packet.pos + packet.size
            if packet.stream is self._stream and packet.size:
                self.count += 1
                self.damaged |= packet.is_corrupt
                yield packet

    @staticmethod
    def _step(packet: av.Packet) -> float:
        return 0.75 * float((packet.duration or 0) * (packet.time_base or 0))


class Clock:
    """Numbers pictures in turn. Only just after damage does a gap in time stand for lost frames;
    elsewhere it is a variable rate."""

    def __init__(self, fps: float, joinable: bool) -> None:
        self._fps, self._joinable = fps, joinable
        self.number, self.time = -1, 0.0
        self._stamp: float | None = None
        self._wary = 0
        self.lost: list[tuple[int, int]] = []

    def resume(self, number: int, time: float, stamp: float) -> None:
        """The next picture has these."""
        step = 1 / self._fps
        self.number, self.time, self._stamp = number - 1, time - step, stamp - step

    def expect_a_gap(self) -> None:
        self._wary = _REORDERING

    def advance(self, stamp: float | None) -> None:
        step = 1 / self._fps
        if stamp is not None and self._stamp is not None:
            pause = stamp - self._stamp
            if pause > 0 and not (self._joinable and pause > _LONGEST_PAUSE and not self._wary):
                step = pause
        if self.number >= 0 or self._stamp is not None:
            missed = max(round(step * self._fps) - 1, 0) if self._wary else 0
            self.lost += [(self.number + 1, self.number + missed)] * bool(missed)
            self.number, self.time = self.number + missed, self.time + step
        self.number, self._stamp, self._wary = self.number + 1, stamp, max(self._wary - 1, 0)


class Index:
    """Every frame's timestamp, read from the packets without decoding, and only as far as asked.

    It is `usable` while those packets are one whole frame each, in one unbroken run of time.
    """

    def __init__(self, packets: Packets, first: int, period: float) -> None:
        self._packets, self._unread, self._period = packets, iter(packets), period
        self._first, self._read = first, array.array("q")
        self.stamps, self.usable = np.empty(0, np.int64), True

    def extend(self, count: int = 0, stamp: float = 0) -> None:
        """Until it holds more than `count` frames, and passes `stamp`."""
        if len(self.stamps) > count + _REORDERING and self.stamps[-_REORDERING] > stamp:
            return
        past = 0
        for packet in self._unread:
            reset = self._read and (packet.pts or 0) < self._read[-1] - _REORDERING * self._period
            if packet.pts is None or reset or self._packets.damaged:
                self.usable = False
                return
            if packet.pts >= self._first and not packet.is_discard:
                self._read.append(packet.pts)
                past += len(self._read) > count and packet.pts > stamp
                if past > 2 * _REORDERING:
                    break
        self.stamps = np.sort(np.array(self._read))
        steps = np.diff(self.stamps)
        # Interlaced streams may have a packet for each field.
        self.usable &= bool(
            len(steps) and steps.min() > 0 and np.median(steps) > 0.55 * self._period
        )

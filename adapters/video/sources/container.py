"""Whatever FFmpeg reads: a file here or on a server, standard input or one live connection."""

import itertools
from collections.abc import Iterator
from contextlib import closing
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import numpy as np

from sotkit import SotkitError

from .base import DEFAULT_FPS, Frames, Source, VideoFrame, spans_text
from .pictures import PictureConverter
from .timeline import Clock, Index, Packets

TIMEOUT = 10.0  # Seconds that a server may stay silent.
# Before version 19, PyAV refuses a file whose title is not UTF-8 unless it is told otherwise.
_ANY_METADATA: dict[str, Any] = (
    {"metadata_errors": "ignore"} if int(av.__version__.partition(".")[0]) < 19 else {}
)
_WORTH_SEEKING = 30


class Container(Source):
    """`address` is for FFmpeg alone, as it may hold a password."""

    def __init__(self, address: str, name: str, fps: float | None, file: Path | None = None):
        self._address, self._file, self.name = address, file, name
        self._opened: av.container.InputContainer | None = self._open()
        container, stream = self._opened, self._video(self._opened)
        flags = av.format.Flags(container.format.flags)
        raw, self._joinable = (
            av.format.Flags.no_timestamps in flags,
            av.format.Flags.ts_discont in flags,
        )
        # For a bare stream, the container's rate is only FFmpeg's default.
        rates = [stream.codec_context.framerate] * raw + [stream.average_rate, stream.guessed_rate]
        self._own_fps = float(next(filter(None, rates), DEFAULT_FPS))
        self.fps, self._retimed = fps or self._own_fps, bool(fps) or raw
        self.length, aspect = stream.frames or None, stream.sample_aspect_ratio or Fraction(1)
        self._aspect = Fraction(aspect.numerator, aspect.denominator)
        self.rewinds = bool(file and file.is_file())
        self.is_finite = (container.size or 0) > 0 or bool(container.duration)
        # PyAV 14 gives the last frames, which drain from the decoder, no time base.
        self._tick = float(stream.time_base or 0)
        self._index: Index | None = None
        self._convert: PictureConverter | None = None

    def holds(self, file: Path) -> bool:
        return bool(self._file and file.exists() and file.samefile(self._file))

    def number_at(self, seconds: float) -> int:
        if self._retimed or not (index := self._indexed(seconds=seconds)):
            return super().number_at(seconds)
        times = (index.stamps - index.stamps[0]) * self._tick
        after = int(np.searchsorted(times, seconds - 0.5 / self.fps))
        return after if after < len(times) else max(after, super().number_at(seconds))

    def frames(self, start: int, stop: int | None) -> Frames:
        index = self._indexed(count=start) if start > _WORTH_SEEKING else None
        if index and start < len(index.stamps):
            with closing(self._decode(start, stop, index)) as frames:
                if first := next(frames, None):
                    yield from itertools.chain([first], frames)
                    return
        yield from self._decode(start, stop, None)

    def _open(self) -> av.container.InputContainer:
        remote: dict[str, Any] = {"timeout": TIMEOUT, "options": {"rtsp_flags": "prefer_tcp"}}
        try:
            return av.open(
                self._address, **_ANY_METADATA, **remote if "://" in self._address else {}
            )
        except av.FFmpegError as error:
            cause = "it did not answer" if isinstance(error, av.ExitError) else error.strerror
        raise SotkitError(f"Cannot open {self.name} as a video: {cause}.")

    def _video(self, container: av.container.InputContainer) -> av.VideoStream:
        """Cameras store thumbnails as video streams too."""
        stills = av.stream.Disposition.attached_pic | av.stream.Disposition.timed_thumbnails
        streams = [each for each in container.streams.video if each.codec_context]
        if not (streams := [each for each in streams if not each.disposition & stills]):
            container.close()
            raise SotkitError(f"{self.name} has no video stream.")
        return max(
            streams, key=lambda s: (s.frames != 1, s.codec_context.width * s.codec_context.height)
        )

    def _indexed(self, count: int = 0, seconds: float = 0) -> Index | None:
        if not self.rewinds:
            return None
        try:
            if not self._index:
                with self._open() as container:
                    first = next(container.decode(self._video(container)))
                    self._convert = PictureConverter(first)
                container = self._open()
                packets = Packets(container, self._video(container))
                self._origin = first.pts or 0
                self._index = Index(packets, self._origin, 1 / (self._own_fps * self._tick))
            if self._index.usable:
                self._index.extend(count, self._origin + seconds / self._tick)
        except (av.FFmpegError, StopIteration, ZeroDivisionError):
            return None
        return self._index if self._index.usable else None

    def _decode(self, start: int, stop: int | None, index: Index | None) -> Frames:
        """With an `index` it seeks, and gives nothing if the seek passes `start`."""
        container, self._opened = self._opened or self._open(), None
        with container:
            stream, clock = self._video(container), Clock(self._own_fps, self._joinable)
            stream.codec_context.thread_type = "AUTO"
            packets, faults = Packets(container, stream), list[str]()
            wanted = int(index.stamps[start]) if index else None
            if wanted is not None:
                # Where there is no table of key frames, a seek lands on any frame.
                early = round(5 / self._tick) * self._joinable
                container.seek(max(wanted - early, self._origin), stream=stream)
                clock.resume(start, (wanted - self._origin) * self._tick, wanted * self._tick)
            for picture in self._pictures(packets, stream, clock, faults):
                if wanted is not None:
                    if picture.pts is None or picture.pts > wanted:
                        return
                    if picture.pts < wanted:
                        continue
                    wanted, faults[:] = None, []
                clock.advance(None if picture.pts is None else picture.pts * self._tick)
                if stop is not None and clock.number >= stop:
                    break
                self._convert = self._convert or PictureConverter(picture)
                if clock.number >= start:
                    time = clock.number / self.fps if self._retimed else clock.time
                    convert = self._convert.lazily if self.lazy else self._convert
                    yield VideoFrame(clock.number, time, convert(picture))
            else:
                if wanted is None:
                    self._check_end(container, stream, packets, clock, faults, bool(index))
            self._check_gaps(clock, start, stop)

    @property
    def pixel_aspect(self) -> Fraction:
        sideways = self._convert and self._convert.sideways
        return 1 / self._aspect if sideways else self._aspect

    def _pictures(
        self, packets: Packets, stream: av.VideoStream, clock: Clock, faults: list[str]
    ) -> Iterator[av.VideoFrame]:
        """Every one that can be decoded. `faults` gets what went wrong since a good packet."""

        def decoded(packet: av.Packet | None) -> list:
            try:
                return stream.decode(packet)
            except av.FFmpegError as error:
                clock.expect_a_gap()
                faults.append(f"is damaged ({error.strerror})")
                return []

        try:
            for packet in packets:
                faults[:] = ["is cut off or damaged"] * packet.is_corrupt
                if packets.damaged:
                    packets.damaged = False
                    clock.expect_a_gap()
                yield from decoded(packet)
        except av.FFmpegError as error:
            silent = isinstance(error, av.ExitError)
            faults.append("stopped answering" if silent else f"is damaged ({error.strerror})")
        yield from decoded(None)

    def _check_end(
        self,
        container: Any,
        stream: Any,
        packets: Packets,
        clock: Clock,
        faults: list[str],
        seeked: bool,
    ) -> None:
        """Only some formats state their length. FFmpeg guesses that of the others."""
        format, slack = container.format.name, max(0.25, 2 / self._own_fps)
        unread = seeked or packets.count < stream.frames
        if format == "avi":  # It counts dropped frames too, so the time has to agree.
            short = unread and packets.reached < (stream.frames - 0.5) / self._own_fps
        elif "mp4" in format:  # A trimmed file lists frames that it does not show.
            end = ((stream.start_time or 0) + (stream.duration or 0)) * self._tick
            short = unread and packets.reached < end - (slack if seeked else 1.5 / self._own_fps)
        else:
            stated = format in ("matroska,webm", "flv", "asf")
            short = stated and packets.reached < (container.duration or 0) / av.time_base - slack
        if faults or short:
            cause = faults[-1] if faults else "is shorter than its header says"
            lost = f" Frames {spans_text(clock.lost)} were lost too." * bool(clock.lost)
            raise SotkitError(
                f"{self.name} ends early, after {clock.number + 1} frames: it {cause}.{lost}"
            )

    def _check_gaps(self, clock: Clock, start: int, stop: int | None) -> None:
        if lost := [(a, b) for a, b in clock.lost if b >= start and (stop is None or a < stop)]:
            raise SotkitError(f"{self.name} is damaged: frames {spans_text(lost)} were lost.")

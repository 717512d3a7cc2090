"""One run of `sotkit track`: from the source, through the trackers, into every output."""

import dataclasses
import itertools
import signal
import sys
from collections.abc import Iterable
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import Any

from tqdm import tqdm

import sotkit
from sotkit import SotkitError
from sotkit.errors import unknown
from sotkit.registry import find, registry_file

from ..targets import Targets
from .keyframes import parse_keyframe, read_keyframes
from .outputs.claims import Writer, claimed, kept
from .outputs.exports import EXPORTS, FOLDER_EXPORTS, MOST_MASK_TARGETS, Context
from .outputs.movie import check_movie_name, movie_writer, painter
from .outputs.overview import LostSpans, plot_writer
from .outputs.tables import table_files, table_writer
from .outputs.window import Dismissed, draw_first_box, player, require_display
from .sources import open_source
from .step import Step
from .table import parse_moment
from .tracking import Tracking

_INTERRUPTED = 130
_PLOT_SUFFIXES = (".png", ".pdf", ".svg")


@dataclasses.dataclass
class Outputs:
    tables: Iterable[Path] = ()
    exports: Iterable[tuple[str, Path]] = ()
    video: Path | None = None
    plot: Path | None = None
    show: bool = False
    trails: int = 0
    force: bool = False

    @property
    def show_frames(self) -> bool:
        return bool(self.video or self.plot or self.show or "yolo" in dict(self.exports))

    def files(self, targets: int) -> list[tuple[Path, bool]]:
        """Each path, and whether it may replace a file that sotkit did not write."""
        for format, _ in self.exports:
            if format not in EXPORTS:
                raise unknown("export format", format, EXPORTS)
            if format == "masks" and targets > MOST_MASK_TARGETS:
                raise SotkitError(f"DAVIS masks hold at most {MOST_MASK_TARGETS} targets.")
        if self.video:
            check_movie_name(self.video)
        if self.plot and self.plot.suffix.lower() not in _PLOT_SUFFIXES:
            raise SotkitError(f"End the plot's name in one of {', '.join(_PLOT_SUFFIXES)}.")
        if self.trails and not (self.video or self.show):
            raise SotkitError("--trails needs --video or --show.")
        found = [(file, self.force) for each in self.tables for file in table_files(each, targets)]
        found += [(path, self.force and kind not in FOLDER_EXPORTS) for kind, path in self.exports]
        return found + [(each, True) for each in (self.video, self.plot) if each]

    def open(self, stack: ExitStack, first: Step, context: Context) -> list[Writer]:
        source, count = context.source, len(context.numbers)
        opened: list[Any] = [table_writer(path, count) for path in self.tables]
        opened = opened or [table_writer(None, count)]
        opened += [EXPORTS[format](path, context) for format, path in self.exports]
        if self.video:
            opened.append(
                movie_writer(
                    self.video, first, source.fps, painter(self.trails), source.pixel_aspect
                )
            )
        if plot := self.plot:
            opened.append(
                kept(plot, lambda draft: plot_writer(draft, plot.suffix[1:].lower(), first))
            )
        if self.show:
            opened.append(player(first, painter(self.trails)))
        return [stack.enter_context(each) for each in opened]


def run_session(
    source: str,
    outputs: Outputs,
    tracker: str = "moth",
    boxes: Iterable[str] = (),
    keyframes: Iterable[Path] = (),
    start: str = "0",
    stop: str | None = None,
    both_ways: bool = False,
    fps: float | None = None,
    settings: dict[str, str] | None = None,
    registry: Path | None = None,
) -> None:
    given = [
        *map(parse_keyframe, boxes),
        *(each for file in keyframes for each in read_keyframes(file)),
    ]
    options = find(tracker, registry).options(settings)
    opened = open_source(source, fps)
    first_number, end = frame_number(start, opened), frame_number(stop, opened) if stop else None
    if not given:
        require_display("Pass the target as --box x,y,w,h; `sotkit frame` helps to read it off.")
    elif outputs.show:
        require_display("Leave out --show; --video tracked.mp4 saves the same picture.")
    named = (registry_file(registry), *keyframes, *(value for _, value in options))
    inputs = {each.resolve() for each in named if isinstance(each, Path)}

    targets = Targets(lambda: sotkit.create(tracker, registry=registry, **settings or {}))
    opened.lazy = targets.samples_frames and bool(given) and not (both_ways or outputs.show_frames)
    steps = Tracking(opened, targets, given, first_number, end, both_ways, draw_first_box)
    lost = LostSpans()
    with ExitStack() as stack:
        for path, replace_any in outputs.files(len(steps.numbers)):
            stack.enter_context(
                claimed(path, lambda p: opened.holds(p) or p.resolve() in inputs, replace_any)
            )
        stack.callback(
            lambda: print(*lost.lines(), sep="\n", end="\n" * bool(lost.lines()), file=sys.stderr)
        )
        stack.enter_context(closing(steps))
        first = next(steps)  # No old output is touched until tracking is known to start.
        context = Context(opened, steps.numbers, first.frame.shape[1::-1], targets.gives_masks)
        writers: list[Writer] = [lost, *outputs.open(stack, first, context)]
        stack.callback(
            signal.signal, signal.SIGTERM, signal.signal(signal.SIGTERM, signal.default_int_handler)
        )
        last = min(filter(None, [end, opened.length]), default=None)
        rows_on_screen = not outputs.tables and sys.stdout.isatty()
        progress = tqdm(total=last and last - first.number, unit="frame", disable=rows_on_screen)
        try:
            with progress, suppress(Dismissed):
                for step in itertools.chain([first], steps):
                    for write in writers:
                        write(step)
                    progress.update()
        except KeyboardInterrupt:
            print("Interrupted. The boxes so far are kept.", file=sys.stderr)
            sys.exit(_INTERRUPTED)


def frame_number(text: str, source: Any) -> int:
    moment = parse_moment(text)
    return moment["frame"] if "frame" in moment else source.number_at(moment["time"])

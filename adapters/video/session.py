"""One run of `sotkit track`: from the source, through the trackers, into every output."""

import itertools
import os
import sys
from collections.abc import Iterable
from contextlib import ExitStack, closing, suppress
from pathlib import Path

from tqdm import tqdm

import sotkit
from sotkit import SotkitError
from sotkit.regions import parse_box
from sotkit.registry import find, registry_file

from .sources import open_source
from .tracking import follow
from .window import Dismissed, draw_first_box, player, require_display
from .writers import box_files, box_writer, video_writer

_INTERRUPTED = 130


def run_session(
    source: str,
    tracker: str,
    boxes: Iterable[str],
    output: Path | None,
    video: Path | None,
    show: bool,
    start: int,
    stop: int | None,
    fps: float,
    settings: dict[str, str],
    registry: Path | None,
) -> None:
    given = [parse_box(text) for text in boxes]
    options = find(tracker, registry).options(settings)
    opened = open_source(source, fps)
    tables = box_files(output, len(given)) if output else []
    if video and video.suffix.lower() not in (".mp4", ".m4v", ".mov"):
        raise SotkitError(f"The annotated video is H.264 in MP4: end {video} in .mp4.")
    inputs = [*opened.files, registry_file(registry), *(value for _, value in options)]
    _prepare_outputs(
        [*tables, *filter(None, [video])], [each for each in inputs if isinstance(each, Path)]
    )
    if not given:
        require_display("Pass the target as --box x,y,w,h.")
    elif show:
        require_display("Leave out --show; --video tracked.mp4 saves the same picture.")

    steps = follow(
        opened,
        lambda frame: given or draw_first_box(frame),
        lambda: sotkit.create(tracker, registry=registry, **settings),
        start,
        stop,
    )
    end = min(filter(None, [stop, opened.length]), default=None)
    with ExitStack() as stack:
        stack.enter_context(closing(steps))
        first = next(steps)  # No old output is touched until tracking is known to start.
        writers = [stack.enter_context(box_writer(tables))]
        if video:
            writers.append(stack.enter_context(video_writer(video, first, opened.fps)))
        if show:
            writers.append(stack.enter_context(player(first)))
        rows_on_screen = not output and sys.stdout.isatty()
        progress = tqdm(total=end and end - start, unit="frame", disable=rows_on_screen)
        try:
            with progress, suppress(Dismissed):
                for step in itertools.chain([first], steps):
                    for write in writers:
                        write(step)
                    progress.update()
        except KeyboardInterrupt:
            print("Interrupted. The boxes so far are kept.", file=sys.stderr)
            sys.exit(_INTERRUPTED)


def _prepare_outputs(outputs: list[Path], inputs: list[Path]) -> None:
    for output in outputs:
        if output.exists() and any(each.exists() and output.samefile(each) for each in inputs):
            raise SotkitError(f"{output} is an input; choose another name for the output.")
        output.parent.mkdir(parents=True, exist_ok=True)
        if not os.access(output if output.exists() else output.parent, os.W_OK):
            raise SotkitError(f"Cannot write {output}: permission denied.")

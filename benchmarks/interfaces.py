"""What each interface adds to decoding plus tracking, how cost grows with frame and target, and
how long a tracker's process takes to answer its first frame."""

import argparse
import contextlib
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import common
import cv2
import psutil
from trax.client import Client
from trax.image import FileImage
from trax.region import Rectangle

import sotkit
from sotkit.adapters.got10k import Got10kTracker
from sotkit.adapters.video.session import run_session
from sotkit.adapters.vot.demo import draw
from sotkit.images import read_image

FRAMES, BOXES = zip(*draw("glide"), strict=True)


def write_clip(folder, zoom):
    """The demo clip forth and back."""
    files = [folder / f"{n:04d}.jpg" for n in range(2 * len(FRAMES))]
    for file, frame in zip(files, FRAMES + FRAMES[::-1], strict=True):
        cv2.imwrite(str(file), cv2.resize(frame, None, fx=zoom, fy=zoom))
    return files, sotkit.Box(*(zoom * value for value in BOXES[0]))


def timed(function):
    start = time.perf_counter()
    function()
    return time.perf_counter() - start


@contextlib.contextmanager
def trax_session(name, environment=None):
    command, pipe = [sys.executable, "-m", "sotkit.adapters.vot", name], subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, env=environment) as server:
        client = Client((server.stdin.fileno(), server.stdout.fileno()), log=lambda _: None)

        def track(files, box):
            first, *rest = ({"color": FileImage.create(str(file))} for file in files)
            client.initialize(first, [(Rectangle.create(*box), {})], {})
            for image in rest:
                client.frame(image, {}, [])

        yield track, psutil.Process(server.pid)
        client.quit()


def per_interface(name, files, box):
    """Milliseconds per frame, the best of three passes."""
    tracker, adapter = sotkit.create(name), Got10kTracker(name)

    def in_python():
        tracker.init(read_image(files[0]), box)
        for file in files[1:]:
            tracker.update(read_image(file))

    def by_command(stop):
        table, text = files[0].with_name("boxes.csv"), ",".join(map(str, box))
        with contextlib.redirect_stderr(Path(os.devnull).open("w")):
            run_session(
                str(files[0].parent), name, [text], table, None, False, 0, stop, 30, {}, None
            )

    with trax_session(name) as (by_trax, _):
        ways = [in_python, lambda: adapter.track(files, box), lambda: by_trax(files, box)]
        ways += [lambda: by_command(None), lambda: by_command(1)]
        *seconds, setting_up = map(min, zip(*([*map(timed, ways)] for _ in range(3)), strict=True))
    seconds[-1] -= setting_up
    return [f"{1000 * each / len(files):.2f}" for each in seconds]


def per_size(name):
    """Milliseconds per update with the clip in the corner of larger frames, or enlarged."""
    tracker, row = sotkit.create(name), []
    for (width, height), zoom in SIZES:
        frames = [
            cv2.resize(frame, None, fx=zoom, fy=zoom)[:height, :width] for frame in FRAMES[:31]
        ]
        frames = [
            cv2.copyMakeBorder(f, 0, height - len(f), 0, width - f.shape[1], 0) for f in frames
        ]
        tracker.init(frames[0], [zoom * value for value in BOXES[0]])
        seconds = sorted(timed(lambda frame=frame: tracker.update(frame)) for frame in frames[1:])
        row.append(f"{1000 * seconds[len(seconds) // 2]:.2f} / {1000 * seconds[-1]:.1f}")
    return row


def start_up(name, files, box, cold):
    """Seconds from launch to the first tracked frame, and megabytes after a whole clip."""
    with tempfile.TemporaryDirectory() as empty:
        start = time.perf_counter()
        with trax_session(
            name, os.environ | {"NUMBA_CACHE_DIR": empty} if cold else None
        ) as session:
            track, process = session
            track(files[:2], box)
            seconds = time.perf_counter() - start
            track(files, box)
            return f"{seconds:.2f}", f"{process.memory_info().rss / 1e6:.0f}"


SIZES = [
    ((320, 240), 0.15),
    ((320, 240), 1),
    ((1920, 1080), 0.5),
    ((3840, 2160), 1),
    ((3840, 2160), 12),
]

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trackers", nargs="*", default=["kcf", "mfokcf", "moth", "flow2s"])
    names = parser.parse_args().trackers
    with tempfile.TemporaryDirectory() as scratch:
        clip = write_clip(Path(scratch), 1.6)
        print("Milliseconds per 640x480 JPEG, decoding included\n")
        header = ["Tracker", "Python", "got10k", "TraX", "sotkit track"]
        common.print_table(header, ([name, *per_interface(name, *clip)] for name in names))
        print("\nMilliseconds per update, median / slowest\n")
        header = [f"{w}x{h}, {BOXES[0].w * zoom:.0f} px" for (w, h), zoom in SIZES]
        common.print_table(["Tracker", *header], ([name, *per_size(name)] for name in names))
        print()
        rows = (
            [name, start_up(name, *clip, True)[0], *start_up(name, *clip, False)] for name in names
        )
        common.print_table(["Tracker", "First ever start, s", "Later starts, s", "MB"], rows)

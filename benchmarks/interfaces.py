"""Milliseconds per 640x480 JPEG through each interface, decoding included, and how long a
tracker's process takes to answer its first frame."""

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
from sotkit.adapters.video.session import Outputs, run_session
from sotkit.adapters.vot.demo import draw
from sotkit.images import read_image

FRAMES, BOXES = zip(*draw("glide"), strict=True)


def write_clip(folder, zoom):
    """The demo clip forth and back."""
    files = [folder / f"{n:04d}.jpg" for n in range(2 * len(FRAMES))]
    for file, frame in zip(files, FRAMES + FRAMES[::-1], strict=True):
        cv2.imwrite(str(file), cv2.resize(frame, None, fx=zoom, fy=zoom))
    return files, sotkit.Box(*(zoom * value for value in BOXES[0]))


@contextlib.contextmanager
def connected(name, environment=None):
    command, pipe = [sys.executable, "-m", "sotkit.adapters.vot", name], subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, env=environment) as server:
        client = Client((server.stdin.fileno(), server.stdout.fileno()), log=lambda _: None)
        yield client, psutil.Process(server.pid)
        client.quit()


@contextlib.contextmanager
def trax_session(name, environment=None):
    with connected(name, environment) as (client, process):

        def track(files, box):
            first, *rest = ({"color": FileImage.create(str(file))} for file in files)
            client.initialize(first, [(Rectangle.create(*box), {})], {})
            for image in rest:
                client.frame(image, {}, [])

        yield track, process


@contextlib.contextmanager
def queued_session(name):
    """The server alone: all requests wait in the pipe, so it never waits for the toolkit."""
    command, pipe = [sys.executable, "-m", "sotkit.adapters.vot", name], subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe) as server:

        def track(files, box):
            requests = [f'@@TRAX:initialize "file://{files[0]}" "{",".join(map(str, box))}"\n']
            requests += [f'@@TRAX:frame "file://{file}"\n' for file in files[1:]]
            server.stdin.write("".join(requests).encode())
            server.stdin.flush()
            for _ in files:
                next(line for line in server.stdout if line.startswith(b"@@TRAX:state"))

        yield track


def per_interface(name, files, box):
    """Milliseconds per frame, the best of several passes."""
    tracker, adapter = sotkit.create(name), Got10kTracker(name)
    files, passes = (files[:40], 1) if tracker.plugin.gives_masks else (files, 3)

    def in_python():
        tracker.init(read_image(files[0]), box)
        for file in files[1:]:
            tracker.update(read_image(file))

    def by_command(stop):
        table, text = files[0].with_name("boxes.csv"), ",".join(map(str, box))
        with contextlib.redirect_stderr(Path(os.devnull).open("w")):
            run_session(str(files[0].parent), Outputs([table]), name, [text], stop=stop)

    with trax_session(name) as (by_trax, _), queued_session(name) as queued:
        ways = [in_python, lambda: adapter.track(files, box), lambda: queued(files, box)]
        ways += [
            lambda: by_trax(files, box),
            lambda: by_command(str(len(files))),
            lambda: by_command("1"),
        ]
        *seconds, setting_up = map(
            min, zip(*([*map(common.timed, ways)] for _ in range(passes)), strict=True)
        )
    seconds[-1] -= setting_up
    return [f"{1000 * each / len(files):.2f}" for each in seconds]


def start_up(name, files, box, cold):
    """Seconds from launch to the first tracked frame, and megabytes some frames later."""
    with tempfile.TemporaryDirectory() as empty:
        start = time.perf_counter()
        with trax_session(
            name, os.environ | {"NUMBA_CACHE_DIR": empty} if cold else None
        ) as session:
            track, process = session
            track(files[:2], box)
            seconds = time.perf_counter() - start
            track(files[:40], box)
            return f"{seconds:.2f}", f"{process.memory_info().rss / 1e6:.0f}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trackers", nargs="*", default=common.BUILT_IN)
    header = ["Tracker", "Python", "got10k", "TraX server", "TraX, both ends", "`sotkit track`"]
    common.print_table([*header, "First start, s", "Later starts, s", "MB"], [])
    with tempfile.TemporaryDirectory() as scratch:
        clip = write_clip(Path(scratch), 1.6)
        for name in parser.parse_args().trackers:
            starts = [start_up(name, *clip, cold=True)[0], *start_up(name, *clip, cold=False)]
            common.print_row([name, *per_interface(name, *clip), *starts])

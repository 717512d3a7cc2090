"""The commands as whole processes, each beside what a user would otherwise run."""

import argparse
import itertools
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import av
import cv2
import psutil

from sotkit.datasets import find_dataset
from sotkit.images import read_image

HERE = Path(__file__).parent
SOTKIT = [sys.executable, "-m", "sotkit"]
STOCK_RUNNER = """
import sys, tempfile, pathlib, accuracy
from sotkit.adapters.got10k import Got10kTracker
with tempfile.TemporaryDirectory() as scratch:
    experiment = accuracy.stock_experiment(pathlib.Path(sys.argv[1]), pathlib.Path(scratch))
    trackers = [Got10kTracker(name) for name in sys.argv[2:]]
    for tracker in trackers:
        experiment.run(tracker)
    experiment.report([tracker.name for tracker in trackers])
"""


def run(*command):
    """Seconds, and the peak of resident megabytes."""
    start, quiet = time.perf_counter(), subprocess.DEVNULL
    process, peak = psutil.Popen([*map(str, command)], stdout=quiet, stderr=quiet, cwd=HERE), 0
    while process.poll() is None:
        peak = max(peak, process.memory_info().rss)
        time.sleep(0.01)
    assert process.returncode == 0, command
    return time.perf_counter() - start, peak / 1e6


def write_1080p(sequence, file):
    """The first 500 frames enlarged, forth and back; returns the first box."""
    height, width = read_image(sequence.frames[0]).shape[:2]
    with av.open(str(file), "w") as container:
        stream = container.add_stream("libx264", 30, options={"preset": "veryfast"})
        codec = stream.codec_context
        codec.width, codec.height, codec.thread_type = 1920, 1080, "AUTO"
        for each in itertools.chain(sequence.frames[:500], sequence.frames[499::-1]):
            frame = cv2.resize(read_image(each), (1920, 1080))
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, "bgr24")))
        container.mux(stream.encode(None))
    zooms = [1920 / width, 1080 / height] * 2
    return ",".join(str(round(a * b)) for a, b in zip(sequence.labels[0], zooms, strict=True))


def repeat_video(source, target, times):
    with av.open(str(target), "w") as longer:
        stream, offset = None, 0
        for _ in range(times):
            with av.open(str(source)) as short:
                stream = stream or longer.add_stream_from_template(short.streams.video[0])
                for packet in filter(lambda packet: packet.size, short.demux(video=0)):
                    packet.pts, packet.dts = packet.pts + offset, packet.dts + offset
                    packet.stream = stream
                    longer.mux(packet)
                offset += short.streams.video[0].duration


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="OTB, whole or in part")
    parser.add_argument("--peers", default=HERE.parent / ".venv-peers/bin/python")
    given = parser.parse_args()
    data, loop = given.data.resolve(), [given.peers, "opencv_peers.py"]
    with tempfile.TemporaryDirectory() as scratch:
        video, longer = Path(scratch, "1000.mp4"), Path(scratch, "10000.mp4")
        box = write_1080p(
            next(s for s in find_dataset(data).sequences if len(s.frames) >= 500), video
        )
        repeat_video(video, longer, 10)
        track = [*SOTKIT, "track", "-b", box, "-o", Path(scratch, "boxes.csv")]
        more = [f"-b{30 * n},{15 * n},80,80" for n in range(49)]
        evaluate = [*SOTKIT, "eval", data, "kcf", "moth", "-j", 2, "-o", Path(scratch, "out")]
        print("| Process | Seconds | Peak MB |\n| --- | --- | --- |")
        for title, command in {
            "`sotkit list`": [*SOTKIT, "list"],
            "`sotkit --help`": [*SOTKIT, "--help"],
            "OpenCV, decoding 1,000 frames": [*loop, "none", box, video],
            "OpenCV's KCF, 1,000 frames": [*loop, "opencv-kcf", box, video],
            "`sotkit track` with kcf": [*track, "-t", "kcf", video],
            "`sotkit track` with moth": [*track, video],
            "The same, 10,000 frames": [*track, longer],
            "The same, 200 frames": [*track, video, "--stop", 200],
            "The same with 50 targets": [*track, *more, video, "--stop", 200],
            "The stock runner": [sys.executable, "-c", STOCK_RUNNER, data, "kcf", "moth"],
            "`sotkit eval --jobs 2`": evaluate,
        }.items():
            print("| {} | {:.2f} | {:.0f} |".format(title, *run(*command)), flush=True)


if __name__ == "__main__":
    main()

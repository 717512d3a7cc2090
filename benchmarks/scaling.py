"""Milliseconds per update by frame and target size (median / slowest), and how many times one
tracker's work two trackers do in two threads."""

import argparse
from concurrent.futures import ThreadPoolExecutor

import common
import cv2
import numpy as np

import sotkit
from sotkit.adapters.vot.demo import draw

FRAMES, BOXES = zip(*draw("glide"), strict=True)
SIZES = [  # A frame's size, and the zoom of the clip inside it.
    ((320, 240), 0.15),
    ((320, 240), 1),
    ((1920, 1080), 0.5),
    ((3840, 2160), 1),
    ((3840, 2160), 18),
]


def at_size(tracker, size, zoom):
    box = sotkit.Box(*(zoom * value for value in BOXES[0]))
    down = size[1] / 2 - box.centre[1]
    view = np.array([[zoom, 0, 0], [0, zoom, down]])
    frames = [cv2.warpAffine(frame, view, size) for frame in FRAMES[:31]]
    tracker.init(frames[0], box.moved(0, down))
    seconds = sorted(common.timed(tracker.update, frame) for frame in frames[1:])
    return f"{1000 * seconds[len(seconds) // 2]:.2f} / {1000 * seconds[-1]:.1f}"


def in_two_threads(name):
    def follow(tracker):
        tracker.init(FRAMES[0], BOXES[0])
        for frame in FRAMES + FRAMES[::-1]:
            tracker.update(frame)

    trackers = [sotkit.create(name) for _ in range(2)]
    with ThreadPoolExecutor(2) as threads:
        ways = [lambda: [*map(follow, trackers)], lambda: [*threads.map(follow, trackers)]]
        serial, parallel = (min(common.timed(way) for _ in range(3)) for way in ways)
    return f"{serial / parallel:.2f}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trackers", nargs="*", default=sotkit.names())
    header = [f"{w}x{h}, {BOXES[0].w * zoom:.0f} px" for (w, h), zoom in SIZES]
    common.print_table(["Tracker", *header, "Two threads"], [])
    for name in parser.parse_args().trackers:
        tracker = sotkit.create(name)
        common.print_row([name, *(at_size(tracker, *each) for each in SIZES), in_two_threads(name)])

"""Milliseconds per update by frame and target size (median / slowest), and how many times one
tracker's work two trackers do in two threads."""

import argparse
from concurrent.futures import ThreadPoolExecutor

import common
import cv2
import numpy as np
from PIL import Image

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


def with_the_target_gone(tracker):
    frames = [np.pad(frame, ((400, 380), (700, 820), (0, 0)), "symmetric") for frame in FRAMES[:3]]
    tracker.init(frames[0], BOXES[0].scaled(0.5).moved(700, 400))
    elsewhere = cv2.resize(next(draw("zoom"))[0][::-1], (1920, 1080))
    return f"{1000 * max(common.timed(tracker.update, elsewhere) for _ in range(20)):.1f}"


def other_forms(tracker):
    """The worst of grey, BGRA and PIL frames at 4K, in times of BGR."""
    frames = [np.pad(frame, ((900, 960), (1700, 1740), (0, 0)), "edge") for frame in FRAMES[:8]]

    def seconds(convert):
        forth = [*map(convert, frames)]
        # mfokcf scans for look-alikes on one frame in 30, so a run of 30 has its usual share.
        first, *rest = ((forth + forth[-2:0:-1]) * 3)[: 8 if tracker.plugin.gives_masks else 31]
        return min(
            tracker.init(first, BOXES[0].moved(1700, 900))
            and common.timed(lambda: [*map(tracker.update, rest)])
            for _ in range(1 if tracker.plugin.gives_masks else 7)
        )

    forms = [
        lambda f, code=code: cv2.cvtColor(f, code)
        for code in (cv2.COLOR_BGR2GRAY, cv2.COLOR_BGR2BGRA)
    ]
    forms.append(lambda frame: Image.fromarray(frame[..., ::-1]))
    return f"{max(map(seconds, forms)) / seconds(np.asarray):.2f}"


def in_two_threads(name):
    def follow(tracker):
        for frame in FRAMES[: 20 if tracker.plugin.gives_masks else None]:
            tracker.update(frame)

    def seconds(spread):
        for tracker in trackers:
            tracker.init(FRAMES[0], BOXES[0])
        return common.timed(lambda: [*spread(follow, trackers)])

    trackers = [sotkit.create(name) for _ in range(2)]
    with ThreadPoolExecutor(2) as threads:
        rounds = 2 if trackers[0].plugin.gives_masks else 15
        serial, parallel = np.min([[seconds(map), seconds(threads.map)] for _ in range(rounds)], 0)
    return f"{serial / parallel:.2f}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trackers", nargs="*", default=common.BUILT_IN)
    header = [f"{w}x{h}, {BOXES[0].w * zoom:.0f} px" for (w, h), zoom in SIZES]
    common.print_table(["Tracker", *header, "1080p, target gone", "Other forms", "Two threads"], [])
    for name in parser.parse_args().trackers:
        tracker = sotkit.create(name)
        row = [name, *(at_size(tracker, *each) for each in SIZES), with_the_target_gone(tracker)]
        common.print_row([*row, other_forms(tracker), in_two_threads(name)])

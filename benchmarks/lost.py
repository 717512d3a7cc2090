"""How often `lost` is true while the target is hidden, while it is gone, and while all is well.

For absence, 50 frames of each sequence are followed by 20 with the target painted out.
"""

import collections

import common
import cv2
import numpy as np


def painted_out(frame, box):
    mask = np.zeros(frame.shape[:2], np.uint8)
    cv2.rectangle(mask, [round(value) for value in box.scaled(1.3)], 1, cv2.FILLED)
    return cv2.inpaint(frame, mask, 2, cv2.INPAINT_TELEA)


def run(tracker, frames, box):
    tracker.init(frames[0], box)
    return [None, *map(tracker.update, frames[1:])]


def main():
    given = common.parser(__doc__, ["kcf", "mfokcf", "moth", "flow3s"]).parse_args()
    trackers = {text: common.create(text) for text in given.trackers}
    flags = collections.defaultdict(list)
    for name, frames, truths in common.decoded(given.data):
        absent = [*frames[:50], *map(painted_out, frames[50:70], truths[50:70])]
        for text, tracker in trackers.items():
            results = run(tracker, frames, truths[0])
            hidden = common.hidden_frames(name)
            flags[text, "hidden"] += [results[n].lost for n in hidden]
            flags[text, "tracked well"] += [
                result.lost
                for n, result in enumerate(results)
                if result and n not in hidden and result.box.overlap(truths[n]) > 0.5
            ]
            flags[text, "absent"] += [each.lost for each in run(tracker, absent, truths[0])[50:]]
    states = ("hidden", "absent", "tracked well")
    rows = [
        [text, *(f"{np.mean(flags[text, state]):.1%}" for state in states)] for text in trackers
    ]
    common.print_table(["Tracker", *states], rows)


if __name__ == "__main__":
    main()

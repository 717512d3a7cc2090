"""The MFOKCF paper's abrupt-motion experiment, on real sequences.

A case tracks 20 frames from a true box, and then the target jumps: either 10 frames are cut out,
or the whole picture shifts by 50 to 250 px. Cases count if the jump leaves KCF's window and the
target stays wholly in the frame. A recovery is an overlap above 0.5 with the truth within 3
frames. Frames in which the target is hidden are not told apart, and count against every tracker.
"""

import collections

import common
import cv2
import numpy as np

LEAD_IN, CUT, ALLOWED, SHIFTS_PER_SEQUENCE = 20, 10, 3, 8
KCF_REACH = 1.25  # Half its window, in target sizes.


def leaves_window(before, after):
    return (
        np.abs(np.subtract(after.centre, before.centre)) > KCF_REACH * np.array(before[2:])
    ).any()


def in_frame(box, frame):
    return (
        min(box.x, box.y) >= 0 and box.x + box.w <= frame.shape[1] and box.y + box.h <= len(frame)
    )


def cases(frames, truths, rng):
    """Kind, the frame before the jump, and the frames and true boxes after it."""
    candidates, last_cut = range(LEAD_IN, len(frames) - CUT - ALLOWED - 1), -CUT
    for last in candidates:
        after = slice(last + CUT + 1, last + CUT + 1 + ALLOWED)
        if last >= last_cut + CUT and leaves_window(truths[last], truths[after][0]):
            last_cut = last
            yield "cut", last, frames[after], truths[after]
    made = 0
    for last in rng.choice(candidates, 400):
        dx, dy = (rng.uniform(50, 250) * np.exp(2j * np.pi * rng.random(1))).view(float).round()
        after = slice(last + 1, last + 1 + ALLOWED)
        moved = [box.moved(dx, dy) for box in truths[after]]
        if leaves_window(truths[last], moved[0]) and all(in_frame(b, frames[0]) for b in moved):
            matrix, size = np.array([[1, 0, dx], [0, 1, dy]]), frames[0].shape[1::-1]
            shifted = [
                cv2.warpAffine(f, matrix, size, borderMode=cv2.BORDER_REPLICATE)
                for f in frames[after]
            ]
            yield "shift", last, shifted, moved
            if (made := made + 1) == SHIFTS_PER_SEQUENCE:
                return


def recovers(tracker, frames, truths, last, after, moved):
    tracker.init(frames[last - LEAD_IN], truths[last - LEAD_IN])
    for frame in frames[last - LEAD_IN + 1 : last + 1]:
        tracker.update(frame)
    boxes = (tracker.update(frame).box for frame in after)
    return any(box.overlap(truth) > 0.5 for box, truth in zip(boxes, moved, strict=True))


def main():
    default = [
        "kcf",
        "mfokcf:search=off",
        "mfokcf",
        "mfokcf:search=exhaustive",
        "mfokcf-paper",
        "moth",
    ]
    given = common.parser(__doc__, default).parse_args()
    trackers = {text: common.create(text) for text in given.trackers}
    outcomes, rng = collections.defaultdict(list), np.random.default_rng(0)
    for _, frames, truths in common.decoded(given.data):
        for kind, *case in cases(frames, truths, rng):
            for text, tracker in trackers.items():
                recovered = recovers(tracker, frames, truths, *case)
                outcomes[text, kind].append(recovered)
                outcomes[text, "all"].append(recovered)
    kinds = ("cut", "shift", "all")
    header = [f"{kind} ({len(outcomes[given.trackers[0], kind])} cases)" for kind in kinds]
    rows = [
        [text, *(f"{np.mean(outcomes[text, kind]):.0%}" for kind in kinds)] for text in trackers
    ]
    common.print_table(["Tracker", *header], rows)


if __name__ == "__main__":
    main()

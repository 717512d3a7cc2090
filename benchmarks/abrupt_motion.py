"""The MFOKCF paper's abrupt-motion experiment, on real sequences.

A case tracks 20 frames from a true box, and then the target jumps: 10 frames are cut out, or
the whole picture shifts, by two target widths or to any place, or so within the first 5 frames.
It counts if the tracker was on the target, the jump leaves KCF's window, and the target is in the
frame and not fully hidden. A recovery is an overlap above 0.5 within 3 frames.
"""

import collections

import common
import cv2
import numpy as np

LEAD_IN, CUT, ALLOWED, SHIFTS_OF_A_KIND = 20, 10, 3, 3
KINDS = ("cut", "sideways", "anywhere", "early")
KCF_REACH = 1.25  # Half its window, in target sizes.


def leaves_window(before, after):
    return (
        np.abs(np.subtract(after.centre, before.centre)) > KCF_REACH * np.array(before[2:])
    ).any()


def in_frame(box, frame):
    return (
        min(box.x, box.y) >= 0 and box.x + box.w <= frame.shape[1] and box.y + box.h <= len(frame)
    )


def cases(frames, truths, rng, hidden=range(0)):
    """Kind, the frame before the jump, and the frames and true boxes after it."""
    candidates, last_cut = range(LEAD_IN, len(frames) - CUT - ALLOWED - 1), -CUT
    for last in candidates:
        after = slice(last + CUT + 1, last + CUT + 1 + ALLOWED)
        visible = last + CUT + ALLOWED not in hidden
        if visible and last >= last_cut + CUT and leaves_window(truths[last], truths[after][0]):
            last_cut = last
            yield "cut", last, frames[after], truths[after]
    height, width = frames[0].shape[:2]
    for kind in KINDS[1:]:
        made = 0
        for last in rng.choice(range(1, 5) if kind == "early" else candidates, 200):
            box = truths[last]
            move = np.array([rng.choice((-2, 2)) * box.w, 0])
            if kind != "sideways":
                move = rng.random(2) * (width, height) - box.centre
            after = slice(last + 1, last + 1 + ALLOWED)
            moved = [each.moved(*move.round()) for each in truths[after]]
            visible = last + ALLOWED not in hidden and all(in_frame(b, frames[0]) for b in moved)
            if visible and leaves_window(box, moved[0]):
                matrix = np.c_[np.eye(2), move.round()]
                shifted = [
                    cv2.warpAffine(f, matrix, (width, height), borderMode=cv2.BORDER_REPLICATE)
                    for f in frames[after]
                ]
                yield kind, last, shifted, moved
                if (made := made + 1) == SHIFTS_OF_A_KIND:
                    break


def recovers(tracker, frames, truths, last, after, moved):
    """None if the tracker was not on the target to begin with."""
    first = max(last - LEAD_IN, 0)
    tracker.init(frames[first], truths[first])
    *_, before = map(tracker.update, frames[first + 1 : last + 1])
    if before.box.overlap(truths[last]) <= 0.5:
        return None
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
    for name, frames, truths in common.decoded(given.data):
        shown = [*truths, None].index(None)
        if shown < 2 * LEAD_IN:
            continue
        frames, truths = frames[:shown], truths[:shown]
        for kind, *case in cases(frames, truths, rng, common.hidden_frames(name)):
            for text, tracker in trackers.items():
                if (recovered := recovers(tracker, frames, truths, *case)) is not None:
                    outcomes[text, kind].append(recovered)
                    outcomes[text, "all"].append(recovered)
    kinds = (*KINDS, "all")
    shares = {key: f"{np.mean(each):.0%} of {len(each)}" for key, each in outcomes.items()}
    rows = [[text, *(shares.get((text, kind), "") for kind in kinds)] for text in trackers]
    common.print_table(["Tracker", *kinds], rows)


if __name__ == "__main__":
    main()

"""Exits, cuts, occlusions and look-alikes, made of real frames.

Each scenario tracks a while, has the event, and then shows the target again. It yields frames with
their true boxes, or None where the target is absent and False where that is a matter of opinion.
"""

import collections

import cv2
import numpy as np

from sotkit import Box

LEAD_IN, EVENT, AFTER = 20, 30, 10
LENGTH = LEAD_IN + EVENT + AFTER


def _phase(number):
    """From 0 to 1 as the event begins, and back as it ends."""
    return float(np.clip(min(number - LEAD_IN + 1, LEAD_IN + EVENT - number) / 6, 0, 1))


def _label(box, shown):
    return box if shown > 0.7 else None if shown < 0.1 else False


def _pasted(frame, patch, box):
    x, y, w, h = map(round, box)
    frame, move = frame.copy(), np.array([[1.0, 0, x], [0, 1, y]])
    patch = cv2.resize(patch, (max(w, 1), max(h, 1)))
    return cv2.warpAffine(patch, move, frame.shape[1::-1], frame, 0, cv2.BORDER_TRANSPARENT)


def exit(frames, boxes, other):
    """The camera pans until the target has left by the nearest side."""
    height, width = frames[0].shape[:2]
    leftward = boxes[LEAD_IN].centre[0] < width / 2
    for number, (frame, box) in enumerate(zip(frames, boxes, strict=True)):
        dx = round(
            _phase(number) * (-box.x - 1.2 * box.w if leftward else width - box.x + box.w / 5)
        )
        move = np.array([[1.0, 0, dx], [0, 1, 0]])
        moved = cv2.warpAffine(frame, move, (width, height), borderMode=cv2.BORDER_REPLICATE)
        yield moved, _label(box.moved(dx, 0), box.share_in(Box(-dx, -height, width, 3 * height)))


def cut(frames, boxes, other):
    for number, (frame, box) in enumerate(zip(frames, boxes, strict=True)):
        if _phase(number):
            frame, box = cv2.resize(other[number], frame.shape[1::-1]), None
        yield frame, box


def occlusion(frames, boxes, other):
    """A piece of other footage slides over the target."""
    for number, (frame, box) in enumerate(zip(frames, boxes, strict=True)):
        cover = box.scaled(1.5).moved(1.5 * box.w * (1 - _phase(number)), 0)
        if _phase(number):
            piece = other[number][len(other[0]) // 4 :, other[0].shape[1] // 3 :][:120, :120]
            frame = _pasted(frame, piece, cover)
        yield frame, _label(box, 1 - box.share_in(cover))


def painted_out(frames, boxes, other):
    """The target vanishes, and its surroundings stay."""
    for number, (frame, box) in enumerate(zip(frames, boxes, strict=True)):
        if _phase(number):
            small = cv2.resize(frame, None, fx=(zoom := min(12 / min(box[2:]), 1)), fy=zoom)
            hole = [round(zoom * value) for value in box.scaled(1.3)]
            mask = cv2.rectangle(np.zeros(small.shape[:2], np.uint8), hole, 1, cv2.FILLED)
            filled = cv2.inpaint(small, mask, 2, cv2.INPAINT_TELEA)
            size = frame.shape[1::-1]
            frame = cv2.copyTo(cv2.resize(filled, size), cv2.resize(mask, size), frame.copy())
            box = None
        yield frame, box


def look_alike(frames, boxes, other):
    """The target's mirror image of a moment ago passes behind it."""
    first = boxes[LEAD_IN - 10]
    twin = cv2.getRectSubPix(frames[LEAD_IN - 10], [round(n) for n in first[2:]], first.centre)
    for number, (frame, box) in enumerate(zip(frames, boxes, strict=True)):
        if _phase(number):
            own = cv2.getRectSubPix(frame, [round(n) for n in box[2:]], box.centre)
            place = box.moved(box.w * (5 * (number - LEAD_IN) / EVENT - 2.5), 0.3 * box.h)
            frame = _pasted(_pasted(frame, cv2.flip(twin, 1), place), own, box)
        yield frame, box


SCENARIOS = (exit, cut, occlusion, painted_out, look_alike)


def scenarios(sequences, each=True):
    """Names and frames, on the start of each sequence that shows its target throughout: `each`
    scenario, or else one of them in turn."""
    others = collections.deque(maxlen=5)  # Neighbours may be parts of one video.
    usable = (s for s in sequences if len(s[1]) >= LENGTH and all(s[2][:LENGTH]))
    for number, (_, frames, boxes) in enumerate(usable):
        chosen = SCENARIOS if each else [SCENARIOS[number % len(SCENARIOS)]]
        for scenario in chosen if others else ():
            yield scenario.__name__, list(scenario(frames[:LENGTH], boxes[:LENGTH], others[0]))
        others.append(frames[:LENGTH])

"""The mask trackers beside stock SAM 2.1 in transformers, at 1,024 px, on one thread.

Box AO is over the frames that show the target, and mask IoU over the sequences with masks.
"""

import time

import common
import numpy as np
import psutil

from sotkit import Mask
from sotkit.datasets import find_dataset
from sotkit.images import read_image
from sotkit.regions import to_box

STOCK_FRAMES = 9  # Its memory is full after seven.


def stock_seconds(sequence):
    """Its last two frames' mean, without its pre- and post-processing."""
    import cv2
    import torch
    from transformers import Sam2VideoInferenceSession, Sam2VideoModel

    from sotkit.trackers.sam2.model import WEIGHTS

    with WEIGHTS.fetched(keep=True) as file:
        model = Sam2VideoModel.from_pretrained(file.parent).eval()
    frames = [cv2.resize(read_image(each), (1024, 1024)) for each in sequence.frames[:STOCK_FRAMES]]
    video = torch.tensor(np.array(frames) / 64 - 2, dtype=torch.float32).permute(0, 3, 1, 2)
    session = Sam2VideoInferenceSession(video, 1024, 1024, dtype=torch.float32)
    mask = torch.zeros(1, 1, 1024, 1024)
    mask[..., 400:600, 400:600] = 1
    session.add_mask_inputs(session.obj_id_to_idx(1), 0, mask)
    session.obj_with_new_inputs = [1]
    return np.mean([common.timed(model, session, n) for n in range(STOCK_FRAMES)][-2:])


def measure(tracker, sequences):
    boxes, masks, absent, seconds, megabytes = [], [], [], [], []
    for sequence in sequences:
        first, *truths = sequence.labels
        tracker.init(read_image(sequence.frames[0]), first)
        seen = []
        for file, truth, visible in zip(
            sequence.frames[1:], truths, sequence.labels.visible[1:], strict=True
        ):
            frame, start = read_image(file), time.perf_counter()
            result = tracker.update(frame)
            seconds.append(time.perf_counter() - start)
            if not visible:
                absent.append(result.lost)
            elif isinstance(truth, Mask):
                seen.append((result.box.overlap(truth.box), result.mask.overlap(truth)))
            else:
                seen.append((result.box.overlap(to_box(truth)), np.nan))
        box, mask = np.mean(seen, axis=0)
        boxes.append(box)
        masks += [mask] * isinstance(first, Mask)
        megabytes.append(psutil.Process().memory_info().rss / 1e6)
    figures = f"{np.mean(boxes):.3f}", f"{np.mean(masks):.3f}", f"{np.mean(absent):.0%}"
    return [*figures, f"{megabytes[0]:.0f} to {max(megabytes):.0f}", 1000 * np.mean(seconds)]


if __name__ == "__main__":
    given = common.parser(__doc__, ["sam2-window", "moth-mask"]).parse_args()
    sequences = find_dataset(given.data).sequences
    rows = {text: measure(common.create(text), sequences) for text in given.trackers}
    stock = 1000 * stock_seconds(sequences[0])
    header = ["Tracker", "Box AO", "Mask IoU", "Lost when absent", "MB", "ms", "Times faster"]
    rows = [[text, *row, f"{ms:.1f}", f"{stock / ms:.0f}"] for text, (*row, ms) in rows.items()]
    common.print_table(header, [*rows, ["Stock SAM 2.1", "", "", "", "", f"{stock:.0f}", ""]])

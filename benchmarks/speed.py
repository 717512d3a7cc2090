"""Time per update beside each tracker's peer: one run, one thread, frames already decoded.

A figure is the geometric mean over sequences of the mean time per update.
"""

import collections
import functools
import json
import subprocess
import time
from pathlib import Path

import common  # isort: skip
import baselines

import sotkit
from sotkit.datasets import find_dataset
from sotkit.trackers.regression.architecture import NETWORKS

HERE = Path(__file__).parent
# What costs the same on every frame is timed on fewer: (prefix of its name, updates).
FEWER_UPDATES = (("plain-vgg", 1), ("plain-", 4), ("opencv-csrt", 60), ("mfokcf-vgg", 30))


def peer_of(text):
    name = text.partition(":")[0]
    if name in NETWORKS:
        return f"plain-{name}"
    return {"kcf": "opencv-kcf", "mfokcf-vgg": "plain-vgg"}.get(name, "opencv-csrt")


@functools.cache
def contender(text):
    if text == "plain-vgg":
        return baselines.plain_vgg()
    return baselines.plain_network(text[6:]) if text.startswith("plain-") else common.create(text)


def seconds_per_update(text, frames, box):
    timed = contender(text)
    if isinstance(timed, sotkit.Tracker):
        timed.init(frames[0], box)
        update = timed.update
    else:
        update = functools.partial(timed, frames[0], box=box)
    start = time.perf_counter()
    for frame in frames[1:]:
        update(frame)
    return (time.perf_counter() - start) / (len(frames) - 1)


def main():
    parser = common.parser(__doc__, common.BUILT_IN)
    parser.add_argument("--peers", default=HERE.parent / ".venv-peers/bin/python")
    parser.add_argument("--frames", type=int, help="use only this many of each sequence")
    given = parser.parse_args()
    everyone = dict.fromkeys([*given.trackers, *map(peer_of, given.trackers), "opencv-csrt"])
    times = collections.defaultdict(list)
    command = [given.peers, HERE / "opencv_peers.py"]
    sequences = find_dataset(given.data).sequences
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as cv:
        # Everyone takes each sequence in turn, so that a slow spell of the machine hits all alike.
        for sequence, (_, frames, boxes) in zip(
            sequences, common.decoded(given.data, given.frames), strict=True
        ):
            for text in everyone:
                end = next((n + 1 for start, n in FEWER_UPDATES if text.startswith(start)), None)
                if text.startswith("opencv-"):
                    files = [str(file) for file in sequence.frames[: len(frames)][:end]]
                    print(json.dumps([text, boxes[0], files]), file=cv.stdin, flush=True)
                    times[text].append(float(cv.stdout.readline()))
                else:
                    times[text].append(seconds_per_update(text, frames[:end], boxes[0]))
    ms = {text: 1000 * common.geometric_mean(each) for text, each in times.items()}
    rows = [
        [
            text,
            f"{ms[text]:.2f}",
            peer_of(text),
            f"{ms[peer_of(text)]:.2f}",
            f"{ms[peer_of(text)] / ms[text]:.1f}",
            f"{ms['opencv-csrt'] / ms[text]:.1f}",
        ]
        for text in given.trackers
    ]
    common.print_table(["Tracker", "ms", "Peer", "Peer's ms", "Times the peer", "Times CSRT"], rows)


if __name__ == "__main__":
    main()

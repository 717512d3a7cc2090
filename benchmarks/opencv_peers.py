"""OpenCV's trackers. It runs in the peers' own environment, which has the contrib wheel.

opencv_peers.py NAME X,Y,W,H VIDEO    the plain read-and-update loop; NAME "none" only decodes
opencv_peers.py                       for each JSON request on standard input, seconds per update
"""

import json
import sys
import time

import cv2

PEERS = {"opencv-kcf": cv2.TrackerKCF.create, "opencv-csrt": cv2.TrackerCSRT.create}


def seconds_per_update(name, box, files):
    frames = [cv2.imread(file) for file in files]
    tracker = PEERS[name]()
    tracker.init(frames[0], [round(value) for value in box])
    start = time.perf_counter()
    for frame in frames[1:]:
        tracker.update(frame)
    return (time.perf_counter() - start) / (len(frames) - 1)


def plain_loop(name, box, video):
    capture = cv2.VideoCapture(video)
    tracker = PEERS[name]() if name != "none" else None
    _, frame = capture.read()
    if tracker:
        tracker.init(frame, [int(value) for value in box.split(",")])
    while (frame := capture.read()[1]) is not None:
        if tracker:
            print(tracker.update(frame))


if __name__ == "__main__":
    if len(sys.argv) > 1:
        plain_loop(*sys.argv[1:])
    else:
        for line in sys.stdin:
            print(seconds_per_update(*json.loads(line)), flush=True)

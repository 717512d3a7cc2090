"""Check that an installation tracks in a video file and writes one."""

import subprocess
import sys
from pathlib import Path

import cv2

from sotkit import Box
from sotkit.adapters.vot.demo import draw

frames, boxes = zip(*draw("glide"), strict=True)
for number, frame in enumerate(frames[:20]):
    Path("frames").mkdir(exist_ok=True)
    cv2.imwrite(f"frames/{number}.png", frame)


def track(source, video):
    command = [sys.executable, "-m", "sotkit", "track", source, "-t", "flow2s", "--video", video]
    command += ["--box", ",".join(map(str, boxes[0]))]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return Box(*map(float, done.stdout.splitlines()[-1].split(",")[3:7]))


track("frames", "first.mp4")
# Cameras write tags that are not UTF-8.
Path("first.mp4").write_bytes(Path("first.mp4").read_bytes().replace(b"Lavf", b"L\xe9\xffv"))
assert track("first.mp4", "second.mp4").overlap(boxes[19]) > 0.5
assert cv2.VideoCapture("second.mp4").get(cv2.CAP_PROP_FRAME_COUNT) == 20
print("The installed package tracked in a video.")

"""Helpers that tests share."""

import functools
import subprocess
import sys
from pathlib import Path

import av
import cv2

from sotkit import Box
from sotkit.adapters.vot.demo import draw

ROOT = Path(__file__).parent.parent


@functools.cache
def clip(scene="glide", length=None):
    """Frames and true boxes of a demo scene."""
    frames, boxes = zip(*draw(scene), strict=True)
    return frames[:length], boxes[:length]


def follow(tracker, frames, box):
    tracker.init(frames[0], box)
    return [tracker.update(frame) for frame in frames[1:]]


def python(*arguments, check=True, **options):
    command = [sys.executable, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=600, **options)
    assert not check or done.returncode == 0, done.stdout + done.stderr
    return done


def cli(*arguments, **options):
    return python("-m", "sotkit", *arguments, **options)


def refused(*arguments, **options):
    """What a failing command says, which is never a traceback."""
    done = cli(*arguments, check=False, **options)
    assert done.returncode != 0
    assert "Traceback" not in done.stderr, done.stderr
    return done.stderr


def vot(*arguments, **options):
    done = python(ROOT / "ci/offline_vot.py", *arguments, **options)
    return done.stdout + done.stderr


def write_frames(folder, frames, pattern="{:08d}.jpg"):
    folder.mkdir(parents=True, exist_ok=True)
    files = [folder / pattern.format(number) for number in range(1, len(frames) + 1)]
    for file, frame in zip(files, frames, strict=True):
        file.write_bytes(cv2.imencode(file.suffix.lower(), frame)[1].tobytes())
    return files


def box_rows(boxes):
    return "".join(",".join(f"{value:g}" for value in box) + "\n" for box in boxes)


def write_otb(root, name, scene="glide", length=12):
    frames, boxes = clip(scene, length)
    write_frames(root / name / "img", frames, "{:04d}.jpg")
    (root / name / "groundtruth_rect.txt").write_text(box_rows(boxes))
    return root / name


def write_flat(root, name, scene="glide", length=12):
    """VOT's old layout, which is also the base of GOT-10k's."""
    frames, boxes = clip(scene, length)
    write_frames(root / name, frames)
    (root / name / "groundtruth.txt").write_text(box_rows(boxes))
    with (root / "list.txt").open("a") as listing:
        listing.write(f"{name}\n")
    return root / name


def write_got10k(root, name, scene="glide", length=12):
    folder = write_flat(root / "val", name, scene, length)
    (folder / "meta_info.ini").write_text("[METAINFO]\nresolution: (400, 300)\n")
    for label, value in (("cover", 8), ("absence", 0), ("cut_by_image", 0)):
        (folder / f"{label}.label").write_text(f"{value}\n" * length)
    return folder


def write_vid(root, split, name, length=12):
    frames, boxes = clip("glide", length)
    files = write_frames(root / "Data/VID" / split / name, frames, "{:06d}.JPEG")
    folder = root / "Annotations/VID" / split / name
    folder.mkdir(parents=True)
    for file, (x, y, w, h) in zip(files, boxes, strict=True):
        edges = f"<xmin>{x}</xmin><ymin>{y}</ymin><xmax>{x + w}</xmax><ymax>{y + h}</ymax>"
        target = f"<object><trackid>0</trackid><bndbox>{edges}</bndbox></object>"
        (folder / f"{file.stem}.xml").write_text(f"<annotation>{target}</annotation>")
    return folder


def write_video(path, frames, rotation=0, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path.absolute()), "w", options=options) as container:
        stream = container.add_stream("libx264", 25, options={"crf": "16", "preset": "veryfast"})
        stream.codec_context.height, stream.codec_context.width = frames[0].shape[:2]
        if rotation:
            stream.set_display_rotation(rotation)
        for frame in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, "bgr24")))
        container.mux(stream.encode(None))
    return path


def write_rolling_ball(path, length):
    """A video whose one moving thing has an outline that leaves SAM no doubt, and its boxes."""
    ground = cv2.GaussianBlur(clip("glide", 1)[0][0], (0, 0), 12) // 2
    boxes = [Box(120 + 2 * n, 120, 51, 51) for n in range(length)]
    balls = (cv2.circle(ground.copy(), (b.x + 25, 145), 25, (40, 220, 255), -1) for b in boxes)
    write_video(path, list(balls))
    return boxes

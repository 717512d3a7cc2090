"""Jobs at the size of real benchmarks and long recordings, on generated data."""

import sys
import tempfile
from pathlib import Path

import av
import commands
import common
import cv2
import interfaces
from trax.image import FileImage
from trax.region import Rectangle

from sotkit.adapters.vot.demo import draw
from sotkit.datasets import find_dataset

FRAMES, BOXES = zip(*draw("glide"), strict=True)


def five_objects(folder):
    """Seconds for one connection with five objects, and for five with one each."""
    files = [folder / f"{n}.jpg" for n in range(len(FRAMES))]
    for file, frame in zip(files, FRAMES, strict=True):
        cv2.imwrite(str(file), cv2.resize(frame, (1920, 1080)))
    first, *rest = ({"color": FileImage.create(str(file))} for file in files)

    def run(places):
        with interfaces.connected("kcf") as (client, _):
            client.initialize(first, [(Rectangle.create(x, 450, 90, 90), {}) for x in places], {})
            return common.timed(lambda: [client.frame(image, {}, []) for image in rest])

    places = range(200, 1700, 300)
    return run(places), sum(run([x]) for x in places)


def opening(folder):
    """Seconds to open 1,400 sequences of 2,500 frames in LaSOT's layout."""
    (images := folder / "img").mkdir()
    cv2.imwrite(str(first := images / "00000001.jpg"), FRAMES[0])
    for number in range(2, 2501):
        (images / f"{number:08d}.jpg").hardlink_to(first)
    for number in range(1400):
        (sequence := folder / f"lasot/class{number // 20}/sequence-{number}").mkdir(parents=True)
        (sequence / "img").symlink_to(images)
        (sequence / "groundtruth.txt").write_text("44,120,52,60\n" * 2500)
        for name in ("full_occlusion.txt", "out_of_view.txt"):
            (sequence / name).write_text(",".join("0" * 2500))
    return common.timed(find_dataset, folder / "lasot")


def long_recording(folder):
    """Seconds and megabytes for 10,000 and 100,000 small frames, with every output on."""
    with av.open(str(short := folder / "short.mp4"), "w") as container:
        stream = container.add_stream("libx264", 30)
        stream.codec_context.width, stream.codec_context.height = 100, 76
        for frame in FRAMES + FRAMES[::-1]:
            picture = av.VideoFrame.from_ndarray(cv2.resize(frame, (100, 76)), "bgr24")
            container.mux(stream.encode(picture))
        container.mux(stream.encode(None))
    outputs = [f"--export={n}={folder}/{n}" for n in ("mot", "coco", "cvat", "yolo", "masks")]
    outputs += [f"-o{folder}/a.csv", f"--video={folder}/a.mp4", f"--plot={folder}/a.png"]
    for times in (50, 500):
        commands.repeat_video(short, long := folder / "long.mp4", times)
        track = [sys.executable, "-m", "sotkit", "track", long, "-t", "kcf", "-b", "11,30,13,15"]
        yield 200 * times, *commands.run(*track, *outputs)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        print(
            "Five objects: {:.2f} s together, {:.2f} s apart".format(*five_objects(Path(scratch)))
        )
        print(f"Opening 1,400 sequences: {opening(Path(scratch)):.1f} s")
        for figures in long_recording(Path(scratch)):
            print("{:,} frames with every output: {:.0f} s, {:.0f} MB".format(*figures), flush=True)

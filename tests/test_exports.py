"""Exports, read back by code that is not ours."""

import shutil
import subprocess
import sys
import time
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
import yaml
from PIL import Image
from pycocotools.coco import COCO
from support import box_rows, cli, refused, write_frames, write_otb

from sotkit import Box, Mask
from sotkit.adapters.vot.demo import draw_pair

FRAMES, FIRST, SECOND = zip(*list(draw_pair())[:24], strict=True)
NAME = "<a> & 'b'"
SHOWN = [n for n, mask in enumerate(SECOND) if mask]


@pytest.fixture(scope="module", params=["moth", "sam2-window"])
def exported(request, tmp_path_factory):
    """The folder, and whether it has masks."""
    if masks := request.param != "moth":
        request.getfixturevalue("sam")
    folder = tmp_path_factory.mktemp("exports")
    write_frames(folder / "frames", FRAMES, "{:03d}.png")
    options = [f"--export={kind}={kind}.out" for kind in ("mot", "coco", "cvat", "yolo", "masks")]
    options += ["-b", box_rows([FIRST[0].box]), "-b", f"{NAME}:{box_rows([SECOND[0].box])}"]
    cli(
        "track", "frames", "-t", request.param, *options, "-o", "a.csv", "-o", "a.jsonl", cwd=folder
    )
    return folder, masks


def test_mot_counts_from_one_and_leaves_lost_frames_out(exported):
    rows = np.loadtxt(exported[0] / "mot.out", delimiter=",")
    second = rows[rows[:, 1] == 2]
    assert (second[:, 0] - 1).tolist() == SHOWN and rows.shape[1] == 10
    assert tuple(second[0, 2:6]) == SECOND[0].box.moved(1, 1)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_coco(exported):
    coco = COCO(exported[0] / "coco.out")
    found = coco.loadAnns(coco.getAnnIds(catIds=coco.getCatIds(catNms=[NAME])))
    assert [coco.imgs[each["image_id"]]["file_name"] for each in found] == [
        f"{n + 1:03d}.png" for n in SHOWN
    ]
    assert Box(*found[-1]["bbox"]).overlap(SECOND[-1].box) > 0.8
    assert not exported[1] or Mask(coco.annToMask(found[-1])).overlap(SECOND[-1]) > 0.85


def test_cvat_marks_where_a_target_leaves(exported):
    tracks = ElementTree.parse(exported[0] / "cvat.out").findall("track")
    boxes = [box for track in tracks if track.get("label") == NAME for box in track.iter("box")]
    assert [int(box.get("frame")) for box in boxes if box.get("outside") == "0"] == SHOWN
    assert [box.get("frame") for box in boxes if box.get("outside") == "1"] == ["16"]
    if exported[1]:
        mask = tracks[-1].find("mask")
        runs = [*map(int, mask.get("rle").split(","))]
        pixels = np.repeat(np.arange(len(runs)) % 2, runs).reshape(int(mask.get("height")), -1)
        assert Mask(pixels, int(mask.get("left")), int(mask.get("top"))).overlap(SECOND[-1]) > 0.85


def test_yolo(exported):
    folder = exported[0] / "yolo.out"
    assert yaml.safe_load((folder / "data.yaml").read_text())["names"] == {0: "1", 1: NAME}
    assert len((folder / "labels/train/frame_000018.txt").read_text().splitlines()) == 1
    label, *values = (folder / "labels/train/frame_000023.txt").read_text().splitlines()[1].split()
    points = np.array(values, float).reshape(-1, 2) * (400, 300)
    box = Box(*points.min(0), *np.ptp(points, 0)) if exported[1] else Box.around(*points.ravel())
    assert label == "1" and box.overlap(SECOND[-1].box) > 0.8
    assert Image.open(folder / "images/train/frame_000023.jpg").size == (400, 300)


def test_davis_masks(exported):
    away, last = (Image.open(exported[0] / f"masks.out/{n:03d}.png") for n in (19, 24))
    assert np.unique(away).tolist() == [0, 1] and last.getpalette()[3:9] == [128, 0, 0, 0, 128, 0]
    assert Mask(np.asarray(last) == 2).overlap(SECOND[-1]) > (0.85 if exported[1] else 0.65)


def test_outputs_spare_labels_and_leave_no_old_files():
    folder = write_otb(Path("data"), "a")
    labels = shutil.copy(folder / "groundtruth_rect.txt", "copy.txt")
    track = ["track", folder / "img", "-t", "kcf", "-b", "1,1,30,30"]
    for file in (folder / "groundtruth_rect.txt", labels):
        assert "not an earlier output" in refused(*track, "-o", file)
    Path(".b.mp4.0123abcd.part").write_text("a killed run's")
    cli(*track, "-b", "9,9,30,30", "-b", "20,20,30,30", "-o", "b.txt")
    cli(*track, "-b", "9,9,30,30", "-o", "b.txt", "--video", "b.mp4")
    assert sorted(each.name for each in Path().glob("*b.*")) == ["b.1.txt", "b.2.txt", "b.mp4"]


def test_two_runs_cannot_mix_into_one_file():
    (first,) = write_frames(Path("frames"), FRAMES[:1])
    for number in range(2, 20_000):
        first.with_stem(str(number)).hardlink_to(first)
    track = ["track", "frames", "-t", "kcf", "-b", "1,1,30,30", "-o", "b.csv"]
    with subprocess.Popen([sys.executable, "-m", "sotkit", *track], stderr=-3) as other:
        while other.poll() is None and not Path("b.csv").exists():
            time.sleep(0.02)
        said = refused(*track)
        other.kill()
    assert "being written already" in said

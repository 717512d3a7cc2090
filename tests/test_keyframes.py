"""Named targets that start, are corrected and end."""

import csv
from pathlib import Path

import cv2
import numpy as np
import pytest
from support import cli, clip, refused, write_frames, write_video

from sotkit import Box, SotkitError
from sotkit.adapters import opencv
from sotkit.adapters.video import Keyframe, read_keyframes, track
from sotkit.adapters.vot.demo import draw_pair

FRAMES, BOXES = clip("jump", 70)
CLEAN = [Keyframe("ant 1", (1.5, 2, 30, 40), 3), Keyframe("ant 1", None, 9)]


def text(box):
    return ",".join(f"{value:g}" for value in box)


@pytest.fixture
def video():
    return write_video(Path("clip.mp4"), FRAMES)


def test_start_correct_and_end_then_redraw(video):
    keyframes = [f"=fish@0.4s:{text(BOXES[10])}", f"=fish@55:{text(BOXES[55])}", "=fish@65:end"]
    options = [word for each in ("300,20,40,40", *keyframes) for word in ("-b", each)]
    said = cli(
        "track", video, "-s", "search=off", *options, "-o", "b.csv", "--plot", "p.png"
    ).stderr
    rows = [
        row
        for row in csv.DictReader(Path("b.csv").read_text().splitlines())
        if row["name"] == "'=fish"
    ]
    assert [int(row["frame"]) for row in rows] == list(range(10, 65)) and rows[0]["target"] == "2"
    assert Box(*(float(rows[-1][key]) for key in "xywh")).overlap(BOXES[64]) > 0.7
    assert "=fish was lost in 5 of 55 frames: 50 to 54" in said and cv2.imread("p.png").any()
    Path("b.csv").write_text("frame;name;x;y;w;h\n5;a;200;200;50;50\n6;a;20;200;50;50\n")
    cli("render", video, "b.csv", "-o", "again.mp4")
    first, second = (step.frame.astype(int) for step in track("again.mp4"))
    assert (
        np.abs(first[225, 200] - (80, 220, 60)).max() < 60 < np.abs(first - second)[225, 200].max()
    )


@pytest.mark.parametrize("source", ["video", "arrays"])
def test_both_ways(video, source):
    source = video if source == "video" else FRAMES
    steps = list(track(source, Keyframe("a", BOXES[40], 40), both_ways=True, start=3, stop=48))
    assert [step.number for step in steps] == list(range(3, 48))
    assert min(step.by_name["a"].box.overlap(BOXES[step.number]) for step in steps) > 0.7


def test_a_detector_adds_corrects_and_removes_while_it_runs():
    seen = {}
    for step in (steps := track(iter(FRAMES), search="off")):
        seen[step.number] = step.by_name
        if step.number == 45:
            steps.add("a", BOXES[45])
        elif step.number > 45 and step.results and step.results[0].lost:
            steps.correct("a", BOXES[step.number])
        elif step.number == 60:
            steps.remove("a")
    assert [number for number in seen if seen[number]] == list(range(46, 61))
    assert seen[60]["a"].box.overlap(BOXES[60]) > 0.7


def test_rows_and_pictures_for_notebooks():
    steps = track(FRAMES[:3], f"a:{text(BOXES[0])}", tracker="kcf")
    assert next(steps)._repr_png_().startswith(b"\x89PNG")
    assert [(row["frame"], row["name"]) for row in steps.rows()] == [(1, "a"), (2, "a")]


@pytest.mark.parametrize(
    "table",
    [
        "name,frame,x,y,w,h\nant 1,3,1.5,2,30,40\nant 1,9,end",
        "\ufeffTake 4\r\nFrame;Name;X;Y;Width;Height\r\n3;ant 1;1,5;2;30;40\r\n\r\n9;ant 1;;;;\r\n",
        'label\tframe\tx1\ty1\tx2\ty2\n"ant 1"\t3.0\t1.5\t2\t31.5\t42\nant 1\t9\tend',
    ],
)
def test_tables_as_people_save_them(table):
    Path("keys.csv").write_text(table)
    assert read_keyframes(Path("keys.csv")) == CLEAN


@pytest.mark.parametrize(("name", "cause"), [("Ant.", "in one way"), ("Total", "Delete it")])
def test_a_row_that_may_not_be_a_new_target_is_refused(name, cause):
    Path("keys.csv").write_text(f"name,frame,x,y,w,h\nant,1,1,1,9,9\n{name},2,1,1,9,9")
    with pytest.raises(SotkitError, match=cause):
        read_keyframes(Path("keys.csv"))


def test_a_first_mask_from_an_image():
    frames, masks, _ = zip(*list(draw_pair())[:3], strict=True)
    write_frames(Path("frames"), frames)
    cv2.imwrite("first.png", 255 * masks[0].to_array(300, 400).astype(np.uint8))
    said = cli("track", "frames", "--keyframes", "first.png").stdout
    assert Box(*map(float, said.splitlines()[1].split(",")[3:7])) == masks[0].box


@pytest.mark.parametrize(
    ("keyframes", "cause"),
    [
        (["a@3:1,1,9,9", "a@3:2,2,9,9"], "two keyframes"),
        (["a@3:end"], "not being tracked"),
        (["a@x:1,1,9,9"], "NAME@FRAME"),
        (["a@99:1,1,9,9"], "before a's keyframe 99"),
    ],
)
def test_mistakes(keyframes, cause):
    with pytest.raises(SotkitError, match=cause):
        list(track(FRAMES, *keyframes, tracker="kcf"))


def test_a_frame_under_a_grid_and_no_dropped_option(video):
    cli("frame", video, "2s", "-o", "grid.png")
    grid = cv2.imread("grid.png").astype(int)
    errors = [np.abs(grid - FRAMES[number]).mean() for number in (49, 50)]
    assert errors[1] < errors[0] and grid[110:140, 100].mean() > grid[110:140, 104].mean() + 30
    assert "more than once" in refused("track", video, "-b", "1,1,9,9", "--start", 1, "--start", 2)


def test_opencvs_habit():
    tracker = opencv.create("moth")
    tracker.init(FRAMES[0], tuple(map(int, BOXES[0])))
    ok, box = tracker.update(FRAMES[1])
    assert ok is True and {type(n) for n in box} == {int} and Box(*box).overlap(BOXES[1]) > 0.8
    assert tracker.update(0 * FRAMES[1])[0] is False

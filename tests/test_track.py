"""`sotkit track` and its Python form."""

import csv
import json
import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import av
import numpy as np
import pytest
from support import cli, clip, follow, refused, write_frames, write_video

import sotkit
from sotkit import Box, SotkitError
from sotkit.adapters.video import track

FRAMES, BOXES = clip("glide", 40)
KCF = ["-t", "kcf", "--box", ",".join(map(str, BOXES[0]))]


@pytest.fixture
def video():
    return write_video(Path("clip: é.mp4"), FRAMES, movflags="+faststart")


def rows(file):
    return list(csv.DictReader(Path(file).read_text().splitlines()))


def box_of(row):
    return Box(*(float(row[key]) for key in "xywh"))


def start(*arguments, **options):
    command = [sys.executable, "-m", "sotkit", "track", *map(str, arguments)]
    return subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **options)


def wait_until(condition):
    deadline = time.monotonic() + 90
    while not (outcome := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return outcome


def test_csv_and_a_video_for_browsers(video):
    cli("track", video, *KCF[2:], "--box", "250 20 40 40", "-o", "out/b.csv", "--video", "t.mp4")
    table = rows("out/b.csv")
    assert ",".join(table[0]) == "frame,time,target,x,y,w,h,confidence,lost,name"
    assert len(table) == 80 and (table[-2]["frame"], table[-2]["time"]) == ("39", "1.56")
    assert box_of(table[-2]).overlap(BOXES[-1]) > 0.7 and table[-2]["lost"] == "false"
    with av.open("t.mp4") as written:
        pictures = list(written.decode(video=0))
        assert written.streams.video[0].codec_context.name == "h264"
        assert pictures[0].format.name == "yuv420p"
    assert len(pictures) == 40 and pictures[-1].time == pytest.approx(1.56)


def test_other_formats_ranges_and_options(video):
    box = ",".join(map(str, BOXES[10]))
    span = ["-t", "kcf", "-s", "scale=true", "--start", "10", "--stop", "15", "-b", box]
    cli("track", video, *span, "-o", "b.jsonl")
    cli("track", video, *span, "-b", "1,1,30,30", "-o", "b.txt")
    lines = [json.loads(line) for line in Path("b.jsonl").read_text().splitlines()]
    assert [line["frame"] for line in lines] == [10, 11, 12, 13, 14]
    steps = track(video, BOXES[10], tracker="kcf", scale=True, start=10, stop=15)
    expected = [step.results[0].box for step in steps]
    assert np.allclose([*map(box_of, lines)], expected, atol=1e-3)
    assert np.allclose(np.loadtxt("b.1.txt", delimiter=","), expected, atol=1e-3)
    assert np.loadtxt("b.2.txt", delimiter=",").shape == (5, 4)


def test_a_folder_in_natural_order_with_odd_sizes_and_stray_files():
    frames = [frame[:299, :399] for frame in FRAMES[:12]]
    write_frames(Path("frames"), frames, "Frame{}.PNG")[4].rename("frames/frame5.png")
    for stray in ("notes.txt", "._Frame1.PNG", "Thumbs.db"):
        Path("frames", stray).write_text("stray")
    printed = cli("track", "frames", *KCF, "--video", "t.mp4").stdout
    expected = [result.box for result in follow(sotkit.create("kcf"), frames, BOXES[0])]
    assert [*map(box_of, csv.DictReader(printed.splitlines()))][1:] == expected


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_phone_videos_appear_upright(turns):
    stored = [np.rot90(frame, -turns).copy() for frame in FRAMES[:2]]
    step = next(track(write_video(Path("phone.mp4"), stored, 90 * turns), BOXES[0], tracker="kcf"))
    assert np.abs(step.frame - FRAMES[0].astype(int)).mean() < 6


@pytest.mark.parametrize("name", ["clip.mp4", "clip.mkv", "clip.avi"])
def test_a_video_that_ends_early_is_reported_and_keeps_its_boxes(name):
    file = write_video(
        Path(name), clip()[0], **({"movflags": "+faststart"} if "mp4" in name else {})
    )
    assert len(list(track(file, BOXES[0], tracker="kcf"))) == 100
    file.write_bytes(file.read_bytes()[: int(0.8 * file.stat().st_size)])
    assert "ends early" in refused("track", file, *KCF, "-o", "b.csv")
    assert 40 < len(rows("b.csv")) < 100


def test_ctrl_c_keeps_boxes_and_video():
    (first,) = write_frames(Path("frames"), FRAMES[:1])
    for number in range(2, 9000):
        os.link(first, f"frames/{number}.jpg")
    # A shell starts its background jobs with this signal ignored.
    heed = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
    running = start("frames", *KCF, "-o", "b.csv", "--video", "t.mp4", **heed)
    wait_until(lambda: Path("b.csv").exists() and len(rows("b.csv")) > 20)
    running.send_signal(signal.SIGINT)
    assert "Traceback" not in running.communicate()[1] and running.returncode == 130
    with av.open("t.mp4") as written:
        assert abs(len(list(written.decode(video=0))) - len(rows("b.csv"))) <= 1


def test_leaving_the_iterator_stops_the_decoder(video):
    before, steps = threading.active_count(), track(video, BOXES[0], tracker="kcf")
    next(steps)
    steps.close()
    assert threading.active_count() == before


def test_mistakes_are_named_and_cost_no_file(video, monkeypatch):
    monkeypatch.delenv("DISPLAY", raising=False)
    content = video.read_bytes()
    Path("alias.mp4").symlink_to(video)
    Path("old.csv").write_text("precious")
    assert "is an input" in refused("track", video, *KCF, "--video", "alias.mp4")
    assert "--box" in refused("track", video, "-o", "old.csv")
    assert "outside" in refused("track", video, "-b", "900,0,9,9", "-o", "old.csv", "--force")
    assert "not an earlier output" in refused("track", video, *KCF, "-o", "old.csv")
    assert "four numbers" in refused("track", video, "-b", "1,2,3")
    assert "Did you mean 'scale'" in refused("track", video, *KCF, "-s", "scal=1")
    assert "No space left" in refused("track", video, *KCF, "-o", full_disk())
    assert video.read_bytes() == content and Path("old.csv").read_text() == "precious"
    for source, cause in (("none.mp4", "no file"), ("old.csv", "as a video"), (99, "camera 99")):
        with pytest.raises(SotkitError, match=cause):
            track(source, BOXES[0])
    with pytest.raises(SotkitError, match="before frame 50"):
        next(track(video, BOXES[0], start=50))


def full_disk():
    Path("full.csv").symlink_to("/dev/full")
    return "full.csv"


def test_a_plugin_tracks(video, with_plugins):
    cli("track", video, *KCF[2:], "-t", "template", "-s", "reach=20", "-o", "b.csv")
    assert box_of(rows("b.csv")[-1]).overlap(BOXES[-1]) > 0.8


@pytest.mark.skipif(
    not (shutil.which("Xvfb") and shutil.which("xdotool")), reason="needs Xvfb, xdotool"
)
def test_drawing_a_box_and_playing(video):
    def xdotool(*words):
        command = ["xdotool", *map(str, words)]
        return subprocess.run(command, env=display, capture_output=True, text=True).stdout

    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "800x600x24", "-nolisten", "tcp"]
    command.append("-noreset")  # Or it drops a client that connects while the last one leaves.
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            display = os.environ | {"DISPLAY": ":" + server.stdout.readline().strip()}
            running = start(video, "-t", "kcf", "--show", "-o", "b.csv", env=display)
            wait_until(lambda: "Drag a box" in running.stderr.readline())
            (window,) = wait_until(
                lambda: xdotool("search", "--onlyvisible", "--name", "^sotkit$").split()
            )
            time.sleep(1)
            x, y, w, h = map(int, BOXES[0])
            xdotool("mousemove", "--window", window, x, y, "mousedown", 1, "sleep", 0.2)
            xdotool("mousemove", "--window", window, x + w, y + h, "sleep", 0.2, "mouseup", 1)
            xdotool("windowfocus", window, "sleep", 0.3, "key", "Return")
            assert running.wait(60) == 0, running.stderr.read()
        finally:
            server.terminate()
    table = rows("b.csv")
    assert len(table) == 40 and box_of(table[0]).overlap(BOXES[0]) > 0.9

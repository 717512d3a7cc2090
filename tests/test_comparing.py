"""`sotkit eval` for a paper: others' results, sweeps, intervals, tables and figures."""

import csv
import json
import shutil
import subprocess
import threading
import time
from pathlib import Path

import av
import numpy as np
import psutil
import pytest
import scipy.io
from support import box_rows, cli, clip, follow, refused, vot, write_flat, write_otb

import sotkit
from sotkit.adapters.evaluation import evaluate

TRUTH = np.array(clip("glide", 12)[1])
NEAR = TRUTH + [4, 0, 0, 0]  # noqa: RUF005


@pytest.fixture
def labels():
    """Without any frames."""
    for name in ("Bolt", "Jogging.1", "Jogging.2"):
        folder, _, number = name.partition(".")
        Path("otb", folder).mkdir(parents=True, exist_ok=True)
        file = Path("otb", folder, f"groundtruth_rect{'.' * bool(number)}{number}.txt")
        file.write_text(box_rows(TRUTH))
    return "otb"


def write_results(folder, boxes=NEAR, pattern="{}.txt", mark=",", joint="."):
    for name in ("Bolt", f"Jogging{joint}1", f"Jogging{joint}2"):
        (file := Path(folder, pattern.format(name, name))).parent.mkdir(parents=True, exist_ok=True)
        if file.suffix == ".mat":
            run = {"type": "rect", "res": boxes, "fps": 50.0}
            scipy.io.savemat(file, {"results": np.array([run], object)})
        else:
            file.write_text(box_rows(boxes).replace(",", mark))
    return folder


def successes(scores):
    return {name: each["overall"]["success_score"] for name, each in scores["trackers"].items()}


def test_every_toolkits_files_give_the_same_scores(labels):
    results = {
        "pysot": write_results("pysot", joint="-"),
        "pytracking": write_results("pytracking", mark="\t", joint="_"),
        "got10k": write_results("got10k", pattern="{}/{}_001.txt"),
        "matlab": write_results("matlab", pattern="{}_Mine.mat", joint="-"),
        "zip": shutil.make_archive("packed", "zip", ".", "pysot"),
    }
    for name in ("Bolt", "Jogging_1", "Jogging_2"):
        Path(f"pytracking/{name}_time.txt").write_text("0.04\n" * 12)
    scores = evaluate(labels, results=results)
    # 48 of 56 is an overlap of 0.857, and the first frame counts as the truth.
    assert list(successes(scores).values()) == pytest.approx([(11 * 18 + 20) / 12 / 21] * 5)
    speeds = [
        scores["trackers"][n]["overall"]["speed_fps"] for n in ("pytracking", "matlab", "zip")
    ]
    assert speeds == [pytest.approx(25), 50, None]
    assert scores["trackers"]["zip"]["attributes"].keys() >= {"OCC", "DEF"}


def test_incomplete_results_are_named_and_never_ranked(labels):
    Path(write_results("gap"), "Bolt.txt").unlink()
    Path(write_results("short"), "Bolt.txt").write_text(box_rows(NEAR[:9]))
    options = [f"--results={name}={name}" for name in ("gap", "short", write_results("whole"))]
    said = refused("eval", labels, *options)
    assert "no results for 1 of 3 sequences: Bolt" in said and "9 rows for 12 frames" in said
    assert list(successes(json.loads(Path("evaluation/otb/scores.json").read_text()))) == ["whole"]


def test_a_vot_workspaces_results_rank_as_the_live_tracker():
    write_flat(Path("data"), "jump", "jump", 60)
    cli("workspace", "theirs", "--sequences", "data")
    vot("evaluate", "--workspace", "theirs", "kcf")
    scores = evaluate("data", "kcf", results={"copy": "theirs/results/kcf"})["trackers"]
    for key in ("eao", "accuracy", "failures", "overlap"):
        assert scores["copy"]["overall"][key] == scores["kcf"]["overall"][key] > 0


def test_ties_and_names_that_stay_text(labels):
    name = r"=<b>\x_1 & 50% #[$~^]|*"
    results = {name: write_results("a"), "same": "a", "far": write_results("b", NEAR + 15)}
    scores = evaluate(labels, results=results)["trackers"]
    assert scores["same"]["tied_with"] == [name] and scores["far"]["tied_with"] == []
    folder = Path("evaluation/otb")
    assert [*csv.reader((folder / "tables/ranking.csv").open())][1][0] == f"'{name}"
    assert "<b>\\x" not in (folder / "report.html").read_text()
    assert r"\<b\>" in (folder / "tables/ranking.md").read_text()
    assert {"success.pdf", "precision.png", "success-OCC.png"} <= {
        each.name for each in (folder / "figures").iterdir()
    }
    if not shutil.which("pdflatex"):
        pytest.skip("needs pdflatex to compile the table")
    body = rf"\input{{{folder}/tables/ranking.tex}}"
    Path("paper.tex").write_text(
        rf"\documentclass{{article}}\begin{{document}}{body}\end{{document}}"
    )
    subprocess.run(["pdflatex", "-halt-on-error", "paper.tex"], check=True, capture_output=True)


def test_a_sweep_on_a_cluster_that_loses_a_worker_gives_the_serial_scores():
    from distributed import LocalCluster

    write_otb(Path("data"), "Bolt", "zoom", 30)
    write_otb(Path("data"), "Left out")
    options = {"sweep": {"kcf:scale": [True, False], "kcf:padding": [1, 2]}, "sequences": ["b*"]}
    serial = evaluate("data", output="serial", **options)
    assert len(set(successes(serial).values())) > 2 and serial["machine"]["processor"]
    assert serial["trackers"]["kcf (scale=true, padding=2.0)"]["options"]["padding"] == 2
    assert Path("serial/figures/sweep-kcf-padding.pdf").exists()
    settings = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=1, **settings) as cluster:
        worker = psutil.Process(cluster.workers[0].pid)

        def kill_in_mid_job():
            while not worker.children():
                time.sleep(0.02)
            worker.kill()

        threading.Thread(target=kill_in_mid_job, daemon=True).start()
        parallel = evaluate("data", dask=cluster.scheduler_address, **options)
        assert cluster.workers[0].pid != worker.pid
    assert successes(parallel) == successes(serial)


def test_starts_lost_frames_and_a_video_of_the_stored_boxes():
    write_otb(Path("data"), "Deer", "jump", 60)
    scores = evaluate("data", ["kcf", "moth"], starts=3)["trackers"]
    assert len({run["success_score"] for run in scores["moth"]["runs"]}) > 1
    assert scores["kcf"]["lost"]["lost_when_off"] > 0.5 > scores["kcf"]["lost"]["lost_when_on"]
    cli("render", "evaluation/data", "Deer", "-o", "both.mp4")
    with av.open("both.mp4") as video:
        assert len(list(video.decode(video=0))) == 60


def test_a_crash_keeps_its_traceback_and_a_hang_ends(with_plugins):
    write_otb(Path("data"), "Bolt")
    done = cli("eval", "data", "raises", "stalls", "template", "--timeout", 1, check=False)
    assert done.returncode == 1 and "template" in done.stdout and "it hung for 1 s" in done.stderr
    assert done.stderr.count('unruly_plugin.py", line') == 2


def test_opencvs_trackers_are_plugins():
    frames, boxes = clip("glide", 8)
    assert follow(sotkit.create("opencv-mil"), frames, boxes[0])[-1].box.overlap(boxes[-1]) > 0.5
    with pytest.raises(sotkit.SotkitError, match="option backbone"):
        sotkit.create("opencv-nano").init(frames[0], boxes[0])


@pytest.mark.parametrize(
    ("data", "results", "published"),
    [
        ("results/lasot-labels", "lasot/DiMP50", (0.571, 0.569, 0.652)),
        ("otb", "otb/SiamRPN++", (0.692, 0.930)),
        ("otb", "otb/matlab/CCOT", (0.652, 0.908)),
        ("otb", "otb/matlab/KCF", (0.461, 0.685)),
    ],
)
def test_published_results_get_their_published_scores(real_data, data, results, published):
    name, path = Path(results).name, real_data / "results" / results
    scores = evaluate(real_data / data, results={name: path if path.exists() else path.parent})
    figures = list(scores["trackers"][name]["overall"].values())
    assert figures[: len(published)] == pytest.approx(published, abs=6e-4)

"""What sotkit 0.1 stored still opens. That release wrote all the files in the archive."""

import json
import tarfile
from pathlib import Path

import pytest
import torch
from support import ROOT, cli, clip, follow, vot

import sotkit


@pytest.fixture(autouse=True)
def stored(tmp_path):
    def moved_here(member, _):
        return member.replace(linkname=member.linkname.replace("/ROOT", str(tmp_path)))

    with tarfile.open(ROOT / "tests/released-0.1.tar.xz") as archive:
        archive.extractall(tmp_path, filter=moved_here)


def analysis(name):
    results = json.loads(Path(f"workspace/analysis/{name}.json").read_text())
    trackers = list(results["trackers"])
    return {
        (key, tracker): [each[trackers.index(tracker)] for each in experiment["results"][:2]]
        for key, experiment in results["results"].items()
        for tracker in trackers
    }


def test_weights_and_the_registry():
    frames, boxes = clip("glide", 3)
    tracker = sotkit.create("flow2s-light", weights="run/weights.sotkit")
    assert follow(tracker, frames, boxes[0])[-1].box.overlap(boxes[0]) > 0
    assert follow(sotkit.create("moth", weights="run/matcher.onnx"), frames, boxes[0])
    assert sotkit.create("mine").options.scale


def test_a_checkpoint_resumes():
    assert "Wrote" in cli("train", "tiny.toml", "data", "-o", "run", "-s", "steps=3").stdout
    state = torch.load("run/checkpoint.pt", weights_only=True)
    assert state["step"] == 3 and state["optimisers"][1]["state"][0]["step"] == 3


def test_a_workspace_shows_its_scores_until_it_is_evaluated_again():
    cli("workspace", "workspace")
    said = vot("analysis", "--workspace", "workspace", "--format", "json", "--name", "now")
    assert analysis("now") == analysis("released") and "mine's results are sotkit 0.1's" in said
    vot("evaluate", "--workspace", "workspace", "mine")
    assert len(list(Path("workspace").glob("old-results/mine-*/*/walk/*.bin"))) == 2
    assert len(list(Path("workspace").glob("results/mine/*/walk/*.bin"))) == 2


def test_an_evaluation_folder_goes_on_and_keeps_its_runs():
    before = json.loads(Path("evaluation/scores.json").read_text())["trackers"]["mine"]
    (run,) = Path("evaluation/runs").rglob("*.zip")
    cli("eval", "data", "mine", "-o", "evaluation")
    after = json.loads(Path("evaluation/scores.json").read_text())["trackers"]["mine"]
    assert run.exists() and before.keys() <= after.keys()
    for key in before["overall"].keys() - {"speed_fps"}:
        assert after["overall"][key] == pytest.approx(before["overall"][key], abs=0.01)

"""One official stack of each family, through the stock toolkit."""

import runpy
from pathlib import Path

import pytest
from support import ROOT, cli, refused, vot, write_flat
from vot.region.io import read_trajectory

check = runpy.run_path(str(ROOT / "ci/check_stacks.py"))
run_stack, write_sequence = check["run_stack"], check["write_sequence"]


def trajectory(pattern):
    (file,) = Path("workspace/results").glob(pattern)
    return read_trajectory(str(file))


@pytest.mark.parametrize("stack", ["vot2016/rgb", "vot2016/tir"])
def test_resets_in_colour_and_in_16_bit_infrared(stack, tmp_path):
    accuracy, failures, *_ = run_stack(stack, tmp_path)["baseline"]["AverageAccuracyRobustness"]
    assert accuracy > 0.75 and failures == 0


def test_depth_alone(tmp_path):
    results = run_stack("vot2022/depth", tmp_path)
    assert results["baseline"]["AverageAccuracyRobustness"][0] > 0.75


def test_masks_score_above_any_box(tmp_path, sam):
    results = run_stack("vot2022/shortterm", tmp_path, "moth-mask")
    # The target is an ellipse, which fills 0.785 of its box.
    assert results["baseline"]["AverageAccuracyRobustness"][0] > 0.85


def test_the_long_term_stack_runs_whole(tmp_path):
    results = run_stack("vot2020/longterm", tmp_path)
    assert results["longterm"]["PrecisionRecall"][2] > 0.8
    found = trajectory("moth/redetection/pair/*_001.bin")
    assert len(found) == 200 and found[-1].x > 1000  # In the far corner of a tripled frame.


def test_vots_gets_empty_regions_for_an_absent_object(tmp_path):
    results = run_stack("tests/multiobject", tmp_path)
    assert results["baseline"]["AverageAccuracy"][0] > 0.72
    empty = [n for n, r in enumerate(trajectory("*/*/*/*_2_001.bin")) if n and r.is_empty()]
    assert empty == list(range(16, 22))


def test_a_plugin_gets_depth_beside_colour(tmp_path, with_plugins):
    assert run_stack("vot2020/rgbd", tmp_path, "fathoms")
    confidences = next(Path("workspace/results").rglob("*confidence.value")).read_text().split()
    assert 0.7 < float(confidences[-1]) < 0.73  # It answers the raw depth over 10,000.


def test_what_cannot_work_is_refused_before_any_tracking(with_plugins):
    labels = write_flat(Path("first"), "only") / "groundtruth.txt"
    labels.write_text(labels.read_text().splitlines()[0])
    create = ["workspace", "new", "--stack"]
    assert "first frame only" in refused(*create, "vot2016/rgb", "--sequences", "first")
    assert "--sequences" in refused(*create, "otb100")
    write_flat(Path("plain"), "colour")
    assert "have no depth" in refused("eval", "plain", "fathoms")
    assert not Path("new").exists() and not Path("evaluation").exists()


def test_official_data_stays_as_it_is():
    write_sequence(source := Path("data/pair"), ["color", "ir"], True, True, True)
    (source / "anchor.value").write_text("1\n" + "0\n" * 28 + "-1\n")
    (source / "motion.tag").write_text("0\n1\n" * 15)
    cli("workspace", "new", "--stack", "vots2023", "--sequences", "data")
    staged = Path("new/sequences/pair")
    for name in ("anchor.value", "motion.tag", "groundtruth_1.txt"):
        assert (staged / name).read_text() == (source / name).read_text()
    assert {"fps=20", "channels.ir=ir/%08d.jpg"} <= set((staged / "sequence").read_text().split())


def test_a_workspace_of_vot_initialize_works_after_one_command():
    vot("initialize", "tests/basic", "--workspace", "theirs", "--nodownload")
    write_flat(Path("theirs/sequences"), "glide")
    Path("theirs/trackers.ini").write_text("[other]\ncommand = other\nprotocol = trax\n")
    cli("workspace", "theirs")
    vot("evaluate", "--workspace", "theirs", "kcf")
    assert list(Path("theirs/results/kcf").rglob("glide_001.bin"))
    assert "[other]" in Path("theirs/own.ini").read_text()

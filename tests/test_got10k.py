"""The adapter under got10k's stock runners."""

import csv
import sys

import numpy as np
import pytest
from got10k.experiments import ExperimentGOT10k
from support import ROOT, clip, python, write_flat, write_got10k, write_otb

from sotkit import SotkitError
from sotkit.adapters.got10k import ExperimentVOT, Got10kTracker

sys.path.insert(0, str(ROOT / "benchmarks"))
from accuracy import measure, stock_experiment


def test_otb_runs_and_reports_each_configuration_apart(tmp_path):
    write_otb(tmp_path / "data", "Bolt", "zoom", 60)
    experiment = stock_experiment(tmp_path / "data", tmp_path)
    trackers = [Got10kTracker("kcf"), Got10kTracker("kcf", scale=True)]
    for tracker in trackers:
        experiment.run(tracker)
    report = experiment.report([tracker.name for tracker in trackers])
    fixed, scaled = (row["overall"]["success_score"] for row in report.values())
    assert trackers[0].name.startswith("kcf-") and 0.5 < fixed < scaled


def test_got10k_runs_and_reports(tmp_path):
    write_got10k(tmp_path, "first")
    experiment = ExperimentGOT10k(str(tmp_path), "val")
    experiment.run(tracker := Got10kTracker("flow2s"))
    assert experiment.report([tracker.name])[tracker.name]["overall"]["ao"] > 0.6


def test_the_example_plugin_runs_unedited(tmp_path, with_plugins):
    write_otb(tmp_path / "data", "Bolt")
    row = python(ROOT / "benchmarks/accuracy.py", "data", "template", "--starts", "1").stdout
    assert float(row.splitlines()[-1].split("|")[2]) > 0.8


@pytest.mark.parametrize("read_image", [True, False])
def test_the_vot_runner_survives_a_failure_and_reports(tmp_path, read_image):
    folder = write_flat(tmp_path / "data", "jump", "jump", 70)
    corners = [(x, y, x + w, y, x + w, y + h, x, y + h) for x, y, w, h in clip("jump", 70)[1]]
    np.savetxt(folder / "groundtruth.txt", corners, delimiter=",")
    (folder / "occlusion.label").write_text("0\n" * 70)
    experiment = ExperimentVOT(str(tmp_path / "data"), 2014, read_image)
    experiment.run(tracker := Got10kTracker("kcf"))
    report = experiment.report([tracker.name])[tracker.name]
    assert report["robustness"] == 1 and report["accuracy"] > 0.7


def test_the_vot_runner_names_the_layout_that_it_cannot_read(tmp_path):
    (write_flat(tmp_path, "new") / "color").mkdir()
    with pytest.raises(SotkitError, match="flat layout"):
        ExperimentVOT(str(tmp_path), 2018)


@pytest.mark.parametrize(("name", "floor"), [("flow2s", 0.48), ("mfokcf", 0.56), ("moth", 0.65)])
def test_accuracy_on_otb(real_data, name, floor):
    """One start is chaotic, so the floors lie a little under the documented means."""
    assert measure(real_data / "otb", name)[0]["overall"]["success_score"] > floor


def test_kcf_agrees_with_the_published_one_target_by_target(real_data):
    table = real_data / "reference.tsv"
    if not table.exists():
        pytest.skip("the published scores are not at hand")
    ours = measure(real_data / "otb", "kcf")[0]["seq_wise"]
    rows = csv.DictReader(table.read_text().splitlines(), delimiter="\t")
    gaps = [abs(ours[row["sequence"]]["success_score"] - float(row["KCF.auc"])) for row in rows]
    assert sum(gap <= 0.05 for gap in gaps) >= 20  # Ours outlasts some occlusions.

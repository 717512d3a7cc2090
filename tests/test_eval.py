"""`sotkit eval`, against the stock runners called by hand."""

import json
import os
import re
import shutil
import sys
import zipfile
from pathlib import Path

import got10k.datasets
import pytest
from got10k.experiments import ExperimentGOT10k
from support import (
    ROOT,
    box_rows,
    cli,
    clip,
    python,
    refused,
    vot,
    write_flat,
    write_frames,
    write_got10k,
    write_otb,
)

from sotkit import SotkitError
from sotkit.adapters.evaluation.attributes import read_attributes
from sotkit.adapters.got10k import Got10kTracker
from sotkit.datasets import find_dataset

sys.path.insert(0, str(ROOT / "benchmarks"))
from accuracy import measure


@pytest.fixture
def otb():
    write_otb(Path("data"), "Bolt", "zoom", 30)
    write_otb(Path("data"), "Deer", "jump", 60)
    return Path("data")


def scores(output="evaluation/data"):
    return json.loads(Path(output, "scores.json").read_text())


def accuracies(output="evaluation/data"):
    return {
        name: {each: row["success_score"] for each, row in result["sequences"].items()}
        for name, result in scores(output)["trackers"].items()
    }


def test_otb_scores_equal_the_stock_runners(otb):
    Path("attributes.tsv").write_text("sequence\tattributes\nBolt\tSV, FM\nDeer\tFM\n")
    table = cli("eval", otb, "kcf", "moth", "-j", 2, "--attributes", "attributes.tsv").stdout
    assert "OTB-2015, subset of 2 of 100" in table and table.index("moth") < table.index("kcf")
    for name, ours in scores()["trackers"].items():
        stock = measure(otb, name)[0]
        for key in ("success_score", "precision_score"):
            assert ours["overall"][key] == pytest.approx(stock["overall"][key], abs=1e-12)
        assert ours["attributes"]["SV"] == pytest.approx(stock["seq_wise"]["Bolt"]["success_score"])
    report = Path("evaluation/data/report.html").read_text()
    assert "frame 50" in report and "data:image/jpeg" in report
    assert not re.search(r"(src|href)=.?http", report)


def test_messy_own_sequences_score_as_clean_ones_and_names_stay_text(otb):
    cli("eval", otb, "kcf", "-o", "clean")
    folder = (otb / "Bolt").rename(otb / "<script>[é]")
    labels = folder / "groundtruth_rect.txt"
    messy = (
        "\ufeffx;y;w;h\r\n" + labels.read_text().replace(",", ";").replace("\n", "\r\n") + "\r\n"
    )
    labels.write_bytes(messy.encode())
    cli("eval", otb, "kcf")
    assert accuracies()["kcf"]["<script>[é]"] == accuracies("clean")["kcf"]["Bolt"]
    assert labels.read_bytes() == messy.encode() and scores()["dataset"].startswith("Own")
    report = Path("evaluation/data/report.html").read_text()
    assert "<script>[" not in report and "&lt;script&gt;" in report


def test_unlabelled_frames_are_not_scored_as_misses():
    labels = write_otb(Path("data"), "mine") / "groundtruth_rect.txt"
    labels.write_text(box_rows(clip()[1][:6]) + "NaN,NaN,NaN,NaN\n" * 6)
    cli("eval", "data", "kcf")
    assert scores()["trackers"]["kcf"]["overall"]["precision_score"] == 1


def test_a_run_resumes_and_never_scores_half_written_or_stale_results(otb):
    Path("registry.toml").write_text('[trackers.mine]\nplugin = "kcf"\n')
    cli("eval", otb, "mine")
    first, (bolt, deer) = accuracies(), sorted(Path("evaluation/data/runs").rglob("*.zip"))
    untouched = bolt.stat().st_mtime_ns
    deer.write_bytes(deer.read_bytes()[:500])
    cli("eval", otb, "mine")
    assert accuracies() == first and bolt.stat().st_mtime_ns == untouched
    Path("registry.toml").write_text('[trackers.mine]\nplugin = "kcf"\nscale = true')
    cli("eval", otb, "mine")
    assert accuracies() != first and bolt.exists()


def test_failures_are_named_and_the_rest_finishes(otb, with_plugins):
    (write_otb(otb, "Short") / "img/0003.jpg").unlink()
    (write_otb(otb, "Rotten") / "img/0003.jpg").write_text("not an image")
    done = cli("eval", otb, "template", "raises", "dies", "-j", 2, check=False)
    assert done.returncode == 1
    for cause in (
        "Short: ",
        "12 rows for 11 frames",
        "0003.jpg is damaged",
        "raises on Bolt",
        "dies on Deer",
    ):
        assert cause in done.stderr
    assert {name: list(row) for name, row in accuracies().items()} == {"template": ["Bolt", "Deer"]}


def test_got10k_validation_and_submission():
    write_got10k(Path("data"), "first")
    (write_got10k(Path("data"), "second", "zoom") / "cover.label").write_text("8\n0\n" * 6)
    stock = ExperimentGOT10k("data", "val")
    stock.run(tracker := Got10kTracker("kcf"))
    cli("eval", "data", "kcf")
    assert (
        scores()["trackers"]["kcf"]["overall"]["ao"]
        == stock.report([tracker.name])[tracker.name]["overall"]["ao"]
    )

    hidden = write_flat(Path("data/test"), "GOT-10k_Test_000001")
    (hidden / "groundtruth.txt").write_text(box_rows(clip()[1][:1]))
    cli("eval", "data", "kcf", "--format", "got10k-test")
    with zipfile.ZipFile("evaluation/data/toolkit/results/kcf.zip") as submission:
        files = sorted(Path(name).name for name in submission.namelist() if name.endswith(".txt"))
    assert files == ["GOT-10k_Test_000001_001.txt", "GOT-10k_Test_000001_time.txt"]


def test_vot_scores_equal_the_stock_toolkits():
    write_flat(Path("data"), "jump", "jump", 70)
    write_flat(Path("data"), "zoom", "zoom", 30)
    cli("eval", "data", "kcf", "-j", 2)
    cli("workspace", "by-hand", "--sequences", "data")
    vot("evaluate", "--workspace", "by-hand", "kcf")
    vot("analysis", "--workspace", "by-hand", "--format", "json", "--name", "a")
    stock = json.loads(Path("by-hand/analysis/a.json").read_text())["results"]["supervised"][
        "results"
    ]
    ours = scores()["trackers"]["kcf"]
    assert [ours["overall"][key] for key in ("accuracy", "failures", "eao")] == pytest.approx(
        [
            *stock[0][0][:2],
            stock[1][0][0],
        ]
    )
    assert [row["failures"] for row in ours["sequences"].values()] == [1, 0]


@pytest.mark.parametrize("layout", ["nfs", "dtb70", "tcolor128"])
def test_other_benchmarks_are_found_in_part(layout):
    frames, boxes = clip("glide", 10)
    images, pattern, labels = {
        "nfs": ("a/240/a", "{:05d}.jpg", "a/240/a.txt"),
        "dtb70": ("a/img", "{:05d}.jpg", "a/groundtruth_rect.txt"),
        "tcolor128": ("a/img", "{:04d}.jpg", "a/a_gt.txt"),
    }[layout]
    write_frames(Path("data", images), frames, pattern)
    nfs = "".join(f'0 {x} {y} {x + w} {y + h} 1 0 0 0 "a"\n' for x, y, w, h in boxes)
    Path("data", labels).parent.mkdir(parents=True, exist_ok=True)
    Path("data", labels).write_text(
        nfs if layout == "nfs" else "\ufeff" + box_rows(boxes).replace(",", "\t")
    )
    if layout == "tcolor128":
        Path("data/a/a_frames.txt").write_text("1,10")
    dataset = find_dataset(Path("data"), layout)
    assert "subset of 1" in dataset.title and list(dataset.sequences[0].labels) == list(boxes)


def test_real_layouts_are_read_as_the_stock_readers_do(real_data):
    stock = got10k.datasets.OTB(str(real_data / "otb"), download=False)
    ours = find_dataset(real_data / "otb")
    assert sorted(each.name for each in ours.sequences) == sorted(stock.seq_names)
    for sequence in ours.sequences:
        files, boxes = stock[sequence.name]
        assert [os.path.realpath(file) for file in files] == [*map(str, sequence.frames)]
        assert (boxes == sequence.labels.rows).all()
    formats = [find_dataset(real_data / name).format for name in ("vot2014", "vot2018", "got10k")]
    assert formats == ["vot", "vot", "got10k"]


@pytest.mark.parametrize(
    "text",
    [
        "sequence\tattributes\nBolt\tSV, FM\nJogging\tFM\nOther\tLR",
        '\ufeffAttributes\r\nname;tags\r\n\r\nBOLT;"SV, FM"\r\njogging;FM\r\n',
        "attributes;sequence\nSV FM;Bolt\nFM;Jogging",
        "sequence,SV,FM\nBolt,1,1\nJogging,0,1\n",
        "sequence,frames,SV,FM\nBolt,350,1.0,1.0\nJogging,307,0.0,1.0\n",
        "Table 2\nsequence; SV ;FM;note\nBolt;Y;Y;fast\nJogging;N;y;\n",
    ],
)
def test_attribute_tables(text):
    Path("table").write_text(text)
    groups = read_attributes(Path("table"), ["Bolt", "Jogging.1", "Jogging.2"])
    assert groups == {"FM": ["Bolt", "Jogging.1", "Jogging.2"], "SV": ["Bolt"]}


def test_eval_mistakes(otb):
    Path("table").write_text("Bolt\tSV")
    assert "no row for Deer" in refused("eval", otb, "kcf", "--attributes", "table")
    assert "Did you mean 'kcf'" in refused("eval", otb, "kfc")
    assert "holds other files" in refused("eval", otb, "kcf", "-o", otb)
    shutil.rmtree(otb)
    otb.mkdir()
    with pytest.raises(SotkitError, match="no sequences"):
        find_dataset(otb)


def test_a_worker_ends_when_its_request_is_cut_short():
    code = "from sotkit.adapters.evaluation.processes import work; work()"
    assert "truncated" in python("-c", code, input="X\x7f\x00\x00\x00half").stderr

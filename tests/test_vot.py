"""The TraX server and workspaces, driven by the real toolkit."""

import contextlib
import json
import math
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from support import (
    ROOT,
    cli,
    clip,
    follow,
    refused,
    vot,
    write_flat,
    write_frames,
    write_otb,
    write_vid,
)
from trax.client import Client
from trax.image import FileImage
from trax.region import Mask, Polygon, Rectangle
from vot.region.io import read_trajectory
from vot.workspace import Workspace

import sotkit
from sotkit.adapters.got10k import ExperimentVOT, Got10kTracker
from sotkit.images import read_image


@contextlib.contextmanager
def trax_client(name):
    command = [sys.executable, "-m", "sotkit.adapters.vot", name]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        client = Client((server.stdin.fileno(), server.stdout.fileno()), log=lambda _: None)
        yield client
        client.quit()
    assert server.returncode == 0


def image(file):
    return {"color": FileImage.create(str(file))}


def analyse(workspace, *trackers):
    said = vot("analysis", "--workspace", workspace, *trackers, "--format", "json", "--name", "a")
    assert "Analysis successful" in said, said
    return json.loads(Path(workspace, "analysis/a.json").read_text())["results"]


def assert_complete(folder, name):
    workspace = Workspace.load(str(folder))
    for experiment in workspace.stack:
        for sequence in experiment.transform(list(workspace.dataset)):
            assert experiment.scan(workspace.registry[name], sequence)[0]
    for sequence in workspace.stack["unsupervised"].transform(list(workspace.dataset)):
        (file,) = Path(folder, "results", name, "unsupervised", sequence.name).glob("*_001.bin")
        assert len(read_trajectory(str(file))) == len(sequence)


@pytest.fixture
def small(tmp_path):
    """Creates a workspace of one short sequence, in a folder with an awkward name."""
    write_otb(tmp_path / "data", "Glide")
    folder = tmp_path / "l'été $HOME"

    def create():
        cli("workspace", folder, "--sequences", tmp_path / "data")
        return folder

    return create


@pytest.mark.parametrize("name", ["kcf", "flow2s", "moth"])
def test_python_trax_and_got10k_give_the_same_boxes(name, tmp_path):
    frames, boxes = clip("jump")
    files, box = write_frames(tmp_path / 'é "q" \\', frames[42:58]), boxes[42].moved(0.25, 0.5)
    direct = follow(sotkit.create(name), [*map(read_image, files)], box)
    with trax_client(name) as client:
        client.initialize(image(files[0]), [(Rectangle.create(*box), {})], {})
        replies = [client.frame(image(file), {}, [])[0][0] for file in files[1:]]
    expected = [result.box for result in direct]
    assert np.allclose([region.bounds() for region, _ in replies], expected, rtol=0, atol=0.01)
    assert np.allclose(Got10kTracker(name).track(files, box)[0][1:], expected, rtol=0, atol=0.01)
    confidences = [float(properties["confidence"]) for _, properties in replies]
    assert confidences == pytest.approx([result.confidence for result in direct], abs=1e-5)


def test_polygons_and_masks_start_one_process_again_and_again(tmp_path):
    (file,) = write_frames(tmp_path, clip("glide", 1)[0])
    mask = np.pad(np.ones((20, 30), np.uint8), 2)
    diamond = Polygon.create([(24, 10), (38, 24), (24, 38), (10, 24)])
    with trax_client("kcf") as client:
        for region, box in (
            (Mask.create(mask, x=10, y=40), (12, 42, 30, 20)),
            (diamond, (13.6, 13.6, 20.8, 20.8)),
        ):
            client.initialize(image(file), [(region, {})], {})
            assert client.frame(image(file), {}, [])[0][0][0].bounds() == pytest.approx(
                box, abs=0.01
            )


@pytest.fixture
def clone(tmp_path):
    """The committed workspace and registry, as a fresh clone has them."""
    (tmp_path / "workspace").mkdir()
    for name in (".gitignore", "config.yaml", "sotkit.json", "stack.yaml", "trackers.ini"):
        shutil.copy(ROOT / "workspace" / name, tmp_path / "workspace")
    shutil.copy(ROOT / "registry.toml", tmp_path)
    return Path("workspace")


def test_the_committed_workspace_is_current(clone):
    cli("workspace", "fresh")
    for file in clone.iterdir():
        assert file.read_text() == Path("fresh", file.name).read_text(), "run `sotkit workspace`"


def test_the_main_job_in_a_fresh_clone(clone):
    vot("evaluate", "--workspace", clone, "flow2s")
    assert_complete(clone, "flow2s")
    results = analyse(clone, "flow2s")
    for experiment in ("supervised", "multistart", "realtime"):
        assert 0.1 < results[experiment]["results"][1][0][0] <= 1
    vot("evaluate", "--workspace", clone, "--experiments", "unsupervised", "kcf-scale")
    assert len(list(clone.glob("results/kcf-scale/unsupervised/*/*_confidence.value"))) == 6


@pytest.mark.parametrize("layout", ["vot2014", "vot2015", "vot2018", "got10k"])
def test_real_sequences(real_data, layout):
    cli("workspace", "real", "--sequences", real_data / layout)
    vot("evaluate", "--workspace", "real", "flow2s")
    assert_complete("real", "flow2s")
    averages, eao, _ = analyse("real", "flow2s")["supervised"]["results"]
    assert averages[0][0] > 0.25 and math.isfinite(eao[0][0])


def test_installed_plugins_run_after_a_refresh_even_if_they_print_or_load_slowly(small, request):
    folder = small()
    request.getfixturevalue("with_plugins")
    cli("workspace", folder)
    assert "template" not in (folder / "trackers.ini").read_text()
    listing = folder / "local.ini"
    listing.write_text(listing.read_text().replace("timeout = 60", "timeout = 2"))
    names = ["template", "prints", "dawdles", "rambles"]
    vot("evaluate", "--workspace", folder, *names)
    for name in names:
        assert_complete(folder, name)


def test_a_slow_tracker_times_out_until_own_ini_allows_it_longer(small, with_plugins):
    folder = small()
    listing = folder / "local.ini"
    generated = listing.read_text()
    listing.write_text(generated.replace("timeout = 60", "timeout = 1"))
    evaluate = ["evaluate", "--workspace", folder, "--experiments", "unsupervised", "stalls"]
    assert "did not reply in 1 seconds" in vot(*evaluate)
    (folder / "own.ini").write_text(generated)
    vot(*evaluate)
    assert list(folder.glob("results/stalls/unsupervised/Glide/*.bin"))


def test_both_toolkits_fail_a_tracker_on_the_same_frame_and_only_vot_has_eao(tmp_path):
    write_flat(tmp_path / "data", "jump", "jump", 70)
    experiment = ExperimentVOT(str(tmp_path / "data"), 2018, experiments=("supervised",))
    experiment.run(tracker := Got10kTracker("kcf"))
    report = experiment.report([tracker.name])[tracker.name]
    cli("workspace", "both", "--sequences", "data")
    vot("evaluate", "--workspace", "both", "kcf")
    averages, eao, _ = analyse("both", "kcf")["supervised"]["results"]
    failed = [
        [n for n, region in enumerate(read_trajectory(str(file))) if str(region) == "2"]
        for file in Path().rglob("results/**/kcf*/[sb]*/jump/jump_001.*")
    ]
    assert failed == [[50], [50]] and report["robustness"] == averages[0][1] == 1
    assert report["accuracy"] == pytest.approx(averages[0][0], abs=0.05)
    assert "eao" not in report and 0.5 < eao[0][0] <= 1


def test_failures_show_their_cause(small, with_plugins):
    Path("registry.toml").write_text('[trackers.gone]\nplugin = "flow2s"\nweights = "gone.sotkit"')
    folder = small()
    said = vot("evaluate", "--workspace", folder, "--persist", "gone", "raises")
    assert "gone.sotkit: No such file" in said and 'the "gizmo" broke' in said
    assert "Unable to connect" not in said
    assert any("unruly_plugin.py" in log.read_text() for log in folder.glob("logs/*"))


def test_masks_and_an_official_stack_on_local_sequences(tmp_path):
    sequence = write_flat(tmp_path / "data", "masked")
    rows = [f"m{x:.0f},{y:.0f},{w:.0f},{h:.0f},0,{w * h:.0f}\n" for x, y, w, h in clip()[1][:12]]
    (sequence / "groundtruth.txt").write_text("".join(rows))
    cli("workspace", "official", "--stack", "vot2016/rgb", "--sequences", "data")
    vot("evaluate", "--workspace", "official", "kcf")
    assert_complete("official", "kcf")


def test_imagenet_vid_validation_becomes_a_workspace(tmp_path):
    write_vid(tmp_path / "ILSVRC2015", "val", "video")
    cli("workspace", "validation", "--sequences", "ILSVRC2015")
    vot("evaluate", "--workspace", "validation", "flow2s")
    assert analyse("validation", "flow2s")["supervised"]["results"][0][0][0] > 0.5


def test_workspace_mistakes(small):
    assert "Did you mean 'vot2016/rgb'" in refused("workspace", "new", "--stack", "vot2016")
    assert "%" in refused("workspace", "100%")
    assert "not empty" in refused("workspace", "data")
    assert "already" in refused("workspace", small(), "--stack", "vot2016/rgb")
    cli("workspace", "new", "--stack", "vot2016/rgb")
    assert "stack: vot2016/rgb" in Path("new/config.yaml").read_text()

"""Each recipe, briefly, on networks that are small enough for a test."""

import itertools
import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file
from support import (
    cli,
    clip,
    follow,
    python,
    refused,
    write_flat,
    write_frames,
    write_vid,
    write_video,
)
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import sotkit
from sotkit import Box, SotkitError
from sotkit.trackers.components.sampling import sample
from sotkit.trackers.moth.matcher import Matcher
from sotkit.trackers.moth.training.episodes import composed_episode
from sotkit.trackers.moth.training.task import MatchingObjective
from sotkit.trackers.regression.architecture import streams_of, trunk_of
from sotkit.trackers.regression.conversion import dequantised
from sotkit.trackers.regression.network import Trunk
from sotkit.trackers.regression.runtime import onnx_parts
from sotkit.trackers.regression.training.batches import TrackingBatches
from sotkit.trackers.regression.training.objective import TrackingObjective
from sotkit.trackers.regression.training.pairs import laplace_box
from sotkit.trackers.regression.training.pretrained import load_trunk
from sotkit.trackers.regression.training.tasks import EnlargedFlow
from sotkit.trackers.regression.weights import SHIPPED, WeightsFile
from sotkit.trackers.train import run
from sotkit.trackers.train.recipes import load_recipe
from sotkit.trackers.training import loop
from sotkit.trackers.training.data import LabelledFrame, find_data, hold_back, video_frames
from sotkit.trackers.training.layers import Cutout
from sotkit.trackers.training.task import as_tensors

SMALL = {"side": 67, "first_kernel": 5, "first_stride": 2, "widths": (8, 16, 16, 16, 16)}
SMALL |= {"flow_side": 48, "networks": "flow2s-light", "batch": 12}


def train(*arguments, **options):
    return run.train(*arguments, **options).file


def examples(folder, recipe, count):
    batches = TrackingBatches(find_data([folder]), recipe, count)
    return as_tensors(EnlargedFlow(batches, recipe)[9999])


def mask_of(box):
    return cv2.rectangle(np.zeros((300, 400), np.uint8), [*map(int, box)], 255, cv2.FILLED)


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    root = tmp_path_factory.mktemp("data")
    frames, boxes = (each[::8] for each in clip("zoom"))
    write_frames(root / "stills/DUTS-TR-Image", frames)
    write_frames(root / "stills/DUTS-TR-Mask", [*map(mask_of, boxes)], "{:08d}.png")
    frames, boxes = clip("glide", 12)
    write_frames(root / "davis/JPEGImages/480p/clip", frames)
    write_frames(root / "davis/Annotations/480p/clip", [*map(mask_of, boxes)], "{:08d}.png")
    write_vid(root / "vid", "train", "part/video")
    (root / "got10k/train").mkdir(parents=True)
    for name in ("video", "other"):
        write_flat(root / "got10k/train", name)
    return root


@pytest.fixture
def caffenet(tmp_path):
    torch.manual_seed(0)
    trunk = Trunk("image", load_recipe("paper", SMALL), batch_norm=False)
    save_file(trunk.layers.state_dict(), tmp_path / "caffenet.safetensors")
    return trunk


def curve(folder, tag):
    return [event.value for event in EventAccumulator(str(folder)).Reload().Scalars(tag)]


def checkpoint(folder):
    return torch.load(Path(folder, "checkpoint.pt"), weights_only=True)


def test_the_shipped_recipe_learns_and_its_export_agrees_with_torch(data):
    recipe = load_recipe("shipped", SMALL | {"steps": 200, "batch": 16, "rate": 4e-3})
    weights = WeightsFile(train(recipe, [data / "stills", data / "davis"], Path("run")))
    trained = TrackingObjective(recipe).eval()
    trained.load_state_dict(checkpoint("run")["model"])
    batch = examples(data / "stills", recipe, 128)
    name, parts = "flow2s-light", onnx_parts(weights, "flow2s-light")
    with torch.no_grad():
        exact, restored = trained.networks(batch)[name], dequantised(weights, [name])(batch)[name]
    int8 = parts[name](np.hstack([parts[trunk_of(s)](batch[s].numpy()) for s in streams_of(name)]))
    motionless = (batch["corners"] - torch.tensor([2.5, 2.5, 7.5, 7.5])).abs().mean()
    assert (exact - batch["corners"]).abs().mean() < 0.9 * motionless
    assert np.abs(int8 - exact.numpy()).mean() < 0.03 and (restored - exact).abs().mean() < 0.02


def test_the_paper_recipe_learns_with_a_frozen_trunk_and_prepared_examples(data, caffenet):
    settings = SMALL | {"steps": 40, "image_trunk": "caffenet.safetensors", "prepared_batches": 8}
    folders, cache = [data / "vid"], Path("prepared")
    written = train(load_recipe("paper", settings), folders, Path("a"), prepared=cache)
    losses = curve("a", "training/flow2s-light")
    assert np.mean(losses[-8:]) < 0.7 * np.mean(losses[:8])
    stored = checkpoint("a")["model"]["networks.trunks.image.layers.conv3.weight"]
    assert torch.equal(stored, caffenet.layers.conv3.weight)
    frames, boxes = clip("glide", 3)
    assert len(follow(sotkit.create("flow2s-light", weights=written), frames, boxes[0])) == 2

    made = {file: file.stat().st_mtime_ns for file in cache.rglob("*.npz")}
    other = settings | {"networks": "goturn-light", "steps": 8}
    train(load_recipe("paper", other), folders, Path("b"), prepared=cache)
    assert len(made) == 8 and made == {file: file.stat().st_mtime_ns for file in made}
    with pytest.raises(SotkitError, match="another seed"):
        train(load_recipe("paper", other | {"seed": 1}), folders, Path("c"), prepared=cache)
    vast = other | {"steps": 10**12, "prepared_batches": 10**12}
    with pytest.raises(SotkitError, match="GB free"):
        train(load_recipe("paper", vast), folders, Path("d"), prepared=cache)


def test_action_pretraining_learns_and_feeds_the_paper_recipe(data):
    scene = clip()[0][0]
    for name, axis in (("across", 1), ("down", 0)):
        for number in range(2):
            frames = [np.roll(scene, 4 * n + number, axis)[:96, :96].copy() for n in range(6)]
            write_video(Path("actions", name, f"{number}.mp4"), frames)
    settings = SMALL | {"steps": 30, "widths": (32, 32, 32, 32, 16)}
    settings |= {
        "rate": 5e-6,
        "flow_gain": 5e5,  # Caffe's initial weights leave next to no signal in so narrow a net.
        "local_response_norm": False,
        "dropout": 0,
        "decay_every": 20,
        "batch": 8,
    }
    written = train(load_recipe("action", settings), [Path("actions")], Path("a"))
    assert curve("a", "validation/action")[-1] < 0.4
    tracking = settings | {"networks": "flow1s-light", "steps": 1, "flow_rate": 0}
    train(load_recipe("paper", tracking | {"flow_trunk": written}), [data / "got10k"], Path("b"))
    stored = checkpoint("b")["model"]["networks.trunks.flow.layers.conv1.weight"]
    assert torch.equal(stored, load_file(written)["layers.conv1.weight"])
    with pytest.raises(SotkitError, match="frozen at random"):
        train(load_recipe("paper", tracking), [data / "got10k"], Path("c"))


def test_the_matching_recipe_learns_and_its_export_serves_moth(data):
    recipe = load_recipe("matching", {"steps": 120, "batch": 16, "video_share": 0.5})
    written = train(recipe, [data / "stills", data / "davis"], Path("run"))
    assert curve("run", "validation/matching")[-1] < 0.55
    trained = MatchingObjective().eval()
    trained.load_state_dict(checkpoint("run")["model"])
    frames, boxes = clip("glide", 15)
    matcher = Matcher(written)
    matcher.start(frames[0], boxes[0])
    int8 = matcher.predict(frames[5], boxes[0])
    crop = torch.from_numpy(sample(frames[5], int8.window, (128, 128)))
    with torch.no_grad():
        scores, _, _ = trained.network(
            crop[None], torch.from_numpy(matcher._templates).view(1, 50, -1)
        )
    assert np.corrcoef(scores[0], int8.scores)[0, 1] > 0.97
    results = follow(sotkit.create("moth", weights=written), frames, boxes[0])
    assert results[-1].box.overlap(boxes[-1]) > 0.6


def test_an_episodes_boxes_lie_on_its_target():
    mask = mask_of((150, 100, 80, 60))
    pixels = np.dstack([0 * mask, mask, 0 * mask, mask])
    green = Cutout(pixels, np.array([[150, 100], [230, 100], [230, 160], [150, 160]], float))
    rng, shown = np.random.default_rng(0), {True: [], False: []}
    for _ in range(60):
        photos = itertools.chain([green], itertools.repeat(green._replace(pixels=0 * pixels)))
        for view in composed_episode(photos.__next__, rng):
            shown[view.present].append(
                sample(view.crop, view.box.scaled(0.3), (4, 4))[..., 1].mean()
            )
    assert np.mean(shown[True]) > 220 and np.mean(shown[False]) < 20


def test_caffenet_loads_from_onnx(caffenet):
    crops = torch.zeros(1, 67, 67, 3)
    torch.onnx.export(caffenet.eval(), (crops,), "caffenet.onnx", external_data=False)
    trunk = Trunk("image", load_recipe("paper", SMALL), batch_norm=False)
    load_trunk(trunk, Path("caffenet.onnx"))
    assert torch.equal(trunk.layers.conv5.bias, caffenet.layers.conv5.bias)
    with pytest.raises(SotkitError, match=r"caffenet\.onnx has no conv1\.weight"):
        load_trunk(Trunk("image", load_recipe("paper", {}), False), Path("caffenet.onnx"))


@pytest.mark.parametrize("name", ["shipped", "paper", "matching"])
def test_a_run_killed_in_mid_save_resumes_to_the_same_weights(data, name, monkeypatch):
    small = {"batch": 12} if name == "matching" else SMALL | {"image_rate": 1e-6}
    recipe = load_recipe(name, small | {"steps": 6})
    folders = [data / "stills", data / "got10k"]
    unbroken = train(recipe, folders, Path("unbroken"))
    save = torch.save

    def dying_save(state, file):
        if state["step"] == 4:
            file.write(b"half")
            raise KeyboardInterrupt
        save(state, file)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(loop, "_CHECKPOINT_SECONDS", 0)
        patch.setattr(torch, "save", dying_save)
        train(recipe, folders, Path("broken"))
    assert checkpoint("broken")["step"] == 3
    assert train(recipe, folders, Path("broken"), workers=1).read_bytes() == unbroken.read_bytes()
    with pytest.raises(SotkitError, match="other seed"):
        train(recipe.model_copy(update={"seed": 1}), folders, Path("broken"))


def test_fine_tuning_improves_the_shipped_weights_for_the_registry(data):
    settings = ["-s", "networks=goturn-light", "-s", "steps=25", "-s", "batch=16"]
    cli("train", "finetune", data / "got10k", *settings)
    Path("registry.toml").write_text(
        '[trackers.mine]\nplugin = "goturn-light"\nweights = "runs/finetune/weights.sotkit"'
    )
    recipe = load_recipe("finetune", {})
    batch = examples(data / "got10k", recipe, 96)
    before, after = (
        (dequantised(WeightsFile(file), ["goturn-light"])(batch)["goturn-light"] - batch["corners"])
        .abs()
        .mean()
        for file in (SHIPPED, sotkit.create("mine").options.weights)
    )
    assert after < before < 0.5
    with pytest.raises(SotkitError, match="holds goturn-light, not flow2s"):
        sotkit.create("flow2s", weights="runs/finetune/weights.sotkit")


def test_torchrun_with_two_processes(data):
    settings = ["-s", "networks=flow1s-light", "-s", "steps=3", "-s", "batch=8"]
    launcher = ["-m", "torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1"]
    done = python(*launcher, "-m", "sotkit", "train", "shipped", data / "stills", *settings)
    assert done.stdout.count("Wrote") == 1 and checkpoint("runs/shipped")["step"] == 3
    assert WeightsFile(Path("runs/shipped/weights.sotkit")).networks == ["flow1s-light"]


@pytest.mark.parametrize(
    ("layout", "pattern"), [("vid", "*.xml"), ("davis", "*.png"), ("got10k", "groundtruth.txt")]
)
def test_each_layout_is_read_and_a_broken_annotation_is_named(data, layout, pattern):
    video = find_data([Path(shutil.copytree(data / layout, layout))]).videos[0]
    assert np.allclose(video().labels.boxes, clip("glide", 12)[1])
    for file in Path(layout).rglob(pattern):
        file.write_text("1,2,broken")
    with pytest.raises(SotkitError, match=min(Path(layout).rglob(pattern)).name):
        video()


def test_absent_targets_are_never_drawn(data):
    for folder in Path(shutil.copytree(data / "got10k", "got10k")).glob("train/*/"):
        (folder / "absence.label").write_text("0\n1\n" * 6)
    videos, rng = find_data([Path("got10k")]).videos, np.random.default_rng(0)
    drawn = {video_frames(videos, (0,), rng)[0].box for _ in range(60)}
    assert drawn == set(clip("glide", 12)[1][::2])


@pytest.mark.parametrize("count", [1, 2, 15, 40])
def test_validation_never_sees_training_videos(count):
    learnt, held_back = hold_back(list(range(count)))
    assert sorted(learnt + held_back) == list(range(count))
    assert learnt and bool(held_back) == (count > 1)


def test_other_data_is_not_taken_for_a_finished_run(data):
    command = ["train", "finetune", "-s", "networks=goturn-light", "-s", "steps=1", "-s", "batch=4"]
    assert "Wrote" in cli(*command, data / "got10k").stdout
    assert "Nothing was trained" in cli(*command, data / "got10k").stdout
    assert "other data" in refused(*command, data / "vid")


def test_laplace_motion_has_the_papers_spread():
    rng, box = np.random.default_rng(0), Box(450, 450, 100, 100)
    drawn = [laplace_box(LabelledFrame(np.empty((1000, 1000)), box), rng) for _ in range(4000)]
    assert np.mean([abs(each.centre[0] - 500) for each in drawn]) == pytest.approx(20, rel=0.1)
    assert np.mean([abs(each.h - 100) for each in drawn]) == pytest.approx(100 / 15, rel=0.1)


def test_training_mistakes(data):
    assert "Did you mean 'paper'" in refused("train", "papre")
    assert "Did you mean 'steps'" in refused("train", "paper", "-s", "step=1")
    assert "is damaged" in refused("train", "matching", data / "vid", "-s", f"start_from={SHIPPED}")
    assert "is not ImageNet-VID" in refused("train", "finetune", ".")

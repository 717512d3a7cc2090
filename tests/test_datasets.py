"""Each layout as it is downloaded, and the protocol that `sotkit eval` scores it by."""

import json
import shutil
import zipfile
from pathlib import Path

import got10k.datasets
import numpy as np
import pytest
from PIL import Image
from support import box_rows, cli, clip, refused, write_flat, write_frames, write_otb, write_video

from sotkit import SotkitError
from sotkit.adapters.evaluation import evaluate
from sotkit.adapters.vot.demo import draw_pair
from sotkit.datasets import find_dataset, training_entries
from sotkit.regions import region_text

FRAMES, BOXES = clip("glide", 10)


def overall(*arguments, **options):
    scores = evaluate(*arguments, **options)
    assert not scores["problems"]
    return scores["protocol"], next(iter(scores["trackers"].values()))["overall"]


def write_result(name, boxes):
    Path("results").mkdir(exist_ok=True)
    Path(f"results/{name}.txt").write_text(box_rows(boxes))
    return {"theirs": "results"}


def test_lasot_counts_absent_frames_as_misses_and_keeps_its_splits_apart():
    for name in ("cat-1", "cat-2"):
        write_frames(Path("lasot/cat", name, "img"), FRAMES)
        Path("lasot/cat", name, "groundtruth.txt").write_text(box_rows(BOXES))
        Path("lasot/cat", name, "full_occlusion.txt").write_text("0,0,0,0,1,0,0,0,0,0")
        Path("lasot/cat", name, "out_of_view.txt").write_text("0,0,0,0,0,1,0,0,0,0")
    Path("lasot/testing_set.txt").write_text("cat-2\n")
    protocol, perfect = overall("lasot", results=write_result("cat-2", BOXES))
    assert "LaSOT" in protocol and perfect["precision_score"] == pytest.approx(0.8)
    assert perfect["success_score"] == pytest.approx(0.8 * 20 / 21)
    assert overall("lasot", "kcf")[1]["normalised_precision"] == pytest.approx(0.8)
    assert [name for name, _ in training_entries(Path("lasot"))] == ["cat-1"]


def test_trackingnet_scores_training_chunks_and_packs_its_test_split():
    for chunk, boxes in (("TEST", BOXES[:1]), ("TRAIN_0", BOXES)):
        files = write_frames(Path("net", chunk, "frames/a_0"), [*FRAMES[1:], FRAMES[0]], "{}.jpg")
        files[-1].rename(files[-1].with_name("0.jpg"))
        Path("net", chunk, "anno").mkdir()
        Path("net", chunk, "anno/a_0.txt").write_text(box_rows(boxes))
    perfect = overall("net/TRAIN_0", results=write_result("a_0", BOXES))[1]
    assert (perfect["success_score"], perfect["precision_score"]) == pytest.approx((0.975, 1))
    assert "submit" in cli("eval", "net", "kcf").stdout
    with zipfile.ZipFile("evaluation/net/toolkit/results/kcf.zip") as submission:
        assert submission.namelist() == ["a_0.txt"]
        assert np.allclose(np.loadtxt(submission.open("a_0.txt"), delimiter=","), BOXES, atol=4)
    assert len(training_entries(Path("net"))) == 1


@pytest.mark.parametrize(
    ("layout", "labels", "frames", "name", "every"),
    [
        ("uav123", "UAV123", "UAV123", "uav2", 1),
        ("uav20l", "UAV20L", "UAV123", "car9", 1),
        ("uav123-10fps", "UAV123_10fps", "UAV123_10fps", "uav2", 3),
    ],
)
def test_uav_sets(layout, labels, frames, name, every):
    meta = json.loads(Path(got10k.datasets.__file__).with_name("uav123.json").read_text())
    length = -(-meta[labels.removesuffix("_10fps")][name]["end_frame"] // every)
    (first,) = write_frames(Path("uav/data_seq", frames, name), FRAMES[:1], "{:06d}.jpg")
    for number in range(2, length + 1):
        first.with_stem(f"{number:06d}").hardlink_to(first)
    Path("uav/anno", labels).mkdir(parents=True)
    Path("uav/anno", labels, f"{name}.txt").write_text(box_rows(BOXES[:1] * length))
    dataset = find_dataset(Path("uav"))
    assert dataset.format == layout and len(dataset.sequences[0].frames) == length


def test_davis_2017_is_scored_by_its_objects_masks():
    frames, *objects = zip(*list(draw_pair())[:24], strict=True)
    write_frames(Path("davis/JPEGImages/480p/pair"), frames, "{:05d}.jpg")
    Path("davis/Annotations/480p/pair").mkdir(parents=True)
    for number, masks in enumerate(zip(*objects, strict=True), 1):
        pixels = sum(n * m.to_array(300, 400).astype(np.uint8) for n, m in enumerate(masks, 1) if m)
        pixels[0] = 255  # DAVIS marks pixels that are no object's.
        image = Image.fromarray(pixels)
        image.putpalette(list(range(256)) * 3)
        image.save(f"davis/Annotations/480p/pair/{number:05d}.png")
    protocol, scores = overall("davis", "moth")
    assert "VOTS" in protocol and "masks" in protocol
    assert 0.7 < scores["accuracy"] < 0.8 and scores["quality"] > scores["accuracy"]


def test_a_video_with_its_ground_truth_beside_it():
    write_video(Path("mine/take 1.mp4"), FRAMES)
    Path("mine/take 1.txt").write_text(box_rows(BOXES))
    assert overall("mine/take 1.mp4", "kcf")[1]["precision_score"] == 1
    assert "is ready" in cli("workspace", "new", "--sequences", "mine").stdout
    assert len(training_entries(Path("mine"))) == 1


def test_absence_picks_the_long_term_protocol_and_never_fails_a_tracker():
    frames, _, masks = zip(*draw_pair(), strict=True)
    write_frames(Path("data/away"), frames)
    rows = (region_text(each.box) if each else "nan,nan,nan,nan" for each in masks)
    Path("data/away/groundtruth.txt").write_text("\n".join(rows))
    protocol, scores = overall("data", "moth")
    assert "long-term" in protocol and scores["f_score"] > 0.85
    protocol, scores = overall("data", "moth", protocol="short-term")
    assert "short-term" in protocol and scores["failures"] == 0 and scores["eao"] > 0.8


def test_stray_copies_are_no_targets():
    for labels in (
        write_otb(Path("otb"), "a") / "groundtruth_rect.txt",
        write_flat(Path("vot"), "a") / "groundtruth.txt",
    ):
        for stem in (f"{labels.stem}_old", f"{labels.stem} (1)", f"{labels.stem} - Copy"):
            shutil.copy(labels, labels.with_stem(stem))
        (sequence,) = find_dataset(labels.parent.parent).sequences
        assert [each.source.name for each in sequence.targets.values()] == [labels.name]


@pytest.mark.parametrize("write", [write_otb, write_flat])
def test_exif_rotation_and_odd_names_change_no_score(write):
    write(Path("plain"), "a")
    folder = write(Path("turned [x]"), "a").rename("turned [x]/caf\udce9 [1]")
    Path("turned [x]/list.txt").unlink(missing_ok=True)
    exif = Image.Exif()
    exif[0x0112] = 6
    for file in folder.rglob("*.jpg"):
        Image.open(file).transpose(Image.Transpose.ROTATE_90).save(file, exif=exif, quality=95)
    plain, turned = (next(iter(overall(d, "moth")[1].values())) for d in ("plain", "turned [x]"))
    assert turned == pytest.approx(plain, abs=0.03) and plain > 0.8


def test_sequences_inside_the_workspace_are_left_alone():
    folder = write_flat(Path("ws/sequences"), "a")
    before = {file: file.read_bytes() for file in folder.iterdir()}
    assert "lie inside" in refused("workspace", "ws", "--sequences", "ws/sequences")
    assert before == {file: file.read_bytes() for file in folder.iterdir()}


def test_a_plugins_layout(with_plugins):
    write_frames(Path("data/stills"), FRAMES)
    Path("data/labels.json").write_text(json.dumps(BOXES))
    assert "Labels in JSON" in cli("eval", "data", "kcf").stdout
    with pytest.raises(SotkitError, match="Did you mean 'lasot'"):
        find_dataset(Path("data"), "lassot")

"""The mask trackers, on the real SAM 2.1."""

import os
import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest
import torch
from support import cli, clip, follow, python, write_rolling_ball, write_video

import sotkit
from sotkit import Polygon, SotkitError
from sotkit.adapters.vot.demo import draw_pair
from sotkit.datasets import find_dataset
from sotkit.trackers.labelling.run import verified_track
from sotkit.trackers.sam2.box_fit import SteadyBox
from sotkit.trackers.sam2.model import STAGES
from sotkit.trackers.sam2.segmenter import Segmenter, window_at

FRAMES, FIRST, SECOND = zip(*draw_pair(), strict=True)
pytestmark = pytest.mark.usefixtures("sam")
both = pytest.mark.parametrize("name", ["sam2-window", "moth-mask"])


@both
@pytest.mark.parametrize("start", ["box", "polygon", "mask"])
def test_any_region_starts_a_mask(name, start):
    mask = FIRST[0]
    region = {"box": mask.box, "polygon": mask.polygon, "mask": mask}[start]
    result = follow(sotkit.create(name), FRAMES[:6], region)[-1]
    assert result.mask.overlap(FIRST[5]) > 0.85 and result.box.overlap(FIRST[5].box) > 0.8
    assert isinstance(result.polygon, Polygon)


@both
def test_an_absent_target_is_lost_and_has_no_mask(name):
    results = follow(sotkit.create(name), FRAMES[12:26], SECOND[12].box)
    assert all(each.lost and not each.mask for each in results[3:9])
    assert not results[-1].lost and results[-1].mask.overlap(SECOND[25]) > 0.8


@both
def test_a_target_is_found_again_far_away(name):
    frames, boxes = clip("jump", 60)
    assert follow(sotkit.create(name), frames[46:], boxes[46])[-1].box.overlap(boxes[-1]) > 0.7


def test_the_filter_objects_to_a_mask_that_slides_away_but_not_for_ever():
    frames, boxes = clip("glide", 25)
    steady, places = SteadyBox(frames[0], boxes[0], boxes[0]), []
    for n, (frame, box) in enumerate(zip(frames, boxes, strict=True)):
        steady.look(frame)
        places.append(steady.objection_to(box.moved(box.w * (n >= 10), 0)))
        steady.update(frame, box)
    assert not any(places[:10]) and places[10].overlap(boxes[10]) > 0.8 and not any(places[-5:])


def test_a_target_that_left_as_a_sliver_is_searched_for_whole():
    frames, boxes = clip("glide", 1)
    leaving = [
        cv2.warpAffine(frames[0], np.array([[1.0, 0, -dx], [0, 1, 0]]), (400, 300))
        for dx in [*range(0, 45, 15), *range(45, 100, 3)]
    ]
    back = [np.roll(frames[0], (100, 250), (0, 1))] * 5
    result = follow(sotkit.create("sam2-window"), leaving + back, boxes[0])[-1]
    assert not result.lost and result.mask.box.overlap(boxes[0].moved(250, 100)) > 0.7


def test_a_correction_keeps_the_first_frame_and_targets_share_the_model():
    tracker, other = sotkit.create("sam2-window"), sotkit.create("moth-mask")
    follow(tracker, FRAMES[:2], FIRST[0])
    first = tracker.plugin._segmenter._bank.as_inputs()[0][0]
    assert tracker.correct(FRAMES[30], FIRST[30].box).mask.overlap(FIRST[30]) > 0.85
    assert tracker.update(FRAMES[31]).mask.overlap(FIRST[31]) > 0.85
    assert (tracker.plugin._segmenter._bank.as_inputs()[0][0] == first).all()
    assert tracker.plugin._model is other.plugin._model


def test_the_graphs_follow_transformers_own_video_model(sam):
    """Both see the same window of four frames, and keep every memory."""
    from transformers import Sam2VideoInferenceSession

    from sotkit.trackers.components.sampling import resampled, sample
    from sotkit.trackers.sam2.stages import load_published

    model, box = sotkit.create("sam2-window").plugin._model, FIRST[0].box
    window, frames = window_at(box.centre, 200, FRAMES[0]), FRAMES[:8:2]
    crops = np.stack([sample(each, window, (320, 320))[..., ::-1] for each in frames]) / 255
    crops = (crops - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225)
    video = torch.tensor(crops, dtype=torch.float32).permute(0, 3, 1, 2)
    stock = load_published(sam, 320)
    session = Sam2VideoInferenceSession(video, 320, 320, dtype=torch.float32)
    segmenter = Segmenter(model, recent=6, spacing=1)
    mask = segmenter.anchor(frames[0], FIRST[0], window)
    pixels = resampled(255 * mask.to_array(300, 400).astype(np.uint8), window, (320, 320)) > 127
    session.add_mask_inputs(session.obj_id_to_idx(1), 0, torch.tensor(pixels)[None, None].float())
    session.obj_with_new_inputs = [1]
    stock(session, frame_idx=0)
    for number in (1, 2, 3):
        theirs = stock(session, frame_idx=number).pred_masks[0, 0].numpy()
        proposals = segmenter.propose(segmenter.view(frames[number], window), None)
        segmenter.remember(ours := max(proposals, key=lambda each: each.overlap))
        assert sotkit.Mask(ours.logits > 0).overlap(sotkit.Mask(theirs > 0)) > 0.96
        assert np.corrcoef(ours.logits.ravel(), theirs.ravel())[0, 1] > 0.95


def test_the_torch_stages_that_a_gpu_runs_give_the_same_mask(sam):
    from sotkit.trackers.sam2.conversion import on_device

    expected = follow(sotkit.create("sam2-window"), FRAMES[:3], FIRST[0].box)[-1]
    tracker, stages = sotkit.create("sam2-window", threads=2), on_device(sam, 320, "cpu")
    assert follow(tracker, FRAMES[:3], FIRST[0].box)[-1].mask.overlap(expected.mask) > 0.98
    vars(tracker.plugin._model).update({name: stages[name] for name in STAGES})
    assert follow(tracker, FRAMES[:3], FIRST[0].box)[-1].mask.overlap(expected.mask) > 0.95


def test_once_converted_it_needs_neither_torch_nor_the_download():
    code = "import sys, sotkit; sotkit.create('sam2-window'); print('torch' in sys.modules)"
    assert python("-c", code, env=os.environ | {"HF_HOME": "empty"}).stdout.strip() == "False"


def test_errors_name_their_cause(tmp_path):
    def said(before="", **variables):
        code = f"{before}import sotkit; sotkit.create('sam2-window')"
        environment = os.environ | {"XDG_CACHE_HOME": str(tmp_path / "cache")} | variables
        return python("-c", code, env=environment, check=False).stderr.splitlines()[-1]

    assert 'pip install ".[masks]"' in said("import sys; sys.modules['transformers'] = None; ")
    assert "Cannot download facebook/sam2.1-hiera-tiny" in said(HF_HOME="empty")
    whole = next(Path(os.environ["XDG_CACHE_HOME"]).glob("sotkit/sam2.1-320px*.zip"))
    (tmp_path / "cache/sotkit" / whole.name).write_bytes(whole.open("rb").read(9999))
    assert "is damaged. Delete it" in said()
    Path("other").mkdir()
    with pytest.raises(SotkitError, match="does not hold SAM"):
        sotkit.create("sam2-window", weights="other")


def test_labelling_follows_what_moves_resumes_and_feeds_training():
    boxes = write_rolling_ball(Path("videos/ball.mp4"), 36)
    command = ["train", "label", "videos", "-s", "targets=1", "-s", "stretch=8"]
    assert "holds 1 model-labelled tracks" in cli(*command).stdout
    (sequence,) = find_dataset(Path("runs/label")).sequences
    assert min(a.overlap(b) for a, b in zip(sequence.labels, boxes[::5], strict=True)) > 0.5
    assert sequence.attributes == ("model-labelled",) and sequence.rate == 5
    made = sequence.labels.source.stat().st_mtime_ns
    shutil.rmtree("runs/label/.done")
    assert cli(*command) and sequence.labels.source.stat().st_mtime_ns == made
    cli("train", "finetune-moth", "runs/label", "-s", "steps=3", "-s", "batch=8")
    tuned = sotkit.create("moth", weights="runs/finetune-moth/matcher.onnx")
    frames, boxes = clip("glide", 36)
    assert follow(tuned, frames, boxes[0])[-1].box.overlap(boxes[-1]) > 0.7


def test_labelling_says_when_nothing_moves():
    write_video(Path("videos/still.mp4"), FRAMES[:1] * 20)
    said = cli("train", "label", "videos", check=False)
    assert said.returncode and "No track could be verified" in said.stderr


def test_a_track_that_cannot_be_retraced_is_dropped():
    class Sliding(sotkit.Tracker):
        def init(self, frame, mask):
            self.mask = mask

        def update(self, frame):
            self.mask = sotkit.Mask(self.mask.patch, self.mask.x + 6, self.mask.y)
            return sotkit.Result(self.mask.box, mask=self.mask)

    assert verified_track(Sliding(), FRAMES[:9], FIRST[0]) is None
    assert verified_track(sotkit.create("sam2-window"), FRAMES[:9], FIRST[0])

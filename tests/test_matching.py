"""moth's matching network: its geometry, its shipped weights, and what it adds to the filter."""

from pathlib import Path

import cv2
import numpy as np
import onnx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import clip, follow

import sotkit
from sotkit import Box, SotkitError
from sotkit.trackers.components.peaks import find_peak
from sotkit.trackers.moth.geometry import CENTRES, template_weights
from sotkit.trackers.moth.matcher import FORMAT_NOTE, SHIPPED, Matcher
from sotkit.trackers.moth.prediction import Prediction

PLACES = np.dstack(np.meshgrid(CENTRES, CENTRES)).reshape(-1, 2)


@given(st.floats(4, 60), st.floats(4, 60), st.floats(1, 60), st.floats(1, 60))
def test_a_template_reads_evenly_spaced_points_of_its_box(x, y, w, h):
    points = template_weights(Box(x, y, w, h)) @ PLACES
    expected = [(x + w * (c + 0.5) / 5, y + h * (r + 0.5) / 5) for r, c in np.ndindex(5, 5)]
    assert np.allclose(points, expected, atol=1e-3)


@given(st.floats(-20, 20), st.floats(-20, 20), st.integers(24, 40), st.integers(24, 40))
def test_a_bump_of_scores_appears_at_its_shift(dx, dy, rows, columns):
    scores = np.exp(-((PLACES - (64 + dx, 64 + dy)) ** 2).sum(1) / 50).astype(np.float32)
    prediction = Prediction(Box(10, 20, 256, 256), scores, None, None)
    peak = find_peak(prediction.by_shift((rows, columns), (6, 8)), subcell=True)
    assert (peak.dx * 6, peak.dy * 8) == pytest.approx((2 * dx, 2 * dy), abs=2.5)


@pytest.mark.parametrize(("degrees", "stretch"), [(0, 1), (25, 1), (0, 1.35), (180, 0.8)])
def test_the_shipped_network_finds_a_moved_turned_or_stretched_target(degrees, stretch):
    frames, boxes = clip("glide", 50)
    frame, box, matcher = frames[-1], boxes[-1], Matcher(SHIPPED)
    matcher.start(frame, box)
    change = cv2.getRotationMatrix2D(box.centre, degrees, 1)
    change[0] = change[0] * stretch + (0, 0, box.centre[0] * (1 - stretch) + 30)
    truth = Box.around(*box.moved(30, 0).centre, box.w * stretch, box.h)
    match = matcher.match(matcher.predict(cv2.warpAffine(frame, change, (400, 300)), box), truth)
    assert match.box.overlap(truth) > 0.7 and match.score > 0.3
    assert matcher.predict(frame, box.moved(0, 3 * box.h)).scores.max() < 0.3


def test_the_shipped_network_cannot_saturate_without_vnni():
    tensors = map(onnx.numpy_helper.to_array, onnx.load(SHIPPED).graph.initializer)
    weights = [each for each in tensors if each.dtype == np.int8 and each.ndim == 4]
    assert len(weights) == 10 and max(abs(each.astype(int)).max() for each in weights) <= 64


def test_unusable_weights_are_named():
    newer = onnx.load(SHIPPED)
    onnx.helper.set_model_props(newer, {FORMAT_NOTE: "2"})
    onnx.save(newer, "newer.onnx")
    Path("cut.onnx").write_bytes(SHIPPED.read_bytes()[:5000])
    for name, cause in (("newer", "newer sotkit"), ("cut", "damaged"), ("gone", "No such file")):
        with pytest.raises(SotkitError, match=rf"{name}\.onnx.*{cause}"):
            sotkit.create("moth", weights=f"{name}.onnx")


def test_moth_tracks_without_any_weights():
    frames, boxes = clip("jump", 60)
    tracker = sotkit.create("moth", network=False, weights="gone.onnx")
    assert follow(tracker, frames, boxes[0])[-1].box.overlap(boxes[-1]) > 0.7


def test_moth_follows_a_change_of_shape_that_a_filter_alone_cannot():
    frames, boxes = clip("glide", 50)
    frame, box = frames[-1], boxes[-1]
    stretches = np.linspace(1, 1.8, 50)
    changes = [np.array([[s, 0, box.centre[0] * (1 - s)], [0, 1, 0]]) for s in stretches]
    frames = [cv2.warpAffine(frame, change, (400, 300)) for change in changes]
    truth = Box.around(*box.centre, 1.8 * box.w, box.h)
    alone, helped = (
        follow(sotkit.create("moth", network=network), frames, box)[-1].box.overlap(truth)
        for network in (False, True)
    )
    assert helped > max(alone + 0.1, 0.75)

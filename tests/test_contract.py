"""What every registered tracker promises."""

import contextlib
import math
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from support import clip, follow

import sotkit
from sotkit.frames import FrameConverter
from sotkit.registry import plugin_entries

# The baselines behave as OpenCV made them.
NAMES = sorted(name for name in plugin_entries() if not name.startswith("opencv-"))


@pytest.fixture(scope="module", params=NAMES)
def create(request):
    name = request.param
    if name in ("sam2-window", "moth-mask"):
        request.getfixturevalue("sam")
    options = {"weights": request.getfixturevalue("vgg_weights")} if "vgg" in name else {}
    return lambda: sotkit.create(name, **options)


@pytest.fixture(scope="module")
def tracker(create):
    return create()


def assert_valid(result, frame):
    height, width = frame.shape[:2]
    x, y, w, h = result.box
    assert all(type(value) is float and math.isfinite(value) for value in result.box)
    assert 0 < w <= width and 0 < h <= height
    assert -w < x < width and -h < y < height
    assert 0 <= result.confidence <= 1 and type(result.lost) is bool


def follow_unaided(tracker, frames, box):
    """The core mends a NaN; a built-in tracker must not need that."""
    tracker.init(frames[0], box)
    for frame in frames[1:]:
        raw = tracker.plugin.update(FrameConverter(("color",))(frame))
        assert np.isfinite([*raw.box, raw.confidence]).all() and min(raw.box[2:]) > 0
    assert_valid(tracker.update(frames[-1]), frames[-1])


def test_follows_a_moving_target(tracker):
    frames, boxes = clip("glide", 25)
    results = follow(tracker, frames, boxes[0])
    assert results[-1].box.overlap(boxes[-1]) > 0.5
    assert not any(result.lost for result in results)


def test_confidence_falls_when_the_target_is_gone(tracker):
    frames, boxes = clip("glide", 8)
    seen = follow(tracker, frames, boxes[0])[-1]
    elsewhere = np.ascontiguousarray(clip("jump")[0][-1][::-1] // 2)
    assert tracker.update(elsewhere).confidence < 0.8 * seen.confidence


def test_init_resets_everything(tracker, create):
    frames, boxes = clip("jump")
    fresh = follow(create(), frames[45:56], boxes[45])
    follow(tracker, clip("zoom", 5)[0], (5, 5, 90, 30))
    assert follow(tracker, frames[45:56], boxes[45]) == fresh


def test_a_reused_buffer_is_neither_changed_nor_misleading(tracker):
    frames, boxes = clip("glide", 6)
    expected = follow(tracker, frames, boxes[0])
    buffer = frames[0].copy()
    tracker.init(buffer, boxes[0])
    for frame, result in zip(frames[1:], expected, strict=True):
        buffer[:] = frame
        assert tracker.update(buffer) == result
        assert (buffer == frame).all() and buffer.flags.writeable


@pytest.mark.parametrize(
    "convert",
    [
        lambda frame: Image.fromarray(frame[..., ::-1]),
        lambda frame: cv2.cvtColor(frame, cv2.COLOR_BGR2BGRA),
        np.asfortranarray,
        lambda frame: frame[..., ::-1].copy()[..., ::-1],
    ],
    ids=["pil", "bgra", "strided", "reversed"],
)
def test_every_form_of_a_frame_gives_the_same_boxes(tracker, convert):
    frames, boxes = clip("glide", 3)
    assert follow(tracker, [*map(convert, frames)], boxes[0]) == follow(tracker, frames, boxes[0])


@pytest.mark.parametrize(
    "box",
    [
        (64.68, 41.68, 32.64, 32.64),
        (100, 100, 1, 80),
        (100, 100, 0.2, 0.2),
        (0, 0, 400, 300),
        (-50, -50, 900, 900),
        (-122.5, 40, 123, 60),
        (399, 299, 50, 50),
    ],
)
def test_awkward_boxes(tracker, box):
    follow_unaided(tracker, clip("glide", 3)[0], box)


@pytest.mark.parametrize("level", [0, 128])
def test_flat_frames(tracker, level):
    flat = np.full((300, 400, 3), level, np.uint8)
    frames, boxes = clip("glide", 2)
    follow_unaided(tracker, [flat] * 3, boxes[0])
    follow_unaided(tracker, [*frames, flat, flat], boxes[0])


def test_grey_frames_give_the_boxes_of_their_bgr_form(tracker):
    greys = [frame[:, 30:, 1] for frame in clip("glide", 3)[0]]  # Windows pass the left edge.
    forms = (np.asarray, Image.fromarray, lambda grey: np.dstack([grey] * 3))
    plain, pil, bgr = (follow(tracker, [*map(f, greys)], (14, 120, 52, 60))[-1].box for f in forms)
    assert plain == pil == pytest.approx(bgr, abs=0.3)


def test_a_still_grey_target_stays_put(tracker):
    frames, boxes = clip()
    grey = cv2.cvtColor(frames[0], cv2.COLOR_BGR2GRAY)
    result = follow(tracker, [grey] * 15, boxes[0])[-1]
    assert result.box.overlap(boxes[0]) > 0.8 and not result.lost


def test_noise_does_not_make_the_box_run_away(tracker):
    rng = np.random.default_rng(0)
    length = 30 if "vgg" in tracker.name or tracker.plugin.gives_masks else 300
    frames = rng.integers(256, size=(length, 120, 160, 3), dtype=np.uint8)
    for result in follow(tracker, frames, (60, 40, 30, 30)):
        assert_valid(result, frames[0])
        assert 7.5 <= min(result.box[2:]) <= max(result.box[2:]) <= 120


def test_a_huge_target_in_4k_takes_bounded_memory(tracker):
    frames = [cv2.resize(frame, (3840, 2160)) for frame in clip("glide", 2)[0]]
    tracemalloc.start()
    results = follow(tracker, [*frames, frames[0] // 8], (200, 100, 3000, 1900))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert_valid(results[-1], frames[0])
    # The darkened frame is one of these, and a mask is drawn from floats.
    assert peak < (2 + tracker.plugin.gives_masks) * frames[0].nbytes


def test_threads_do_not_disturb_each_other(create):
    jobs = [(create(), clip(scene, 8)[0], clip(scene)[1][0]) for scene in ("glide", "zoom")]
    with ThreadPoolExecutor(2) as threads:
        assert list(threads.map(lambda job: follow(*job), jobs)) == [follow(*job) for job in jobs]


coordinates = st.floats(-80, 120) | st.sampled_from([0.0, 1e-9, 1e18, math.inf, math.nan])


@settings(max_examples=25)
@given(
    st.sampled_from([(1, 1), (2, 90), (90, 3, 1), (50, 70, 3), (33, 47, 4)]),
    st.tuples(coordinates, coordinates, coordinates, coordinates) | st.just((0, 0, 9, 9)),
    st.integers(0, 99),
)
def test_odd_input_ends_in_a_result_or_a_sotkit_error(tracker, shape, box, seed):
    frames = np.random.default_rng(seed).integers(256, size=(4, *shape), dtype=np.uint8)
    with contextlib.suppress(sotkit.SotkitError):
        follow_unaided(tracker, frames, box)

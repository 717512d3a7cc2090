import os
import zipfile

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from support import clip, follow, python

import sotkit
from sotkit import Box, SotkitError
from sotkit.images import read_frame
from sotkit.trackers.moth import matcher
from sotkit.trackers.regression.architecture import NETWORKS, Architecture
from sotkit.trackers.regression.crops import MOTIONLESS, crop, from_corners, to_corners
from sotkit.trackers.regression.flow import optical_flow
from sotkit.trackers.regression.network import Networks
from sotkit.trackers.regression.runtime import onnx_parts, torch_parts
from sotkit.trackers.regression.weights import SHIPPED, WeightsFile

boxes = st.builds(Box, *[st.floats(-50, 50)] * 2, *[st.floats(5, 90)] * 2)


@pytest.mark.parametrize(
    ("name", "count"),
    list(
        zip(
            NETWORKS,
            [111414660, 73654308, 113737124, 151485860, 22263172, 12814372, 24585636, 34022820],
            strict=True,
        )
    ),
)
def test_the_papers_parameter_counts(name, count):
    with torch.device("meta"):
        assert sum(each.numel() for each in Networks([name], Architecture()).parameters()) == count


@given(boxes, boxes)
def test_corners_round_trip(box, around):
    assert from_corners(to_corners(box, around), around) == pytest.approx(box, abs=1e-2)
    assert to_corners(box, box) == pytest.approx(MOTIONLESS)


def test_a_crop_centres_its_target_and_fills_with_the_mean():
    frame = np.zeros((60, 80, 3), np.uint8)
    frame[:30, 20:60] = 255
    patch = crop(frame, Box(20, 0, 40, 30), Architecture(side=120))
    assert (patch[33:87, 32:88] == 255).all() and not patch[33:, 1:28].any()
    assert (patch[:28] == (104, 117, 123)).all()


@pytest.mark.parametrize("method", ["farneback", "dis"])
def test_flow_is_in_crop_pixels_from_previous_to_current(method):
    architecture, frame, box = Architecture(flow=method), clip()[0][0], Box(40, 110, 60, 60)
    flow = optical_flow(
        *(crop(frame, b, architecture) for b in (box, box.moved(-4, 2))), architecture
    )
    assert np.median(flow, (0, 1)) == pytest.approx(np.array([4, -2]) * 227 / 120, abs=0.5)


def test_the_shipped_weights_are_complete_and_small():
    assert sorted(WeightsFile(SHIPPED).networks) == sorted(NETWORKS)
    assert SHIPPED.stat().st_size + matcher.SHIPPED.stat().st_size < 30e6


def test_int8_weights_cannot_saturate_without_vnni():
    import onnx

    for part in ("image", "flow", *NETWORKS):
        tensors = onnx.load_from_string(WeightsFile(SHIPPED).graph(part)).graph.initializer
        int8 = [onnx.numpy_helper.to_array(t) for t in tensors if t.data_type == t.INT8]
        assert max(np.abs(each.astype(int)).max() for each in int8) <= 64


def test_torch_runs_the_same_weights():
    weights, (frames, truths) = WeightsFile(SHIPPED), clip()
    crops = np.stack([crop(frame, truths[0], weights.architecture) for frame in frames[:4:3]])
    answers = [
        parts["goturn"](parts["image"](crops).reshape(1, -1))
        for parts in (onnx_parts(weights, "goturn"), torch_parts(weights, "goturn", "cpu"))
    ]
    assert np.allclose(*answers, atol=0.06)
    assert np.allclose(answers[0], to_corners(truths[3], truths[0]), atol=0.4)


@pytest.mark.parametrize("form", ["array", "pil", "file"])
def test_the_network_sees_blue_first_as_in_training(form):
    blue = Image.new("RGB", (90, 90), "blue")
    blue.save("blue.png")
    frame = {"array": np.asarray(blue)[..., ::-1], "pil": blue, "file": read_frame("blue.png")}
    tracker = sotkit.create("goturn")
    tracker.init(frame[form], (30, 30, 30, 30))
    assert (tracker.plugin._previous == (255, 0, 0)).all()


@pytest.mark.parametrize("name", ["goturn", "flow1s", "flow3s"])
def test_threads_change_no_box(name):
    frames, truths = clip("glide", 10)
    one, two = (follow(sotkit.create(name, threads=n), frames, truths[0]) for n in (1, 2))
    assert one == two


def test_tracking_imports_no_torch():
    code = "import sys, sotkit; sotkit.create('flow3s'); print({'torch', 'numba'} & {*sys.modules})"
    assert python("-c", code).stdout.strip() == "set()"


@pytest.mark.parametrize("damage", ["truncated", "flipped", "foreign", "other-zip", "bad-graph"])
def test_unusable_weights_are_named(damage, tmp_path):
    content, file = SHIPPED.read_bytes(), tmp_path / f"{damage}.sotkit"
    if damage in ("other-zip", "bad-graph"):
        with zipfile.ZipFile(file, "w") as archive, zipfile.ZipFile(SHIPPED) as shipped:
            for name in shipped.namelist():
                keep = damage == "bad-graph" and name.endswith(".json")
                archive.writestr(name, shipped.read(name) if keep else "[]")
    else:
        flipped = content[:50_000] + bytes(100) + content[50_100:]
        file.write_bytes({"truncated": content[:-999], "flipped": flipped}.get(damage, b"\x80\x04"))
    with pytest.raises(SotkitError, match=rf"{damage}\.sotkit is damaged"):
        sotkit.create("flow2s", weights=file)


@pytest.mark.skipif(torch.cuda.is_available(), reason="there is a GPU")
def test_a_missing_gpu_is_named():
    with pytest.raises(SotkitError, match="0 CUDA GPUs"):
        sotkit.create("flow2s", device="cuda")


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")
def test_a_gpu_tracks():
    frames, truths = clip("glide", 20)
    result = follow(sotkit.create("flow3s", device="cuda"), frames, truths[0])[-1]
    assert result.box.overlap(truths[-1]) > 0.6


def test_tracking_leaves_no_telemetry(tmp_path):
    environment = {key: value for key, value in os.environ.items() if "TELEMETRY" not in key}
    environment |= {"HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path)}
    environment.pop("CI", None)
    python("-c", "import sotkit; sotkit.create('flow2s')", env=environment)
    assert list(tmp_path.iterdir()) == []

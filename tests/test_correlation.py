"""The correlation trackers' parts against independent references, and their recovery."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import clip, follow, python

import sotkit
from sotkit import SotkitError
from sotkit.trackers.components.background_aware import BackgroundAwareFilter
from sotkit.trackers.components.features import centred
from sotkit.trackers.components.fourier import Fourier, of_plane, to_plane
from sotkit.trackers.components.hog import fhog
from sotkit.trackers.components.kernel_filter import KernelFilter, _expm1
from sotkit.trackers.components.moth_flame import maximise
from sotkit.trackers.components.patches import bgr_patch, grey_patch, zoomed_patches
from sotkit.trackers.components.peaks import find_peak
from sotkit.trackers.components.sampling import sample
from sotkit.trackers.components.spectra import energy, moved
from sotkit.trackers.components.template import _correlation

sides = st.integers(2, 40)


@given(
    st.tuples(st.integers(1, 90), st.integers(1, 90), st.sampled_from([1, 3, 4])),
    st.tuples(*[st.floats(-150, 150)] * 2, *[st.floats(0.5, 300)] * 2),
    st.tuples(sides, sides),
)
def test_compiled_patches_are_opencvs_wherever_the_window_lies(shape, window, size):
    frame = np.random.default_rng(0).integers(256, size=shape, dtype=np.uint8)
    ours, theirs = (cut(frame, sotkit.Box(*window), size) for cut in (bgr_patch, sample))
    assert ours.shape == theirs.shape and np.abs(ours.astype(int) - theirs).max() <= 1


def test_each_zoomed_patch_is_that_of_its_own_window():
    grey, box = clip("glide", 1)[0][0][..., 0].copy(), sotkit.Box(40.3, 90.6, 30, 42)
    stack = zoomed_patches(grey, box, (24, 32), zooms := np.array([0.8, 1, 1.1]))
    expected = np.vstack([grey_patch(grey, box.scaled(zoom), (24, 32)) for zoom in zooms])
    assert np.abs(stack.astype(int) - expected).max() <= 1


def plain_fhog(grey):
    """The published definition, step by step."""
    rows, columns = np.array(grey.shape) // 4
    dy, dx = (each[: 4 * rows, : 4 * columns] for each in np.gradient(grey / 255))
    bins = np.floor(np.arctan2(dy, dx) % (2 * np.pi) * 9 / np.pi + 0.5 + 1e-9).astype(int) % 18
    down, across = (
        np.maximum(1 - abs((np.arange(4 * n) + 0.5) / 4 - 0.5 - np.arange(n)[:, None]), 0)
        for n in (rows, columns)
    )
    signed = np.dstack([down @ (np.hypot(dx, dy) * (bins == n)) @ across.T / 16 for n in range(18)])
    signed[[0, -1]] *= 8 / 7
    signed[:, [0, -1]] *= 8 / 7
    unsigned = signed[..., :9] + signed[..., 9:]
    e = (unsigned**2).sum(2)
    blocks = np.pad(
        (e[1:, 1:] + e[:-1, 1:] + e[1:, :-1] + e[:-1, :-1] + 1e-4 / 1024) ** -0.5, 1, "edge"
    )
    factors = np.array([blocks[1:, 1:], blocks[:-1, 1:], blocks[1:, :-1], blocks[:-1, :-1]])
    signed, unsigned = (np.minimum(each * factors[..., None], 0.2) for each in (signed, unsigned))
    return np.dstack([signed.sum(0) / 2, unsigned.sum(0) / 2, *(0.2357 * signed.sum(3))])


@given(st.integers(8, 70), st.integers(8, 70), st.sampled_from([3, 256]))
def test_fhog_follows_its_definition(height, width, levels):
    grey = np.random.default_rng(height).integers(levels, size=(height, width), dtype=np.uint8)
    features = fhog(grey)
    assert np.allclose(features[..., :31], plain_fhog(grey), atol=1e-4)
    assert not features[..., 31].any()


@given(sides, sides, st.sampled_from([1, 5, 32, 64]))
def test_transforms_agree_with_numpy(rows, columns, channels):
    x = np.random.default_rng(rows).normal(size=(rows, columns, channels)).astype(np.float32)
    fourier = Fourier((rows, columns))
    spectrum = fourier.of_map(x)
    assert np.allclose(
        spectrum[:, :, 0, :channels] + 1j * spectrum[:, :, 1, :channels],
        np.fft.rfft2(x, axes=(0, 1)),
        atol=1e-3,
    )
    assert energy(spectrum, columns) == pytest.approx((x**2).sum(), rel=1e-4)
    plane = x[..., 0].copy()
    assert np.allclose(to_plane(of_plane(plane, fourier.sides), fourier.sides), plane, atol=1e-4)
    rolled = fourier.of_map(np.roll(x, (1, -2), (0, 1)))
    assert np.allclose(moved(spectrum, columns, -2.0, 1.0), rolled, atol=1e-3)


def test_the_filter_solves_kernel_ridge_regression():
    x, z = np.random.default_rng(0).random((2, 5, 6, 3), np.float32)
    fourier = Fourier((5, 6))
    filter_ = KernelFilter(fourier, 1.0, kernel_sigma=0.5, channels=3)
    filter_.learn(fourier.of_map(x), 1)

    def shifts(features):
        return np.array([np.roll(features, (-r, -c), (0, 1)).ravel() for r, c in np.ndindex(5, 6)])

    def kernel(a, b):
        return np.exp(-((shifts(a)[:, None] - shifts(b)) ** 2).mean(2) / 0.25)

    labels = [np.exp(-(min(r, 5 - r) ** 2 + min(c, 6 - c) ** 2) / 2) for r, c in np.ndindex(5, 6)]
    alpha = np.linalg.solve(kernel(x, x) + 1e-4 * np.eye(30), labels)
    assert np.allclose(filter_.respond(fourier.of_map(z)).ravel(), kernel(z, x) @ alpha, atol=1e-4)


def test_the_background_aware_filter_sees_only_the_target():
    x, other = np.random.default_rng(0).normal(0, 0.2, (2, 32, 32, 8)).astype(np.float32)
    fourier = Fourier((32, 32))
    filter_ = BackgroundAwareFilter(fourier, (8, 8), 0.8)
    filter_.learn(fourier.of_map(x), 1)
    other[12:20, 12:20] = x[12:20, 12:20]
    peak = find_peak(filter_.respond(fourier.of_map(np.roll(other, (3, -5), (0, 1)))), False)
    assert peak == pytest.approx((-5, 3, filter_.respond(fourier.of_map(x))[0, 0]), abs=1e-4)


@pytest.mark.parametrize(
    ("cost", "optimum"),
    [
        (lambda p: (p**2).sum(1), 0),
        (lambda p: (p**2 - 10 * np.cos(2 * np.pi * p) + 10).sum(1), 0),
        (lambda p: 100 * (p[:, 1] - p[:, 0] ** 2) ** 2 + (1 - p[:, 0]) ** 2, 1),
    ],
    ids=["sphere", "rastrigin", "rosenbrock"],
)
def test_moths_find_the_optimum_and_repeat_with_their_seed(cost, optimum):
    def run(seed):
        bound = np.full(2, 5.12)
        return maximise(
            lambda p: -cost(p.T), -bound, bound, np.random.default_rng(seed), 100, 100, 150
        )

    places, scores = run(1)
    assert places[:, 0] == pytest.approx([optimum] * 2, abs=0.1) and scores[0] == scores.max()
    assert (run(1)[0] == places).all() and (run(2)[0] != places).any()


@pytest.mark.parametrize("options", [{"features": "grey"}, {"kernel": "linear"}, {"scale": True}])
def test_kcf_variants_track(options):
    frames, boxes = clip("glide", 30)
    assert (
        follow(sotkit.create("kcf", **options), frames, boxes[0])[-1].box.overlap(boxes[-1]) > 0.7
    )


def test_a_hundred_fresh_kcfs_agree_on_a_still_grey_target():
    frames, boxes = clip()
    grey = [frames[0][..., 1]] * 3
    (box,) = {follow(sotkit.create("kcf"), grey, boxes[0])[-1].box for _ in range(100)}
    assert box == boxes[0]


@pytest.mark.parametrize("name", ["mfokcf", "moth"])
@pytest.mark.parametrize("scene", ["zoom", "occlusion", "jump"])
def test_long_term_trackers_end_on_the_target(name, scene):
    frames, boxes = clip(scene)
    results = follow(sotkit.create(name), frames, boxes[0])
    assert results[-1].box.overlap(boxes[-1]) > 0.7
    assert results[49].lost == (scene == "occlusion")


def test_it_is_the_search_that_recovers_from_a_jump():
    frames, boxes = clip("jump", 53)
    for search, recovers in (("off", False), ("moths", True), ("exhaustive", True)):
        result = follow(sotkit.create("mfokcf", search=search), frames, boxes[0])[-1]
        assert (result.box.overlap(boxes[-1]) > 0.5) == recovers != result.lost


@pytest.mark.parametrize("name", ["mfokcf", "moth"])
def test_nothing_is_learnt_while_lost(name):
    frames, boxes = clip("glide", 12)
    blank = [np.full_like(frames[0], 90)] * 40
    straight = follow(sotkit.create(name), frames, boxes[0])
    paused = follow(sotkit.create(name), [*frames[:10], *blank, *frames[10:]], boxes[0])
    assert all(result.lost for result in paused[9:49])
    assert paused[-1].box == pytest.approx(straight[-1].box, abs=0.5)
    assert paused[-1].confidence == pytest.approx(straight[-1].confidence, abs=0.05)


def test_vgg_is_converted_once_and_then_needs_no_torch(vgg_weights):
    sotkit.create("mfokcf-vgg", weights=vgg_weights)
    code = f"import sys, sotkit; sotkit.create('mfokcf-vgg', weights={str(vgg_weights)!r})"
    assert python("-c", code + "; print('torch' in sys.modules)").stdout.strip() == "False"


def test_int8_vgg_agrees_with_torch(vgg_weights):
    from sotkit.trackers.components.vgg import WEIGHTS, load_network
    from sotkit.trackers.components.vgg_network import on_device

    patch = clip()[0][0][None, 100:196, 20:132].copy()
    pairs = zip(
        load_network(WEIGHTS.at(vgg_weights), "cpu", 1)(patch),
        on_device(vgg_weights, "cpu")(patch),
        strict=True,
    )
    assert all(np.corrcoef(int8.ravel(), exact.ravel())[0, 1] > 0.97 for int8, exact in pairs)


def test_vgg_errors_name_their_cause(tmp_path):
    with pytest.raises(SotkitError, match=r"Cannot download timm/vgg16\.tv_in1k"):
        sotkit.create("mfokcf-vgg")
    (tmp_path / "foreign").write_text("not weights")
    with pytest.raises(SotkitError, match="foreign is not VGG-16"):
        sotkit.create("mfokcf-vgg", weights="foreign")


@given(st.integers(0, 99), st.sampled_from([0.05, 0.5, 3.0]))
def test_the_template_response_is_a_correlation(seed, spread):
    patch, template = np.random.default_rng(seed).normal(1, spread, (2, 5, 7, 32)).astype("f")
    a, b = ((each - each.mean((0, 1))).ravel() for each in (patch, template + patch))
    assert _correlation(patch, template + patch) == pytest.approx(np.corrcoef(a, b)[0, 1], abs=1e-4)
    assert np.allclose(centred(patch.copy()).ravel(), a, atol=1e-4)
    assert _correlation(np.full_like(patch, 0.1), template) == 0


def test_the_kernel_is_exact_near_one_and_vanishes_far_from_it():
    x = -np.geomspace(1e-7, 100, 200, dtype=np.float32)
    assert np.allclose(_expm1(x), np.expm1(x), rtol=1e-5, atol=0)

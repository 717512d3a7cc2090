"""Each tracking mechanism earns its place: on a clip made for it, tracking is worse without."""

import cv2
import numpy as np
import pytest
from support import follow

import sotkit
from sotkit import Box
from sotkit.adapters.vot.demo import _texture
from sotkit.trackers.components import background_aware, redetection, reliability, template
from sotkit.trackers.components.fourier import Fourier
from sotkit.trackers.components.reliability import Cues, Reliability
from sotkit.trackers.components.verdict import LOST_BELOW, Verdict
from sotkit.trackers.components.verdict_weights import APPEARANCE
from sotkit.trackers.moth import geometry, matcher, prediction
from sotkit.trackers.moth import tracker as moth

SEEDS = range(3)
PLAIN = np.full((300, 400, 3), 110, np.uint8)


def look(seed):
    return _texture(np.random.default_rng([seed, 1]), 96, 96, shapes=30)


def scene(seed, boxes, turns=None, looks=None, size=(400, 300)):
    """Frames of an ellipse in each box. A look of None leaves it out."""
    background = _texture(np.random.default_rng(seed), *size, shapes=120) // 2 + 40
    looks = looks or [look(seed)] * len(boxes)
    return [
        background if own is None else pasted(background, own, box, turn)
        for box, turn, own in zip(boxes, turns or [0] * len(boxes), looks, strict=True)
    ]


def pasted(frame, texture, box, turn=0):
    place = np.array([[box.w / 96, 0, box.x], [0, box.h / 96, box.y]])
    place = place @ np.vstack([cv2.getRotationMatrix2D((48, 48), turn, 1), (0, 0, 1)])
    disc = cv2.circle(np.zeros((96, 96), np.uint8), (48, 48), 47, 1, cv2.FILLED)
    sprite, inside = (cv2.warpAffine(each, place, frame.shape[1::-1]) for each in (texture, disc))
    return cv2.copyTo(sprite, inside, frame.copy())


def path(count, step=2.0):
    return [Box(60 + step * n, 120, 56, 56) for n in range(count)]


def leap(seed):
    """It turns as it leaps, and leaves a grey double behind."""
    boxes = path(6) + [Box(120, 120, 56, 56)] * 3
    frames = [pasted(PLAIN, look(seed), box, 90 * (n > 5)) for n, box in enumerate(boxes)]
    grey = cv2.cvtColor(cv2.cvtColor(look(seed), cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR)
    return frames[:6] + [pasted(each, grey, boxes[5]) for each in frames[6:]], boxes


def roll(seed):
    """Its pattern slides while its outline stays, as on a ball."""
    looks = [np.roll(look(seed), 2 * n, axis=1) for n in range(30)]
    return scene(seed, boxes := path(30, 1), looks=looks), boxes


def spin(seed):
    return scene(seed, boxes := path(40, 4), [17 * n for n in range(40)]), boxes


def sprint(seed):
    return scene(seed, boxes := path(9, 27)), boxes


def crawl(seed):
    return scene(seed, boxes := path(150, 0.15)), boxes


def crossed(seed):
    frames = scene(seed, boxes := path(34, 0))
    covers = (Box(12 * n - 60, 110, 56, 76) for n in range(34))
    return [*map(pasted, frames, [look(9)] * 34, covers)], boxes


def morph(seed):
    looks = [cv2.addWeighted(look(seed), 1 - s, look(9), s, 0) for s in np.linspace(0, 1, 90)]
    return scene(seed, boxes := path(90, 1), looks=looks), boxes


def loose(seed):
    boxes = [box._replace(w=22) for box in path(60)]
    return [pasted(PLAIN, look(seed), box) for box in boxes], [box.scaled(1.3) for box in boxes]


def thin(seed):
    boxes = [Box(60 + n, 100 + n / 4, 170, 10) for n in range(90)]
    return scene(seed, boxes), boxes


def hue_alone(seed):
    """As bright as its background, so HOG cannot see it."""
    background = np.full((300, 400, 3), 120, np.uint8)
    green = np.full((96, 96, 3), (90, 156, 60), np.uint8)
    return [pasted(background, green, box) for box in path(15, 4 + seed)], path(15, 4 + seed)


def overlap(results, boxes):
    return np.mean([a.box.overlap(b) for a, b in zip(results[-3:], boxes[-3:], strict=True)])


def confidence(results, _):
    return results[-1].confidence


def no_prior(self, grid, step):
    return np.zeros(grid, np.float32)


LOCAL = {"search": "off"}
CASES = {
    "prior": (leap, "moth", LOCAL, (prediction.Prediction, "by_shift", no_prior), overlap),
    "pull": (roll, "moth", LOCAL, (moth, "_PULL", 0), overlap),
    "recent template": (morph, "moth", {}, (matcher, "_RECENT_RATE", 0), confidence),
    "long-term template": (morph, "mfokcf", {}, (template, "_RATE", 0), confidence),
    "fit to the first box": (loose, "moth", {}, (matcher, "_FIT_TRUST", 0), overlap),
    "stretched window": (thin, "moth", {}, (geometry, "_LONGEST", 99), overlap),
    "colour channels": (hue_alone, "moth", {"network": False}, {"colour": False}, overlap),
    "colour histogram": (hue_alone, "mfokcf", LOCAL, {"histogram": 0}, overlap),
    "looks": (sprint, "goturn", {}, {"looks": 1}, overlap),
    "kept crop": (crawl, "flow1s-light", {}, {"renew_below": 1}, overlap),
    "held crop": (crossed, "flow1s-light", {}, {"hold_below": -1}, overlap),
    "first crop": (crawl, "goturn", {"renew_below": 1}, {"first_share": 0}, overlap),
    "slow resizing": (spin, "flow2s-light", {}, {"resize_rate": 1}, overlap),
}


@pytest.mark.parametrize("mechanism", CASES)
def test_a_tracker_does_worse_without(mechanism, monkeypatch):
    clip, name, options, off, measure = CASES[mechanism]
    clips = [clip(seed) for seed in SEEDS]

    def score(**more):
        tracker = sotkit.create(name, **options, **more)
        return np.mean([measure(follow(tracker, f, boxes[0]), boxes) for f, boxes in clips])

    whole = score()
    if isinstance(off, tuple):
        monkeypatch.setattr(*off)
    assert whole > (score(**off) if isinstance(off, dict) else score()) + 0.02


def test_replay_keeps_an_earlier_look():
    fourier = Fourier((32, 32))
    maps = np.random.default_rng(0).normal(0, 0.2, (3, 32, 32, 8)).astype(np.float32)
    first, earlier, later = map(fourier.of_map, maps)
    filter_ = background_aware.BackgroundAwareFilter(fourier, (8, 8), 0.8)
    for spectrum in [first, *[earlier] * 40, *[later] * 40]:
        filter_.learn(spectrum, 0.04)
        filter_.keep(spectrum)
    assert filter_.respond(earlier)[0, 0] > 0.1  # Without replay it is about zero.


def test_the_long_term_template_stays_anchored_to_the_first_frame():
    (first, other), boxes = scene(0, path(2, 0), looks=[look(0), look(1)]), path(1)
    model = template.LongTermTemplate(first, boxes[0])
    patches = [model.extract(each, boxes[0]) for each in (first, other)]
    for _ in range(900):
        model.learn(patches[1], sure=True)
    assert model.respond(patches[0]) > model.respond_as_at_first(patches[1]) + 0.1


@pytest.fixture
def judge():
    judge = Reliability(Cues(0.55, 0.45, 0.3))
    judge.trust_colours(1)
    for _ in range(30):
        judge.learn(Cues(0.8, 0.6, 0.9))
    return judge


def test_a_place_without_the_targets_colours_is_vetoed(judge):
    turned = Cues(0.2, 0.15, 0.9)
    assert judge.prefers(Cues(0.8, 0.6, 0.8), turned)
    assert not judge.prefers(Cues(0.8, 0.6, 0.3), turned)


def test_the_bar_is_lower_after_a_sudden_fall(judge):
    other, fallen = Cues(0.48, 0.36, 0.54), Cues(0.33, 0.25, 0.4)
    for _ in range(3):
        judge.record(fallen)
    assert not judge.prefers(other, fallen)
    judge.record(Cues(0.8, 0.6, 0.9))
    assert judge.prefers(other, fallen)


@pytest.mark.parametrize("scans", [True, False])
def test_a_twin_that_was_seen_beside_the_target_is_not_taken_for_it(scans, monkeypatch):
    if not scans:
        monkeypatch.setattr(reliability.Reliability, "record_distractors", lambda *_: None)
    twin, boxes = Box(280, 40, 56, 56), path(50, 0)
    covers = (Box(min(4 * n - 60, 57), 117, 62, 62) for n in range(50))
    frames = [pasted(frame, look(0), twin) for frame in scene(0, boxes)]
    frames = [*map(pasted, frames, [look(9)] * 50, covers)]
    last = follow(sotkit.create("mfokcf", search="exhaustive"), frames, boxes[0])[-1]
    assert (last.box.overlap(twin) > 0.5) != scans


@pytest.mark.parametrize("name", ["moth", "mfokcf"])
def test_searches_cover_a_large_frame_in_parts(name):
    boxes = [Box(100, 100, 32, 32)] * 5 + [Box(1700, 900, 32, 32)] * 12
    frames = scene(0, boxes, size=(1920, 1080))
    results = follow(sotkit.create(name, search="exhaustive"), frames, boxes[0])
    assert results[4].lost and results[-1].box.overlap(boxes[-1]) > 0.7


EVERY_KIND = pytest.mark.parametrize("name", ["moth", "mfokcf", "kcf", "flow2s"])


@EVERY_KIND
def test_lost_lasts_after_an_exit(name):
    boxes = [Box(280 + 5 * n, 120, 56, 56) for n in range(90)]
    assert all(each.lost for each in follow(sotkit.create(name), scene(1, boxes), boxes[0])[25:])


@EVERY_KIND
def test_a_cut_is_not_learnt_and_black_frames_move_no_box(name):
    frames, other = scene(1, boxes := path(8, 0)), scene(2, boxes, looks=[None] * 8)
    results = follow(
        sotkit.create(name), frames + [0 * frames[0]] * 20 + other * 9 + frames, boxes[0]
    )
    assert all(each.lost for each in results[7:-8])
    assert {each.box for each in results[6:27]} == {results[6].box}
    assert name == "flow2s" or (not results[-1].lost and results[-1].box.overlap(boxes[0]) > 0.8)


@EVERY_KIND
def test_a_target_hidden_in_the_second_frame_sets_no_standard(name):
    looks = [look(1), *[None] * 30]
    results = follow(sotkit.create(name), scene(1, boxes := path(31, 0), looks=looks), boxes[0])
    assert all(each.lost for each in results)


@EVERY_KIND
def test_confidences_can_be_ranked(name):
    frames, boxes = morph(0)
    confidences = [each.confidence for each in follow(sotkit.create(name), frames[:40], boxes[0])]
    assert len(set(confidences)) == 39 and max(confidences) < 1


def test_lost_does_not_flicker_at_the_threshold():
    verdict = Verdict(APPEARANCE, [1] * 5)
    wavering = [0.9, 0.46, 0.52, 0.46, 0.3, 0.52, 0.46, 0.55, 0.7, 0.46]
    announced = [verdict.announce(each) for each in wavering]
    assert [lost for _, lost in announced] == [False] * 4 + [True] * 4 + [False] * 2
    assert all((confidence < LOST_BELOW) == lost for confidence, lost in announced)


@pytest.mark.parametrize("tried_above", [redetection._TRIED_ABOVE, 1])
def test_after_a_jump_a_place_that_does_not_win_is_tried(tried_above, monkeypatch):
    for name, value in ("_FOUND_ABOVE", 1), ("_CERTAIN_ABOVE", 1), ("_TRIED_ABOVE", tried_above):
        monkeypatch.setattr(redetection, name, value)
    boxes = [*path(12, 0), Box(280, 40, 56, 56)]
    frames = [pasted(PLAIN, look(0), box) for box in boxes]
    last = follow(sotkit.create("moth"), frames, boxes[0])[-1]
    assert (last.box.overlap(boxes[-1]) > 0.7) == (tried_above < 1)


@pytest.mark.parametrize("search", [True, False])
def test_a_network_finds_its_thumbnail_after_a_jump(search):
    boxes = [*path(8, 0), *[Box(280, 40, 56, 56)] * 6]
    frames = [pasted(PLAIN, look(0), box) for box in boxes]
    last = follow(sotkit.create("flow2s", search=search), frames, boxes[0])[-1]
    assert (last.box.overlap(boxes[-1]) > 0.6) == search != last.lost

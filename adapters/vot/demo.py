"""The demo's sequences, drawn at first use so that a workspace needs no download."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from sotkit import Box, Frame, Mask, Region
from sotkit.datasets import Labels, sequence_of
from sotkit.images import image_files

from .sequences import staged_files, write_list

SCENES = ("glide", "zoom", "occlusion", "jump")
LENGTH = 100
_WIDTH, _HEIGHT = 400, 300
_PILLAR = slice(165, 235)
_PAIR_LENGTH, _AWAY = 40, range(16, 22)


def write_sequences(destination: str) -> None:
    """The scenes with one box each. The toolkit calls this, as a `vot_downloader` entry point."""
    for scene in SCENES:
        frames, boxes = zip(*draw(scene), strict=True)
        _write(Path(destination, scene), frames, {"object": boxes})
    write_list(Path(destination), list(SCENES))


def write_all_sequences(destination: str) -> None:
    """Those, and one with masks, a second object and an absence."""
    frames, first, second = zip(*draw_pair(), strict=True)
    _write(Path(destination, "pair"), frames, {"1": first, "2": second})
    write_sequences(destination)
    write_list(Path(destination), [*SCENES, "pair"])


def _write(folder: Path, frames: tuple, objects: dict[str, tuple[Region | None, ...]]) -> None:
    (folder / "color").mkdir(parents=True, exist_ok=True)
    for number, frame in enumerate(frames, 1):
        (folder / f"color/{number:08d}.jpg").write_bytes(cv2.imencode(".jpg", frame)[1].data)
    labels = {name: Labels.of(folder, regions) for name, regions in objects.items()}
    sequence = sequence_of(folder.name, image_files(folder / "color"), labels)
    for name, text in staged_files(sequence, scores_absence=False).items():
        (folder / name).write_text(text)


def draw(scene: str) -> Iterator[tuple[Frame, Box]]:
    """A textured object over a panning background, and its true box, frame by frame."""
    rng = np.random.default_rng(SCENES.index(scene))
    background = _texture(rng, _WIDTH + LENGTH, _HEIGHT, shapes=120) // 2 + 40
    target, pillar = _texture(rng, 96, 96, shapes=30), _texture(rng, 70, _HEIGHT, shapes=0) // 2
    for n in range(LENGTH):
        box = _place(scene, n / LENGTH)
        frame = background[:, n // 2 : n // 2 + _WIDTH].copy()
        _paste(frame, target, box)
        if scene == "occlusion":
            frame[:, _PILLAR] = pillar
        yield frame, box


def draw_pair() -> Iterator[tuple[Frame, Mask, Mask | None]]:
    """Two objects and their masks. The second is away for some frames."""
    rng = np.random.default_rng(len(SCENES))
    background = _texture(rng, _WIDTH + LENGTH, _HEIGHT, shapes=120) // 2 + 40
    first, second = (_texture(rng, 96, 96, shapes=30) for _ in range(2))
    for n in range(_PAIR_LENGTH):
        frame = background[:, n // 2 : n // 2 + _WIDTH].copy()
        mask = _paste(frame, first, Box(50 + 3 * n, 50 + n, 56, 64))
        yield frame, mask, None if n in _AWAY else _paste(frame, second, Box(300 - n, 190, 70, 48))


def _paste(frame: Frame, texture: Frame, box: Box) -> Mask:
    x, y, w, h = map(int, box)
    disc = cv2.ellipse(
        np.zeros((96, 96), np.uint8), (48, 48), (47, 47), 0, 0, 360, (1,), cv2.FILLED
    )
    inside = cv2.resize(disc, (w, h)) > 0
    sprite = cv2.resize(texture, (w, h), interpolation=cv2.INTER_AREA)
    np.copyto(frame[y : y + h, x : x + w], sprite, where=inside[..., None])
    return Mask(inside, x, y)


def _place(scene: str, progress: float) -> Box:
    cx, cy, size = 70 + 260 * progress, 150 + 45 * np.sin(2 * np.pi * progress), 52.0
    if scene == "zoom":
        size = 40 * 2**progress
    if scene == "jump":
        cx, cy = (70 + 90 * progress, cy - 50) if progress < 0.5 else (230 + 90 * progress, cy + 70)
    return Box(*(float(round(value)) for value in Box.around(cx, cy, size, 1.15 * size)))


def _texture(rng: np.random.Generator, width: int, height: int, shapes: int) -> Frame:
    coarse = rng.integers(256, size=(height // 32 + 2, width // 32 + 2, 3), dtype=np.uint8)
    image = cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)
    for _ in range(shapes):
        corners = rng.integers((width, height)) + rng.integers(-22, 23, (3, 2))
        cv2.fillPoly(image, [corners.astype(np.int32)], rng.integers(256, size=3).tolist())
    return cv2.GaussianBlur(image, (3, 3), 0)

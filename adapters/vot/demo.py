"""The demo's sequences, drawn at first use so that a workspace needs no download."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from sotkit import Box, Frame
from sotkit.regions import Region

from .sequences import write_labels, write_list

SCENES = ("glide", "zoom", "occlusion", "jump")
LENGTH = 100
_WIDTH, _HEIGHT = 400, 300
_PILLAR = slice(165, 235)


def write_sequences(destination: str) -> None:
    """The toolkit calls this, as the `vot_downloader` entry point `sotkit_demo`."""
    for scene in SCENES:
        folder = Path(destination, scene)
        frames, boxes = zip(*draw(scene), strict=True)
        regions: list[Region] = [tuple(box) for box in boxes]
        write_labels(folder, regions)
        for number, frame in enumerate(frames, 1):
            (folder / f"color/{number:08d}.jpg").write_bytes(cv2.imencode(".jpg", frame)[1].data)
    write_list(Path(destination), list(SCENES))


def draw(scene: str) -> Iterator[tuple[Frame, Box]]:
    """A textured object over a panning background, and its true box, frame by frame."""
    rng = np.random.default_rng(SCENES.index(scene))
    background = _texture(rng, _WIDTH + LENGTH, _HEIGHT, shapes=120) // 2 + 40
    target, pillar = _texture(rng, 96, 96, shapes=30), _texture(rng, 70, _HEIGHT, shapes=0) // 2
    outline = np.zeros((96, 96), np.uint8)
    cv2.ellipse(outline, (48, 48), (47, 47), 0, 0, 360, (1,), cv2.FILLED)
    for n in range(LENGTH):
        box = _place(scene, n / LENGTH)
        x, y, w, h = map(int, box)
        frame = background[:, n // 2 : n // 2 + _WIDTH].copy()
        sprite = cv2.resize(target, (w, h), interpolation=cv2.INTER_AREA)
        np.copyto(
            frame[y : y + h, x : x + w], sprite, where=cv2.resize(outline, (w, h))[..., None] > 0
        )
        if scene == "occlusion":
            frame[:, _PILLAR] = pillar
        yield frame, box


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

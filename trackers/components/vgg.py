"""VGG-16's convolutional maps as features, as in HCFT and the MFOKCF paper's OTB runs."""

from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np

from sotkit import Box, Frame
from sotkit.weights import Weights

from ..runtime.inference import Session
from .features import Features, centred, hog_of
from .fourier import Grid, along_both
from .sampling import sample

Network = Callable[[np.ndarray], list[np.ndarray]]

WEIGHTS = Weights(
    "vgg16",
    "BSD-3-Clause",
    repository="timm/vgg16.tv_in1k",
    revision="b8d8aa2dd860af9233c8c67385a8097fd6c35d3f",
    files=("model.safetensors",),
)
_KEPT_CHANNELS = 64


def load_network(weights: Weights, device: str, threads: int) -> Network:
    """From a batch of BGR patches to VGG's maps, channels last. Only building it needs torch."""
    if device == "cpu":
        return Session(weights.converted("int8-2", _convert)["vgg16.onnx"], threads)
    from .vgg_network import on_device

    with weights.fetched(keep=True) as file:
        return on_device(file, device)


def _convert(file: Path) -> dict[str, bytes]:
    from .vgg_network import int8_graph

    return {"vgg16.onnx": int8_graph(file)}


class Vgg(Features):
    """Three VGG layers, each reduced to its principal components on the first window, and HOG."""

    channels = (_KEPT_CHANNELS,) * 3 + (31,)
    weights = (0.2, 0.25, 0.3, 0.25)

    def __init__(self, network: Network) -> None:
        self._network = network
        self.reset()

    def reset(self) -> None:
        self._projections: list[np.ndarray] = []

    def __call__(self, frame: Frame, window: Box, grid: Grid) -> list[np.ndarray]:
        # Sides are multiples of the deepest layer's stride, so that all maps span the window.
        width, height = (max(round(side * self.cell / 16), 2) * 16 for side in grid[::-1])
        maps = [each[0] for each in self._network(sample(frame, window, (width, height))[None])]
        self._projections = self._projections or [_principal_axes(each) for each in maps]
        return [
            *(
                along_both([*map(_stretch, each.shape, grid)], centred(each @ axes))
                for each, axes in zip(maps, self._projections, strict=True)
            ),
            centred(hog_of(frame, window, grid)),
        ]


def _principal_axes(activations: np.ndarray) -> np.ndarray:
    """Scaled so that the projected map has about HOG's energy, and shares its kernel's width."""
    cells = activations.reshape(-1, activations.shape[2])
    axes = np.zeros((cells.shape[1], _KEPT_CHANNELS), np.float32)
    leading = np.linalg.svd(cells, full_matrices=False)[2][:_KEPT_CHANNELS]
    axes[:, : len(leading)] = leading.T
    return axes * (0.17 / (np.sqrt(np.mean((cells @ axes) ** 2)) + np.float32(1e-6)))


def _stretch(cells: int, to: int) -> np.ndarray:
    """The matrix of cubic interpolation along one axis."""
    return cv2.resize(np.eye(cells, dtype=np.float32), (cells, to), interpolation=cv2.INTER_CUBIC)

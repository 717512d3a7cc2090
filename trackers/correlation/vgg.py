"""VGG-16's convolutional maps as features, as in HCFT and the MFOKCF paper's OTB runs."""

from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
import platformdirs
from filelock import FileLock

from sotkit import Box, Frame, SotkitError
from sotkit.files import replacing
from sotkit.fingerprint import digest

from ..inference import Session
from ..sampling import sample
from .features import Features, centred, hog_of
from .fourier import Grid, along_both

Network = Callable[[np.ndarray], list[np.ndarray]]

_GRAPH_VERSION = 1
_KEPT_CHANNELS = 64


def load_network(weights: Path | None, device: str, threads: int) -> Network:
    """From a batch of BGR patches to VGG's maps, channels last. Only building it needs torch."""
    if device != "cpu":
        from .vgg_network import on_device

        return on_device(weights, device)
    source = digest([_GRAPH_VERSION, weights])
    cached = platformdirs.user_cache_path("sotkit") / f"vgg16-{source}.onnx"
    if not cached.exists():
        _convert(weights, cached)
    return Session(cached.read_bytes(), threads)


def _convert(weights: Path | None, cached: Path) -> None:
    from .vgg_network import int8_graph

    try:
        cached.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(cached.with_suffix(".lock")):  # Parallel runs download once.
            if not cached.exists():
                graph = int8_graph(weights)
                with replacing(cached) as draft:
                    draft.write_bytes(graph)
    except OSError as error:
        raise SotkitError(
            f"Cannot keep VGG in {cached.parent}: {error.strerror}. "
            "XDG_CACHE_HOME names another cache folder."
        ) from error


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

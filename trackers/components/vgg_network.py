"""VGG-16's convolutions in torch, from timm's or torchvision's weights."""

from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
import torch
from safetensors import SafetensorError, safe_open
from torch import Tensor, nn

from sotkit import SotkitError

from ..runtime.devices import torch_device
from ..runtime.quantisation import int8_convolutions

_BLOCKS = ((64, 64), (128, 128), (256, 256, 256), (512, 512, 512), (512, 512, 512))
_TAPS = (15, 22, 29)  # The ReLUs that end the last three blocks.
_MEAN, _DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


class Vgg16(nn.Module):
    mean: Tensor
    gain: Tensor

    def __init__(self) -> None:
        super().__init__()
        layers: list[nn.Module] = []
        channels = 3
        for block in _BLOCKS:
            for width in block:
                layers += [nn.Conv2d(channels, width, 3, padding=1), nn.ReLU()]
                channels = width
            layers.append(nn.MaxPool2d(2))
        self.features = nn.Sequential(*layers[:-1])
        self.register_buffer("mean", 255 * torch.tensor(_MEAN[::-1]), persistent=False)
        self.register_buffer("gain", 1 / (255 * torch.tensor(_DEVIATION[::-1])), persistent=False)

    def forward(self, patches: Tensor) -> list[Tensor]:
        x, maps = ((patches.float() - self.mean) * self.gain).permute(0, 3, 1, 2), []
        for number, layer in enumerate(self.features):
            x = layer(x)
            if number in _TAPS:
                maps.append(x.permute(0, 2, 3, 1))
        return maps


def int8_graph(file: Path) -> bytes:
    calibration = [(patches,) for patches in _calibration()]
    return int8_convolutions(_read(file), calibration, free_axes=(1, 2))


def on_device(file: Path, name: str) -> Callable[[np.ndarray], list[np.ndarray]]:
    device = torch_device(name)
    network = _read(file).to(device)
    return lambda batch: [
        each.contiguous().cpu().numpy() for each in network(torch.tensor(batch, device=device))
    ]


def _read(file: Path) -> Vgg16:
    network = Vgg16().eval().requires_grad_(False)
    try:
        with safe_open(file, "pt") as stored:
            state = {name: stored.get_tensor(name) for name in network.state_dict()}
        state["features.0.weight"] = state["features.0.weight"].flip(1)  # Frames are BGR.
        network.load_state_dict(state)
    except (OSError, SafetensorError, RuntimeError) as error:
        raise SotkitError(f"{file} is not VGG-16 as a safetensors file: {error}") from None
    return network


def _calibration() -> list[np.ndarray]:
    """Overlapping discs of all sizes: edges and contrast like a photo's, with no photo to ship."""
    rng, patches = np.random.default_rng(0), []
    for _ in range(8):
        patch = np.zeros((128, 128, 3), np.uint8)
        for radius in np.sort(3 / rng.uniform(0.03, 1, 150))[::-1]:
            colour = (rng.uniform(0, 255) + rng.normal(0, 25, 3)).tolist()
            cv2.circle(patch, rng.integers(128, size=2).tolist(), int(radius), colour, cv2.FILLED)
        patches.append(cv2.GaussianBlur(patch, (3, 3), 0)[None])
    return patches

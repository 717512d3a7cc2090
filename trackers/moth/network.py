"""The matching network in torch."""

from collections import OrderedDict

import torch
from torch import Tensor, nn
from torch.nn import functional

from .geometry import CELLS, CENTRES, CHANNELS, POINTS, SIDE

_TEMPLATES = 2  # The first frame's, and a recent one.
_USUAL_REACH = SIDE / 6.6  # From a target's centre to its edge.
# Each layer's channels, kernel, stride and dilation.
_BACKBONE = [(32, 6, 4, 1), (32, 3, 1, 1), (64, 4, 2, 1), *[(CHANNELS, 3, 1, 1)] * 3]
_HEAD = [(64, 1, 1, 1), (64, 3, 1, 1), (64, 3, 1, 2), (64, 3, 1, 1)]


class MatchingNetwork(nn.Module):
    """Every cell of a crop is compared with every point of two templates. From those similarities
    and its own features, each cell says whether it is the target's centre, and where the box is.
    """

    centres: Tensor

    def __init__(self, batch_norm: bool) -> None:
        super().__init__()
        # Checkpoints store the layers under these names.
        self.layers = nn.ModuleDict(
            {
                "trunk": _convolutions(3, _BACKBONE, batch_norm)[:-1],
                "head": _convolutions(CHANNELS + _TEMPLATES * POINTS**2, _HEAD, batch_norm),
            }
        )
        self.answers = nn.Conv2d(_HEAD[-1][0], 5, 1)
        x, y = torch.meshgrid(*[torch.from_numpy(CENTRES)] * 2, indexing="xy")
        self.register_buffer("centres", torch.stack([x, y]).flatten(1).T, persistent=False)

    def embed(self, crops: Tensor) -> Tensor:
        """Cells x channels of unit length, for crops as OpenCV lays them out."""
        maps = self.layers["trunk"](((crops.float() - 112) / 64).permute(0, 3, 1, 2))
        features = maps.permute(0, 2, 3, 1).reshape(-1, CELLS**2, CHANNELS)
        return features * ((features * features).sum(2, keepdim=True) + 1e-3).rsqrt()

    def match(self, features: Tensor, templates: Tensor) -> tuple[Tensor, Tensor]:
        """Each cell's logit, and its box as x1, y1, x2, y2 in the crop's pixels."""
        evidence = torch.cat([features @ templates.transpose(1, 2), 2 * features], dim=2)
        maps = evidence.reshape(-1, CELLS, CELLS, CHANNELS + _TEMPLATES * POINTS**2)
        hidden = self.layers["head"](maps.permute(0, 3, 1, 2))
        with torch.autocast(hidden.device.type, enabled=False):
            cells = hidden.permute(0, 2, 3, 1).reshape(-1, CELLS**2, self.answers.in_channels)
            answers = functional.linear(
                cells.float(), self.answers.weight.flatten(1), self.answers.bias
            )
        centre = self.centres + _USUAL_REACH * answers[..., 1:3]
        reach = _USUAL_REACH * answers[..., 3:].clamp(-3, 3).exp()
        return answers[..., 0], torch.cat([centre - reach, centre + reach], dim=2)

    def forward(self, crops: Tensor, templates: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        features = self.embed(crops)
        logits, corners = self.match(features, templates)
        return logits.sigmoid(), corners, features


def _convolutions(
    width: int, plan: list[tuple[int, int, int, int]], batch_norm: bool
) -> nn.Sequential:
    layers: OrderedDict[str, nn.Module] = OrderedDict()
    for n, (wider, kernel, stride, dilation) in enumerate(plan, 1):
        padding = dilation * ((kernel - stride + 1) // 2)
        layers[f"conv{n}"] = nn.Conv2d(
            width, wider, kernel, stride, padding, dilation, bias=not batch_norm
        )
        if batch_norm:
            layers[f"conv{n}_norm"] = nn.BatchNorm2d(wider)
        layers[f"relu{n}"] = nn.ReLU(inplace=True)
        width = wider
    return nn.Sequential(layers)

"""GOTURN and Flow1s/2s/3s in torch: CaffeNet-shaped trunks under one head per network."""

from collections import OrderedDict
from collections.abc import Iterable, Mapping

import torch
from torch import Tensor, nn

from ..runtime.quantisation import fold_batch_norm
from .architecture import Architecture, hidden_widths, streams_of, trunk_of


class Trunk(nn.Module):
    """Five convolutions. It takes crops or flows as OpenCV lays them out, channels last."""

    offset: Tensor

    def __init__(self, kind: str, architecture: Architecture, batch_norm: bool) -> None:
        super().__init__()
        offset = architecture.mean if kind == "image" else (0.0, 0.0)
        self.register_buffer("offset", torch.tensor(offset, dtype=torch.float32), persistent=False)
        self.gain = architecture.image_gain if kind == "image" else architecture.flow_gain
        plan = [  # kernel, stride, padding, groups, pooled
            (architecture.first_kernel, architecture.first_stride, 0, 1, True),
            (5, 1, 2, 2, True),
            (3, 1, 1, 1, False),
            (3, 1, 1, 2, False),
            (3, 1, 1, 2, True),
        ]
        layers: OrderedDict[str, nn.Module] = OrderedDict()
        widths = (len(offset), *architecture.widths)
        for n, (kernel, stride, padding, groups, pooled) in enumerate(plan, 1):
            layers[f"conv{n}"] = nn.Conv2d(
                widths[n - 1], widths[n], kernel, stride, padding, 1, groups, bias=not batch_norm
            )
            pool = {f"pool{n}": nn.MaxPool2d(3, 2)} if pooled else {}
            relu = {f"relu{n}": nn.ReLU(inplace=True)}
            if batch_norm:  # Pooling first gives the same function for a quarter of the work.
                layers.update(
                    {**pool, f"conv{n}_norm": _unscaled(nn.BatchNorm2d(widths[n])), **relu}
                )
            else:
                layers.update({**relu, **pool})
            if architecture.local_response_norm and n <= 2:
                layers[f"lrn{n}"] = nn.LocalResponseNorm(5, 1e-4, 0.75, 1)
        self.layers = nn.Sequential(layers)

    def forward(self, pixels: Tensor) -> Tensor:
        centred = (pixels.float() - self.offset) * self.gain
        return self.layers(centred.permute(0, 3, 1, 2)).flatten(1)


class Head(nn.Module):
    """Fully connected layers from concatenated features to a box's corners."""

    def __init__(self, network: str, architecture: Architecture, batch_norm: bool) -> None:
        super().__init__()
        width = len(streams_of(network)) * architecture.widths[-1] * architecture.grid**2
        layers: OrderedDict[str, nn.Module] = OrderedDict()
        for n, hidden in enumerate(hidden_widths(network), 1):
            if architecture.ranks:
                rank = architecture.ranks[n > 1]
                layers[f"thin{n}"] = nn.Linear(width, rank, bias=not batch_norm)
                width = rank
            layers[f"fc{n}"] = nn.Linear(width, hidden, bias=not batch_norm)
            if batch_norm:
                layers[f"fc{n}_norm"] = _unscaled(nn.BatchNorm1d(hidden))
            layers[f"relu{n}"] = nn.ReLU(inplace=True)
            layers[f"dropout{n}"] = nn.Dropout(architecture.dropout)
            width = hidden
        self.layers = nn.Sequential(layers)
        self.corners = nn.Linear(width, 4)

    def forward(self, features: Tensor) -> Tensor:
        hidden = self.layers(features)
        # bfloat16 would round a corner to a third of a percent of the crop.
        with torch.autocast(hidden.device.type, enabled=False):
            return self.corners(hidden.float())


class Networks(nn.Module):
    """Any set of the eight networks, sharing the trunks that they need."""

    def __init__(
        self, names: Iterable[str], architecture: Architecture, batch_norm: bool = False
    ) -> None:
        super().__init__()
        self.architecture = architecture
        self.heads = nn.ModuleDict({name: Head(name, architecture, batch_norm) for name in names})
        self.streams = sorted({stream for name in self.heads for stream in streams_of(name)})
        kinds = sorted({trunk_of(stream) for stream in self.streams})
        self.trunks = nn.ModuleDict({kind: Trunk(kind, architecture, batch_norm) for kind in kinds})

    def features(self, inputs: Mapping[str, Tensor]) -> dict[str, Tensor]:
        return {stream: self.trunks[trunk_of(stream)](inputs[stream]) for stream in self.streams}

    def regress(self, features: Mapping[str, Tensor]) -> dict[str, Tensor]:
        return {
            name: head(torch.cat([features[stream] for stream in streams_of(name)], dim=1))
            for name, head in self.heads.items()
        }

    def forward(self, inputs: Mapping[str, Tensor]) -> dict[str, Tensor]:
        return self.regress(self.features(inputs))

    def folded(self) -> "Networks":
        """The same function on the CPU, with each batch norm merged into the layer before it."""
        fold_batch_norm(self, plain := Networks(self.heads, self.architecture))
        return plain


def _unscaled(norm: nn.BatchNorm1d | nn.BatchNorm2d) -> nn.Module:
    """A scale that stayed at one cannot turn negative, so it commutes with max pooling."""
    norm.weight.requires_grad_(False)
    return norm

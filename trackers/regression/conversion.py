"""Between networks in torch and weights files, in both directions."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from ..runtime.export import to_onnx
from ..runtime.quantisation import int8_convolutions, int8_matrices, load_dequantised
from .architecture import streams_of
from .network import Networks
from .weights import WeightsFile, write_weights


@torch.no_grad()
def export(
    networks: Networks,
    calibration: Sequence[Mapping[str, Tensor]],
    path: Path,
    recipe: Mapping[str, Any],
) -> None:
    """Write `networks` as int8, with activation ranges from the batches in `calibration`."""
    plain = networks.folded()
    graphs = {}
    for kind, trunk in plain.trunks.items():
        stream = "flow" if kind == "flow" else "current"
        graphs[kind] = int8_convolutions(trunk, [(each[stream].numpy(),) for each in calibration])
    features = plain.features({name: value[:2] for name, value in calibration[0].items()})
    for name, head in plain.heads.items():
        example = torch.cat([features[stream] for stream in streams_of(name)], dim=1)
        graphs[name] = int8_matrices(to_onnx(head, (example.numpy(),), [(0,)]))
    write_weights(path, graphs, plain.architecture, recipe)


def dequantised(weights: WeightsFile, names: Iterable[str]) -> Networks:
    """The stored networks in float, to train on or to run in torch."""
    networks = Networks(names, weights.architecture)
    for name in networks.heads:
        weights.require(name)
    for part, module in (*networks.trunks.items(), *networks.heads.items()):
        load_dequantised(module, weights.graph(part))
    return networks.eval()

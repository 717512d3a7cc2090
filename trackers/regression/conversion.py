"""Between networks in torch and weights files, in both directions."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import onnx
import torch
from torch import Tensor, nn

from ..quantisation import int8_convolutions, int8_matrices
from .architecture import streams_of
from .network import Networks
from .weights import Weights, write_weights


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
        graphs[name] = int8_matrices(head, example.numpy())
    write_weights(path, graphs, plain.architecture, recipe)


def dequantised(weights: Weights, names: Iterable[str]) -> Networks:
    """The stored networks in float, to train on or to run in torch."""
    networks = Networks(names, weights.architecture)
    for name in networks.heads:
        weights.require(name)
    for part, module in (*networks.trunks.items(), *networks.heads.items()):
        _load(module, weights.graph(part))
    return networks.eval()


def _load(module: nn.Module, content: bytes) -> None:
    graph = onnx.load_from_string(content).graph
    stored = {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in graph.initializer}
    state = {}
    for node in graph.node:
        if node.op_type == "QLinearConv":
            input_scale, weight, scale, bias = (stored[node.input[n]] for n in (1, 3, 4, 8))
            layer = node.input[3].partition(".weight")[0]
            state[f"{layer}.weight"] = weight * scale.reshape(-1, 1, 1, 1)
            state[f"{layer}.bias"] = bias * input_scale * scale
        elif node.op_type == "MatMulInteger":
            matrix = node.input[1].removesuffix("_quantized")
            layer = matrix.partition(".weight")[0]
            state[f"{layer}.weight"] = (stored[node.input[1]] * stored[f"{matrix}_scale"]).T
            state[f"{layer}.bias"] = stored[f"{layer}.bias"]
    module.load_state_dict({name: torch.tensor(values) for name, values in state.items()})

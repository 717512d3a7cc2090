"""From SAM 2.1 as published to what runs: ONNX graphs for a CPU, or torch on another device."""

from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxscript  # noqa: F401  The exporter imports it only after the download.
import torch
from tqdm import tqdm

from ..runtime.devices import torch_device
from ..runtime.export import Inputs, quietly, to_onnx
from ..runtime.quantisation import int8_matrices
from .model import Stage
from .stages import load_published, stages_of

_OPSET = 23  # The first with attention and rotary embeddings as single operators.
_FREE_INPUTS = {"attend": range(1, 5), "decode": (3, 4)}  # Their first axes have any length.
# Rounding these few layers would cause half of the encoder's error.
_EXACT_LAYERS = ("blocks.0.mlp.proj_in", "blocks.0.mlp.proj_out", "blocks.1.mlp.proj_out")


def onnx_graphs(folder: Path, side: int) -> dict[str, bytes]:
    with quietly():
        stages = stages_of(load_published(folder, side))
    examples, graphs = example_inputs(stages["encode"], side), {}
    for name, stage in tqdm(stages.items(), "Converting", unit="stage"):
        inputs = examples[name]
        free = [(0,) if n in _FREE_INPUTS.get(name, ()) else () for n in range(len(inputs))]
        model = to_onnx(stage, inputs, free, _OPSET, simplify=True)
        if name == "decode":  # It is small, and its rounding would show in the mask.
            graphs[name] = model.SerializeToString()
        else:
            graphs[name] = int8_matrices(model, _exact_nodes(model))
    return graphs


def example_inputs(encoder: torch.nn.Module, side: int) -> dict[str, Inputs]:
    crop = np.zeros((side, side, 3), np.uint8)
    features, *details = (each.contiguous().numpy() for each in encoder(torch.from_numpy(crop)))

    def floats(*shape: int) -> np.ndarray:
        return np.ones(shape, np.float32)

    memory = (floats(2, len(features), 64), np.arange(2))
    return {
        "encode": (crop,),
        "attend": (features, *memory, floats(3, features.shape[1]), np.arange(3)),
        "decode": (features, *details, floats(2, 2), np.array([2, 3]), floats(1)),
        "memorise": (features, floats(side, side)),
    }


def _exact_nodes(model: onnx.ModelProto) -> list[str]:
    """The exporter renames a layer's matrix, so it is known by the bias that follows it."""
    products = {
        node.input[0]
        for node in model.graph.node
        if node.op_type == "Add" and node.input[1].removesuffix(".bias").endswith(_EXACT_LAYERS)
    }
    return [node.name for node in model.graph.node if node.output[0] in products]


def on_device(folder: Path, side: int, name: str) -> dict[str, Stage]:
    device = torch_device(name)

    def on_arrays(stage: torch.nn.Module) -> Stage:
        def call(*inputs: np.ndarray) -> list[np.ndarray]:
            outputs: Any = stage(*(torch.tensor(each, device=device) for each in inputs))
            outputs = outputs if isinstance(outputs, tuple) else (outputs,)
            return [each.contiguous().cpu().numpy() for each in outputs]

        return call

    with quietly():
        stages = stages_of(load_published(folder, side))
    return {key: on_arrays(stage.to(device)) for key, stage in stages.items()}

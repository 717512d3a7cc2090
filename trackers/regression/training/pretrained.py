"""Starting from weights that exist: a whole weights file, CaffeNet, or a pretrained flow trunk."""

from pathlib import Path

import onnx
import safetensors.torch
import torch
from google.protobuf.message import DecodeError
from safetensors import SafetensorError
from torch import Tensor, nn

from sotkit import SotkitError
from sotkit.files import replacing

from ..conversion import dequantised
from ..network import Networks
from ..weights import WeightsFile
from .recipe import Recipe


def load_pretrained(networks: Networks, recipe: Recipe) -> None:
    if recipe.start_from:
        stored = dequantised(WeightsFile(recipe.start_from), recipe.networks).state_dict()
        if any(
            stored.get(k, torch.empty(0)).shape != v.shape for k, v in networks.state_dict().items()
        ):
            raise SotkitError(f"The recipe's layers differ from those in {recipe.start_from}.")
        networks.load_state_dict(stored)
    for kind, file in (("image", recipe.image_trunk), ("flow", recipe.flow_trunk)):
        if kind not in networks.trunks:
            continue
        if file:
            load_trunk(networks.trunks[kind], file)
        elif not recipe.rate_of(kind) and not recipe.start_from:
            raise SotkitError(
                f"The {kind} trunk would stay frozen at random weights. "
                f"Name its file with --set {kind}_trunk=FILE, or give it a {kind}_rate."
            )


def load_trunk(trunk: nn.Module, file: Path) -> None:
    try:
        stored = _from_onnx(file) if file.suffix.lower() == ".onnx" else _from_safetensors(file)
    except (OSError, DecodeError, SafetensorError, KeyError) as error:
        raise SotkitError(
            f"{file} is not a safetensors or ONNX file of CaffeNet: {error}"
        ) from None
    state = {}
    for name, parameter in trunk.state_dict().items():
        short = name.removeprefix("layers.")
        if short not in stored or stored[short].shape != parameter.shape:
            raise SotkitError(f"{file} has no {short} of shape {tuple(parameter.shape)}.")
        state[name] = stored[short]
    trunk.load_state_dict(state)


def save_trunk(trunk: nn.Module, file: Path) -> None:
    state = {name: value.cpu().contiguous() for name, value in trunk.state_dict().items()}
    with replacing(file) as draft:
        draft.write_bytes(safetensors.torch.save(state))


def _from_safetensors(file: Path) -> dict[str, Tensor]:
    """Tensors are known by the end of their names: conv1.weight, conv1.bias and so on."""
    tensors = safetensors.torch.load_file(file)
    return {".".join(name.split(".")[-2:]): tensor for name, tensor in tensors.items()}


def _from_onnx(file: Path) -> dict[str, Tensor]:
    """Converters name tensors as they please, so convolutions are known by their order."""
    graph = onnx.load(file).graph
    tensors = {tensor.name: tensor for tensor in graph.initializer}
    convolutions = [node for node in graph.node if node.op_type == "Conv"]
    return {
        f"conv{number}.{role}": torch.tensor(onnx.numpy_helper.to_array(tensors[name]))
        for number, node in enumerate(convolutions, 1)
        for role, name in zip(("weight", "bias"), node.input[1:], strict=False)
    }

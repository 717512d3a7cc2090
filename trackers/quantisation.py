"""From a torch module to an int8 ONNX graph. It needs the `torch` extra."""

import logging
import tempfile
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from onnxruntime import quantization

# Seven-bit weights: without VNNI, x86 adds pairs of uint8 x int8 products in 16 bits, which
# eight-bit weights can saturate.
_WEIGHTS: dict[str, Any] = {
    "weight_type": quantization.QuantType.QInt8,
    "per_channel": True,
    "reduce_range": True,
}


Inputs = tuple[np.ndarray, ...]


def fold_batch_norm(trained: torch.nn.Module, plain: torch.nn.Module) -> None:
    """Give `plain` the function of `trained`, each `LAYER_norm` merged into its `LAYER`."""
    stored = {key: value.cpu() for key, value in trained.state_dict().items()}
    # A thin layer before a batch norm has no bias.
    state = {key: stored.get(key, 0 * value) for key, value in plain.state_dict().items()}
    for name, norm in trained.named_modules():
        if isinstance(norm, torch.nn.BatchNorm1d | torch.nn.BatchNorm2d):
            layer = name.removesuffix("_norm")
            gain = stored[f"{name}.weight"] * (stored[f"{name}.running_var"] + norm.eps).rsqrt()
            weight = state[f"{layer}.weight"]
            state[f"{layer}.weight"] = weight * gain.view(-1, *[1] * (weight.ndim - 1))
            state[f"{layer}.bias"] = stored[f"{name}.bias"] - stored[f"{name}.running_mean"] * gain
    plain.load_state_dict(state)
    plain.eval()


def _named(inputs: Inputs) -> dict[str, np.ndarray]:
    return {f"input{n}": array for n, array in enumerate(inputs)}


class _Calibration(quantization.CalibrationDataReader):
    def __init__(self, calls: Iterable[Inputs]) -> None:
        self._feeds = (_named(inputs) for inputs in calls)

    def get_next(self) -> Any:
        return next(self._feeds, None)


def int8_convolutions(
    module: torch.nn.Module, calibration: Sequence[Inputs], free_axes: tuple[int, ...] = (0,)
) -> bytes:
    """Activations get fixed ranges from `calibration`, so that they stay int8 between layers."""
    with _exported(module, calibration[0], free_axes) as (source, target):
        quantization.quantize_static(
            source,
            target,
            _Calibration(calibration),
            quant_format=quantization.QuantFormat.QOperator,
            op_types_to_quantize=["Conv", "Relu", "MaxPool"],
            activation_type=quantization.QuantType.QUInt8,
            extra_options={"CalibMovingAverage": True, "CalibMovingAverageConstant": 0.2},
            **_WEIGHTS,
        )
        return target.read_bytes()


def int8_matrices(module: torch.nn.Module, example: np.ndarray) -> bytes:
    """Activations are scaled as they come, which costs nothing for a few vectors."""
    with _exported(module, (example,), (0,)) as (source, target):
        quantization.quantize_dynamic(source, target, **_WEIGHTS)
        return target.read_bytes()


@contextmanager
def _exported(
    module: torch.nn.Module, example: Inputs, free_axes: tuple[int, ...]
) -> Iterator[tuple[Path, Path]]:
    # The quantiser logs advice for other kinds of model, straight to the root logger.
    def only_errors(record: logging.LogRecord) -> bool:
        return record.levelno >= logging.ERROR

    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        source = Path(folder, "float.onnx")
        torch.onnx.export(
            module.eval(),
            tuple(map(torch.from_numpy, example)),
            source,
            input_names=list(_named(example)),
            dynamic_axes={name: {n: f"axis{n}" for n in free_axes} for name in _named(example)},
            opset_version=18,
            do_constant_folding=False,  # Folding renames weights, and they are read back by name.
            dynamo=False,
        )
        _unshare(source)
        logging.root.addFilter(only_errors)
        try:
            yield source, Path(folder, "int8.onnx")
        finally:
            logging.root.removeFilter(only_errors)


def _unshare(file: Path) -> None:
    """The exporter stores equal biases once, and the quantiser needs each layer to have its own."""
    model = onnx.load(file)
    stored = {tensor.name: tensor for tensor in model.graph.initializer}
    for node in [each for each in model.graph.node if each.op_type == "Identity"]:
        if node.input[0] in stored:
            model.graph.initializer.append(stored[node.input[0]])
            model.graph.initializer[-1].name = node.output[0]
            model.graph.node.remove(node)
    onnx.save(model, file)

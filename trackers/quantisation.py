"""From a torch module to an int8 ONNX graph. It needs the `torch` extra."""

import logging
import tempfile
import warnings
from collections.abc import Iterable, Iterator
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


class _Calibration(quantization.CalibrationDataReader):
    def __init__(self, batches: Iterable[np.ndarray]) -> None:
        self._feeds = ({"input": batch} for batch in batches)

    def get_next(self) -> Any:
        return next(self._feeds, None)


def int8_convolutions(
    module: torch.nn.Module, calibration: list[np.ndarray], free_axes: tuple[int, ...] = (0,)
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
    with _exported(module, example, (0,)) as (source, target):
        quantization.quantize_dynamic(source, target, **_WEIGHTS)
        return target.read_bytes()


@contextmanager
def _exported(
    module: torch.nn.Module, example: np.ndarray, free_axes: tuple[int, ...]
) -> Iterator[tuple[Path, Path]]:
    # The quantiser logs advice for other kinds of model, straight to the root logger.
    def only_errors(record: logging.LogRecord) -> bool:
        return record.levelno >= logging.ERROR

    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        source = Path(folder, "float.onnx")
        torch.onnx.export(
            module.eval(),
            (torch.from_numpy(example),),
            source,
            input_names=["input"],
            dynamic_axes={"input": {axis: f"axis{axis}" for axis in free_axes}},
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

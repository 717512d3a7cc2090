"""From float weights to int8 ONNX graphs, and back. It needs the `torch` extra."""

import tempfile
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import onnx
import torch

from . import inference  # noqa: F401  It switches telemetry off as ONNX Runtime loads.
from .export import Inputs, named, quietly, to_onnx

# isort: split
from onnxruntime import quantization

# Seven-bit weights: without VNNI, x86 adds pairs of uint8 x int8 products in 16 bits, which
# eight-bit weights can saturate.
_WEIGHTS: dict[str, Any] = {
    "weight_type": quantization.QuantType.QInt8,
    "per_channel": True,
    "reduce_range": True,
}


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


class _Calibration(quantization.CalibrationDataReader):
    def __init__(self, calls: Iterable[Inputs]) -> None:
        self._feeds = map(named, calls)

    def get_next(self) -> Any:
        return next(self._feeds, None)


def int8_convolutions(
    module: torch.nn.Module, calibration: Sequence[Inputs], free_axes: tuple[int, ...] = (0,)
) -> bytes:
    """Activations get fixed ranges from `calibration`, so that they stay int8 between layers."""
    return _quantised(
        quantization.quantize_static,
        to_onnx(module, calibration[0], [free_axes] * len(calibration[0])),
        calibration_data_reader=_Calibration(calibration),
        quant_format=quantization.QuantFormat.QOperator,
        op_types_to_quantize=["Conv", "Relu", "MaxPool"],
        activation_type=quantization.QuantType.QUInt8,
        extra_options={"CalibMovingAverage": True, "CalibMovingAverageConstant": 0.2},
    )


def int8_matrices(model: onnx.ModelProto, exact: Iterable[str] = ()) -> bytes:
    """Activations are scaled as they come. The nodes named in `exact` stay in float."""
    return _quantised(
        quantization.quantize_dynamic,
        model,
        op_types_to_quantize=["MatMul"],
        nodes_to_exclude=list(exact),
        extra_options={"DefaultTensorType": onnx.TensorProto.FLOAT},
    )


def load_dequantised(module: torch.nn.Module, content: bytes) -> None:
    """Give `module` the weights of its int8 export."""
    graph = onnx.load_from_string(content).graph
    stored = {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in graph.initializer}
    state = {name: stored[name] for name in module.state_dict() if name in stored}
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
    module.load_state_dict({name: torch.tensor(values) for name, values in state.items()})


def _quantised(quantise: Callable[..., None], model: onnx.ModelProto, **settings: Any) -> bytes:
    with tempfile.TemporaryDirectory() as folder, quietly():
        source, target = Path(folder, "float.onnx"), Path(folder, "int8.onnx")
        onnx.save(model, source)
        quantise(source, target, **settings, **_WEIGHTS)
        return target.read_bytes()

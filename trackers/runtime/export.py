"""From a torch module to an ONNX graph."""

import logging
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
import onnx
import torch

Inputs = tuple[np.ndarray, ...]


def named(inputs: Inputs) -> dict[str, np.ndarray]:
    return {f"input{n}": array for n, array in enumerate(inputs)}


def to_onnx(
    module: torch.nn.Module,
    example: Inputs,
    free_axes: Sequence[Sequence[int]],
    opset: int = 18,
    simplify: bool = False,
) -> onnx.ModelProto:
    """`free_axes` lists each input's axes that may have any length; in `example` they need two or
    more. Unless it may `simplify`, every layer keeps its own weights under their names."""
    with quietly():
        program = torch.onnx.export(
            module.eval(),
            tuple(map(torch.from_numpy, example)),
            input_names=list(named(example)),
            dynamic_shapes=[dict.fromkeys(axes, torch.export.Dim.DYNAMIC) for axes in free_axes],
            opset_version=opset,
            optimize=simplify,
            verbose=False,
        )
    assert program
    model = program.model_proto
    graph = model.graph
    # The exporter's notes name the folders of this machine, and its shapes trip the quantiser.
    for part in (graph, *graph.node, *graph.initializer, *graph.input, *graph.output):
        part.ClearField("metadata_props")
    graph.ClearField("value_info")
    return model


@contextmanager
def quietly() -> Iterator[None]:
    """The exporter and the quantiser log advice that is meant for other kinds of model."""
    before = logging.root.manager.disable
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(before)

"""A stored network's trunks and head as functions on arrays."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from sotkit.weights import Weights

from ..runtime.inference import Session
from .architecture import streams_of, trunk_of
from .weights import WeightsFile

if TYPE_CHECKING:
    from .network import Networks

Parts = dict[str, Callable[[np.ndarray], np.ndarray]]


class Model:
    """One network, which all trackers that name the same weights share."""

    def __init__(self, weights: Weights, network: str, device: str, trunk_threads: int) -> None:
        assert weights.path
        file = WeightsFile(weights.path)
        self.architecture = file.architecture
        if device == "cpu":
            self.parts = onnx_parts(file, network, trunk_threads)
        else:
            self.parts = torch_parts(file, network, device)


def onnx_parts(weights: WeightsFile, network: str, trunk_threads: int = 1) -> Parts:
    def part(name: str) -> Callable[[np.ndarray], np.ndarray]:
        graph = weights.graph(name)
        try:
            session = Session(graph, 1 if name == network else trunk_threads)
        except Exception as error:  # ONNX Runtime's errors have no common base.
            raise weights.unusable() from error
        return lambda batch: session(batch)[0]

    weights.require(network)
    return {name: part(name) for name in {network, *map(trunk_of, streams_of(network))}}


def torch_parts(weights: WeightsFile, network: str, device_name: str) -> Parts:
    from .conversion import dequantised

    return parts_of(dequantised(weights, [network]), device_name)


def parts_of(networks: "Networks", device_name: str) -> Parts:
    import torch

    from ..runtime.devices import torch_device

    def part(module: torch.nn.Module) -> Callable[[np.ndarray], np.ndarray]:
        return lambda batch: module(torch.from_numpy(batch).to(device)).cpu().numpy()

    device = torch_device(device_name)
    networks.to(device).requires_grad_(False)
    return {name: part(each) for name, each in (*networks.trunks.items(), *networks.heads.items())}

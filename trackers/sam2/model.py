"""SAM 2.1's weights, and its stages as functions on arrays."""

import functools
from collections.abc import Callable
from pathlib import Path

import numpy as np

from sotkit import SotkitError
from sotkit.errors import explain_imports
from sotkit.weights import Weights

from ..runtime.inference import Session

Stage = Callable[..., list[np.ndarray]]

WEIGHTS = Weights(
    "sam2.1",
    "Apache-2.0",
    repository="facebook/sam2.1-hiera-tiny",
    revision="de431c4043854a71d8101e17995dfe596bf101a5",
    files=("config.json", "model.safetensors"),
)
STAGES = ("encode", "attend", "decode", "memorise")
STRIDE = 16
POINTER_AGES = 64
_CONVERSION = 2  # Raise it with any change to stages.py or conversion.py that alters the graphs.


class Model:
    """For windows of `side` pixels. Only building it needs torch, unless the device is a GPU."""

    def __init__(self, weights: Weights, side: int, device: str, threads: int) -> None:
        self.side = side
        stages: dict[str, Stage] = {}
        with explain_imports("masks"):
            if device == "cpu":
                form, convert = f"{side}px-{_CONVERSION}", functools.partial(_convert, side=side)
                graphs = weights.converted(form, convert, _require_converter)
                stages |= {name: Session(graphs.pop(name), threads, spin=False) for name in STAGES}
            else:
                from .conversion import on_device

                with weights.fetched(keep=True) as place:
                    stages |= on_device(_folder(place), side, device)
        self.encode, self.attend, self.decode, self.memorise = map(stages.__getitem__, STAGES)


def _require_converter() -> None:
    from . import conversion  # noqa: F401


def _convert(place: Path, side: int) -> dict[str, bytes]:
    from .conversion import onnx_graphs

    return onnx_graphs(_folder(place), side)


def _folder(place: Path) -> Path:
    if not place.is_dir() and place.name != WEIGHTS.files[0]:
        raise SotkitError(f"{place} is not a folder with {' and '.join(WEIGHTS.files)}.")
    return place if place.is_dir() else place.parent

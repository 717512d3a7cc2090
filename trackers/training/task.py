"""What the loop needs to know of a network."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np
import torch
from torch import Tensor, nn

Batch = dict[str, np.ndarray]


class Batches(Protocol):
    """Each batch depends on the seed and its number alone, so a run can resume."""

    def __getitem__(self, number: int, /) -> Batch: ...


class Task(NamedTuple):
    objective: nn.Module  # From a batch to its loss, and to the figures worth plotting.
    batches: Batches
    held_back: Batches | None
    write: Callable[[Path], Path]  # Exports into a folder, and returns the file.


def as_tensors(batch: Batch) -> dict[str, Tensor]:
    return {name: torch.from_numpy(array) for name, array in batch.items()}

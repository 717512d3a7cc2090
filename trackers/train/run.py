"""A training run from its data to its output file."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import torch
from torch import distributed

from sotkit import SotkitError
from sotkit.provenance import digest

from ..moth.training.task import matching_task
from ..regression.training.tasks import action_task, tracking_task
from ..runtime.devices import torch_device
from ..training.data import data_digest
from ..training.loop import Training, process_rank


class Trained(NamedTuple):
    file: Path
    steps: int  # Those that were still to do.


def train(
    recipe: Any,
    data: list[Path],
    folder: Path,
    device: str = "cpu",
    workers: int = 0,
    prepared: Path | None = None,
) -> Trained | None:
    """Train or resume in `folder`. Only the leading process returns anything."""
    rank, processes = process_rank()
    size, uneven = divmod(recipe.batch, processes)
    if uneven or size < 2:
        raise SotkitError(f"A batch of {recipe.batch} does not split over {processes} processes.")
    if prepared and recipe.task != "tracking":
        raise SotkitError("--prepared is for the tracking recipes.")
    cv2.setNumThreads(0)  # Its pool does not survive the fork of a worker, and crops are small.
    torch.manual_seed(recipe.seed)
    with _joined(device, processes) as chosen:
        if recipe.task == "action":
            task = action_task(recipe, data, size)
        elif recipe.task == "matching":
            task = matching_task(recipe, data, size)
        else:
            task = tracking_task(recipe, data, size, prepared)
        inputs = {name: digest([each]) for name, each in recipe if isinstance(each, Path)}
        inputs["data"] = data_digest(data, [folder, prepared or folder])
        training = Training(task.objective, recipe, inputs, folder, chosen)
        steps = max(recipe.steps - training.step, 0)
        training.run(task.batches, task.held_back, workers)
    return Trained(task.write(folder), steps) if rank == 0 else None


@contextmanager
def _joined(name: str, processes: int) -> Iterator[torch.device]:
    """This process's device, inside torchrun's process group if there is one."""
    if processes == 1:
        yield torch_device(name)
        return
    device = torch_device(f"cuda:{os.environ['LOCAL_RANK']}" if name == "cuda" else name)
    if device.type == "cuda":
        torch.cuda.set_device(device)
    distributed.init_process_group("nccl" if device.type == "cuda" else "gloo")
    try:
        yield device
    finally:
        distributed.destroy_process_group()

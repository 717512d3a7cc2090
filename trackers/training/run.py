"""A training run from its data to its output file."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import cv2
import torch
from torch import distributed, nn

from sotkit import SotkitError

from ..devices import torch_device
from ..regression.conversion import export
from .action import ActionBatches, ActionObjective, find_actions
from .batches import Batches, TrackingBatches
from .datasets import find_data, hold_back
from .loop import Training, as_tensors, process_rank
from .matching import MatchingBatches, MatchingObjective, export_matcher
from .objective import TrackingObjective
from .prepared import PreparedBatches
from .pretrained import load_pretrained, save_trunk
from .recipe import Recipe

_CALIBRATION_BATCHES, _CALIBRATION_SIZE = 8, 32


def train(
    recipe: Recipe,
    data: list[Path],
    folder: Path,
    device: str = "cpu",
    workers: int = 0,
    prepared: Path | None = None,
) -> Path | None:
    """Train or resume in `folder`. The leading process returns the file that it wrote."""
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
            task = _action_task(recipe, data, size)
        elif recipe.task == "matching":
            task = _matching_task(recipe, data, size)
        else:
            task = _tracking_task(recipe, data, size, prepared)
        Training(task.objective, recipe, folder, chosen).run(task.batches, task.held_back, workers)
    return task.write(folder) if rank == 0 else None


class _Task(NamedTuple):
    objective: nn.Module
    batches: Batches
    held_back: Batches
    write: Callable[[Path], Path]


def _tracking_task(recipe: Recipe, folders: list[Path], size: int, prepared: Path | None) -> _Task:
    data, held_back = find_data(folders).split()
    objective = TrackingObjective(recipe)
    load_pretrained(objective.networks, recipe)
    batches: Batches = TrackingBatches(data, recipe, size)
    if prepared:
        batches = PreparedBatches(batches, prepared, recipe, folders, recipe.batch // size)

    def write(folder: Path) -> Path:
        examples = TrackingBatches(data, recipe, min(size, _CALIBRATION_SIZE))
        count = min(_CALIBRATION_BATCHES, recipe.steps)
        calibration = [as_tensors(examples[number], recipe) for number in range(count)]
        export(objective.networks, calibration, file := folder / "weights.sotkit", recipe.record)
        return file

    return _Task(objective, batches, TrackingBatches(held_back, recipe, size), write)


def _matching_task(recipe: Recipe, folders: list[Path], size: int) -> _Task:
    learnt, held_back = (MatchingBatches(each, recipe, size) for each in find_data(folders).split())
    objective = MatchingObjective()

    def write(folder: Path) -> Path:
        batch, file = as_tensors(learnt[0], recipe), folder / "matcher.onnx"
        export_matcher(objective.network, batch, file, recipe.record)
        return file

    return _Task(objective, learnt, held_back, write)


def _action_task(recipe: Recipe, folders: list[Path], size: int) -> _Task:
    clips, classes = find_actions(folders)
    objective = ActionObjective(recipe, classes)
    learnt, held_back = (ActionBatches(each, recipe, size) for each in hold_back(clips))

    def write(folder: Path) -> Path:
        save_trunk(objective.trunk, file := folder / "flow-trunk.safetensors")
        return file

    return _Task(objective, learnt, held_back, write)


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

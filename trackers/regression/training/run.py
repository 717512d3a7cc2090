"""A training run from its data to its output file."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
import torch
from torch import distributed

from sotkit import SotkitError

from ...devices import torch_device
from ..conversion import export
from .action import ActionBatches, ActionObjective, find_actions
from .batches import Batches, TrackingBatches
from .datasets import find_data, hold_back
from .loop import Training, as_tensors, process_rank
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
    if prepared and recipe.task == "action":
        raise SotkitError("--prepared is for the tracking recipes.")
    cv2.setNumThreads(0)  # Its pool does not survive the fork of a worker, and crops are small.
    torch.manual_seed(recipe.seed)
    with _joined(device, processes) as chosen:
        run = _train_action if recipe.task == "action" else _train_tracking
        written = run(recipe, data, folder, chosen, size, workers, prepared)
    return written if rank == 0 else None


def _train_tracking(
    recipe: Recipe,
    folders: list[Path],
    folder: Path,
    device: torch.device,
    size: int,
    workers: int,
    prepared: Path | None,
) -> Path:
    data, held_back = find_data(folders).split()
    objective = TrackingObjective(recipe)
    load_pretrained(objective.networks, recipe)
    training = Training(objective, recipe, folder, device)
    batches: Batches = TrackingBatches(data, recipe, size)
    if prepared:
        batches = PreparedBatches(batches, prepared, recipe, folders, training.processes)
    training.run(batches, TrackingBatches(held_back, recipe, size), workers)
    written = folder / "weights.sotkit"
    if training.rank == 0:
        examples = TrackingBatches(data, recipe, min(size, _CALIBRATION_SIZE))
        count = min(_CALIBRATION_BATCHES, recipe.steps)
        calibration = [as_tensors(examples[number], recipe) for number in range(count)]
        # A weights file gets passed around; the folders of its maker's machine should not.
        record = {key: value.name if isinstance(value, Path) else value for key, value in recipe}
        export(objective.networks, calibration, written, record)
    return written


def _train_action(
    recipe: Recipe,
    folders: list[Path],
    folder: Path,
    device: torch.device,
    size: int,
    workers: int,
    _prepared: Path | None,
) -> Path:
    clips, classes = find_actions(folders)
    objective = ActionObjective(recipe, classes)
    training = Training(objective, recipe, folder, device)
    learnt, held_back = (ActionBatches(each, recipe, size) for each in hold_back(clips))
    training.run(learnt, held_back, workers)
    written = folder / "flow-trunk.safetensors"
    if training.rank == 0:
        save_trunk(objective.trunk, written)
    return written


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

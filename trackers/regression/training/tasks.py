"""The two tasks: regressing boxes, and pretraining the flow trunk on actions."""

from pathlib import Path

import numpy as np

from ...training.data import data_digest, find_data, hold_back
from ...training.task import Batch, Batches, Task, as_tensors
from ..architecture import Architecture
from ..conversion import export
from ..flow import enlarged
from .action import ActionBatches, ActionObjective, find_actions
from .batches import TrackingBatches
from .objective import TrackingObjective
from .prepared import PreparedBatches
from .pretrained import load_pretrained, save_trunk
from .recipe import Recipe

_CALIBRATION_BATCHES, _CALIBRATION_SIZE = 8, 32


class EnlargedFlow:
    """Batches with their flow at the crops' size. Until here it is smaller, and cheaper to keep."""

    def __init__(self, source: Batches, architecture: Architecture) -> None:
        self._source, self._architecture = source, architecture

    def __getitem__(self, number: int) -> Batch:
        batch = self._source[number]
        flows = [enlarged(each.astype(np.float32), self._architecture) for each in batch["flow"]]
        return batch | {"flow": np.stack(flows)}


def tracking_task(recipe: Recipe, folders: list[Path], size: int, prepared: Path | None) -> Task:
    data, held_back = find_data(folders).split()
    objective = TrackingObjective(recipe)
    load_pretrained(objective.networks, recipe)
    batches: Batches = TrackingBatches(data, recipe, size)
    if prepared:
        source = {
            "data": [str(each.resolve()) for each in folders],
            "processes": recipe.batch // size,
        }
        batches = PreparedBatches(
            batches, prepared, recipe, source | {"files": data_digest(folders, [prepared])}
        )

    def write(folder: Path) -> Path:
        examples = EnlargedFlow(TrackingBatches(data, recipe, min(size, _CALIBRATION_SIZE)), recipe)
        count = min(_CALIBRATION_BATCHES, recipe.steps)
        calibration = [as_tensors(examples[number]) for number in range(count)]
        export(objective.networks, calibration, file := folder / "weights.sotkit", recipe.record)
        return file

    validation = EnlargedFlow(TrackingBatches(held_back, recipe, size), recipe)
    return Task(objective, EnlargedFlow(batches, recipe), validation if held_back else None, write)


def action_task(recipe: Recipe, folders: list[Path], size: int) -> Task:
    clips, classes = find_actions(folders)
    objective = ActionObjective(recipe, classes)
    splits = [hold_back([clip for clip in clips if clip.label == n]) for n in range(classes)]
    learnt, held_back = ([clip for split in splits for clip in split[n]] for n in (0, 1))

    def batches(chosen: list) -> Batches:
        return EnlargedFlow(ActionBatches(chosen, recipe, size), recipe)

    def write(folder: Path) -> Path:
        save_trunk(objective.trunk, file := folder / "flow-trunk.safetensors")
        return file

    return Task(objective, batches(learnt), batches(held_back) if held_back else None, write)

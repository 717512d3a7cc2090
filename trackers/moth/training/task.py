"""Training the matching network: its batches and its loss."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional

from sotkit import Box
from sotkit.files import replacing

from ...runtime.quantisation import fold_batch_norm, int8_convolutions, load_dequantised
from ...training.data import Data, find_data
from ...training.layers import ObjectPool
from ...training.motion import jittered
from ...training.settings import Settings
from ...training.task import Batch, Task, as_tensors
from ..geometry import STRIDE, template_weights
from ..matcher import FORMAT, FORMAT_NOTE, Matcher
from ..network import MatchingNetwork
from .episodes import VIEWS, augment_episode, composed_episode, video_episode

_STILLS_PER_BATCH = 3
_FOREIGN, _ASTRAY, _SHRUNK, _NO_RECENT = 0.04, 0.08, 0.15, 0.12  # Shares of the examples.
_BOX_WEIGHT = 2.0


class MatchingBatches:
    def __init__(self, data: Data, recipe: Settings, size: int) -> None:
        self._data, self._recipe, self._episodes = data, recipe, max(size // VIEWS, 2)
        self._objects = ObjectPool(data.stills, recipe.seed, _STILLS_PER_BATCH)

    def __getitem__(self, number: int) -> Batch:
        rng, views = np.random.default_rng([self._recipe.seed, number]), []
        for _ in range(self._episodes):
            from_video = rng.random() < self._recipe.video_share or not self._data.stills
            if from_video and self._data.videos:
                episode = video_episode(self._data.videos, rng)
            else:
                episode = composed_episode(lambda: self._objects.draw(number, rng), rng)
            views += augment_episode(episode, rng)

        own, luck = np.arange(len(views)), rng.random(len(views))
        # The other shot's first frame, and the other frame of this shot.
        first, recent = (own ^ 2) & ~1, own ^ 1
        recent = np.where(luck > 1 - _NO_RECENT, first, recent)
        foreign = luck < _FOREIGN  # The next episode's templates, whose target is not here.
        first, recent = ((each + VIEWS * foreign) % len(views) for each in (first, recent))
        boxes = [view.box for view in views]
        drifted = [_drifted(box, rng) for box in boxes]
        return {
            "crops": np.stack([view.crop for view in views]),
            "boxes": np.array(boxes, np.float32),
            "present": (~foreign & [view.present for view in views]).astype(np.float32),
            "sources": np.stack([first, recent], axis=1),
            "readers": np.array(
                [
                    [template_weights(boxes[a]), template_weights(drifted[b])]
                    for a, b in zip(first, recent, strict=True)
                ],
                np.float32,
            ),
        }


def _drifted(box: Box, rng: Generator) -> Box:
    """A tracker's own box, from which it takes the recent template. The first must overrule it."""
    if rng.random() < _ASTRAY:
        box = box.moved(*(rng.uniform(-1, 1, 2) * box[2:]).tolist())
    elif rng.random() < _SHRUNK:
        part = box.scaled(rng.uniform(0.5, 0.85))
        box = part.moved(*(rng.uniform(-0.5, 0.5, 2) * np.subtract(box[2:], part[2:])).tolist())
    return jittered(box, rng, rng.choice((0.02, 0.05, 0.1)))


class MatchingObjective(nn.Module):
    def __init__(self, start_from: Path | None = None) -> None:
        super().__init__()
        self.network = MatchingNetwork(batch_norm=not start_from)
        if start_from:
            Matcher(start_from)  # It names what is wrong with the file.
            load_dequantised(self.network, start_from.read_bytes())
            return
        with torch.no_grad():
            self.network.answers.weight.zero_()
            self.network.answers.bias.copy_(torch.tensor([-4.0, 0, 0, 0, 0]))  # type: ignore[union-attr]

    def forward(self, batch: Mapping[str, Tensor]) -> tuple[Tensor, dict[str, Tensor]]:
        features = self.network.embed(batch["crops"])
        logits, corners = self.network.match(features, _templates(features, batch))
        start, size = batch["boxes"][:, None].split(2, dim=2)
        present = batch["present"]
        offsets = self.network.centres - (start + size / 2)
        spread = (0.18 * size).clamp(min=0.7 * STRIDE)
        central = (-0.5 * (offsets / spread).square().sum(2)).exp()
        central = central / central.amax(1, keepdim=True).clamp(min=1e-6) * present[:, None]
        overlaps, generalised = _overlaps(corners, torch.cat([start, start + size], dim=2))

        # A cell's score foretells how good its box is, so the best cell has the best box.
        wanted = central * overlaps.detach().sqrt()
        misses = functional.binary_cross_entropy_with_logits(logits, wanted, reduction="none")
        shares = central / central.sum(1, keepdim=True).clamp(min=1e-6)
        placing = -(shares * logits.log_softmax(1)).sum(1).mean()
        sizing = (shares * (1 - generalised)).sum(1).mean()
        loss = misses.sum(1).mean() / 16 + placing / 2 + _BOX_WEIGHT * sizing
        chosen = overlaps.detach().gather(1, logits.argmax(1, keepdim=True))[:, 0]
        miss = 1 - (chosen * present).sum() / present.sum().clamp(min=1)
        return loss, {"matching": miss}


def matching_task(recipe: Settings, folders: list[Path], size: int) -> Task:
    data, held_back = find_data(folders).split()
    objective, batches = MatchingObjective(recipe.start_from), MatchingBatches(data, recipe, size)

    def write(folder: Path) -> Path:
        file = folder / "matcher.onnx"
        export_matcher(objective.network, as_tensors(batches[0]), file, recipe.record)
        return file

    validation = MatchingBatches(held_back, recipe, size) if held_back else None
    return Task(objective, batches, validation, write)


def export_matcher(
    network: MatchingNetwork, batch: Mapping[str, Tensor], path: Path, recipe: Mapping[str, Any]
) -> None:
    """Write `network` as int8, with activation ranges from the examples in `batch`."""
    fold_batch_norm(network, plain := MatchingNetwork(batch_norm=False))
    with torch.no_grad():
        templates = _templates(plain.embed(batch["crops"]), batch)
    calls = list(zip(batch["crops"].numpy()[:, None], templates.numpy()[:, None], strict=True))
    model = onnx.load_from_string(int8_convolutions(plain, calls, free_axes=()))
    onnx.helper.set_model_props(model, {FORMAT_NOTE: str(FORMAT), "recipe": json.dumps(recipe)})
    with replacing(path) as draft:
        draft.write_bytes(model.SerializeToString())


def _templates(features: Tensor, batch: Mapping[str, Tensor]) -> Tensor:
    sources = features.index_select(0, batch["sources"].flatten()).unflatten(0, (-1, 2))
    return (batch["readers"] @ sources).flatten(1, 2)


def _overlaps(a: Tensor, b: Tensor) -> tuple[Tensor, Tensor]:
    """Intersection over union, plain and generalised."""
    lower, upper = torch.minimum(a, b), torch.maximum(a, b)
    shared = (lower[..., 2:] - upper[..., :2]).clamp(min=0).prod(-1)
    hull = (upper[..., 2:] - lower[..., :2]).prod(-1)
    union = (a[..., 2:] - a[..., :2]).prod(-1) + (b[..., 2:] - b[..., :2]).prod(-1) - shared
    return shared / union, shared / union - (hull - union) / hull

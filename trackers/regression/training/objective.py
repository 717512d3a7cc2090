"""The networks as training sees them: their first weights and their losses."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..crops import CROP_SPAN, MOTIONLESS
from ..network import Networks
from .recipe import Recipe


class TrackingObjective(nn.Module):
    """Maps a batch to the loss to minimise and to the figures worth plotting."""

    def __init__(self, recipe: Recipe) -> None:
        super().__init__()
        self.recipe = recipe
        self.networks = Networks(recipe.networks, recipe.architecture, recipe.batch_norm)
        initialise(self.networks, recipe)
        marked = {"current", "flow"} & set(self.networks.streams) if recipe.coverage_loss else ()
        self.markers = nn.ModuleDict(
            {stream: nn.Conv2d(recipe.widths[-1], 4, 1) for stream in sorted(marked)}
        )

    def forward(self, batch: Mapping[str, Tensor]) -> tuple[Tensor, dict[str, Tensor]]:
        corners = batch["corners"]
        features = self.networks.features(batch)
        errors = {
            name: functional.l1_loss(answer, corners)
            for name, answer in self.networks.regress(features).items()
        }
        loss = torch.stack(list(errors.values())).sum()
        if self.recipe.optimiser == "sgd":
            loss = loss * 4 * self.recipe.batch  # The paper's rates are for a summed loss.
        grid = self.recipe.grid
        for stream, marker in self.markers.items():
            marks = functional.pixel_shuffle(
                marker(features[stream].unflatten(1, (-1, grid, grid))), 2
            )
            miss = functional.binary_cross_entropy_with_logits(
                marks[:, 0].float(), _coverage(corners, 2 * grid)
            )
            loss = loss + self.recipe.coverage_loss * len(errors) * miss
        return loss, errors


def _coverage(corners: Tensor, cells: int) -> Tensor:
    """How much of each cell of the crop lies inside the box."""
    edges = corners * (cells / CROP_SPAN)
    start = torch.arange(cells, device=corners.device)
    passed = (edges[..., None] - start).clamp(0, 1)
    columns, rows = (passed[:, 2:] - passed[:, :2]).unbind(1)
    return rows[:, :, None] * columns[:, None, :]


@torch.no_grad()
def initialise(model: nn.Module, recipe: Recipe) -> None:
    for path, layer in model.named_modules():
        if not isinstance(layer, nn.Conv2d | nn.Linear):
            continue
        name = path.rpartition(".")[2]
        if recipe.optimiser == "sgd":  # Caffe's fillers, as GOTURN sets them.
            layer.weight.normal_(0, 0.005 if name.startswith("fc") else 0.01)
            if layer.bias is not None:
                layer.bias.fill_(name not in ("conv1", "conv3", "corners", "classes"))
        elif name == "corners" and layer.bias is not None:
            layer.weight.zero_()
            layer.bias.copy_(torch.tensor(MOTIONLESS))

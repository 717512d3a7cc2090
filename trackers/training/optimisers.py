"""The paper's SGD, and the faster optimiser that trains the shipped weights."""

from collections.abc import Iterable, Iterator
from typing import Any

import torch
from torch import Tensor, nn

from .settings import Settings

_WARM_UP_STEPS = 100


class Muon(torch.optim.Optimizer):
    """Momentum whose steps are orthogonalised, so that every direction learns equally fast.

    torch's own Muon takes no convolutions, and its iteration is slow on a CPU for thin matrices.
    """

    def __init__(self, groups: Iterable[dict[str, Any]]) -> None:
        super().__init__(groups, {"momentum": 0.92})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for weight in group["params"]:
                state = self.state[weight]
                if not state:
                    state["momentum"] = torch.zeros_like(weight)
                state["momentum"].lerp_(weight.grad, 1 - group["momentum"])
                ahead = weight.grad.lerp_(state["momentum"], group["momentum"]).flatten(1)
                # This size gives the entries of a step the same mean square as AdamW's.
                size = 0.2 * group["lr"] * max(ahead.shape) ** 0.5
                weight.mul_(1 - group["lr"] * group["weight_decay"])
                weight.sub_(_orthogonalised(ahead).view(weight.shape), alpha=size)


def _orthogonalised(matrix: Tensor) -> Tensor:
    wide = len(matrix) <= matrix.shape[1]
    energies, axes = torch.linalg.eigh(matrix @ matrix.T if wide else matrix.T @ matrix)
    damped = energies.clamp(min=0) + 2e-3 * energies.mean() + 1e-30
    whitening = (axes * damped.rsqrt()) @ axes.T
    return whitening @ matrix if wide else matrix @ whitening


def build_optimisers(model: nn.Module, recipe: Settings) -> list[torch.optim.Optimizer]:
    groups = list(_groups(model, recipe))
    if recipe.optimiser == "sgd":
        return [torch.optim.SGD(groups, momentum=0.9)]
    matrices = [group for group in groups if group["hidden"]]
    others = [group for group in groups if not group["hidden"]]
    return [Muon(matrices), torch.optim.AdamW(others, betas=(0.9, 0.98), foreach=True)]


def _groups(model: nn.Module, recipe: Settings) -> Iterator[dict[str, Any]]:
    for name, parameter in model.named_parameters():
        trunk = name.partition("trunks.")[2].partition(".")[0]
        rate, is_bias = recipe.rate_of(trunk), parameter.ndim == 1
        if not rate:
            parameter.requires_grad_(False)
        if not parameter.requires_grad:
            continue
        if is_bias:
            rate *= 2
        elif recipe.optimiser == "muon" and ".corners." in name:
            rate /= 8  # Thousands of inputs move together under Adam, and would shake the output.
        yield {
            "params": [parameter],
            "lr": rate,
            "full_rate": rate,
            "weight_decay": 0.0 if is_bias else recipe.weight_decay,
            "hidden": not is_bias and ".layers." in name,
        }


def set_rates(optimisers: Iterable[torch.optim.Optimizer], recipe: Settings, step: int) -> None:
    if recipe.optimiser == "sgd":
        share = 0.1 ** (step // recipe.decay_every)
    else:
        warm_up = min(_WARM_UP_STEPS, recipe.steps / 10)
        share = min((step + 1) / warm_up, 1, 1.25 * (1 - step / recipe.steps))
    for optimiser in optimisers:
        for group in optimiser.param_groups:
            group["lr"] = share * group["full_rate"]

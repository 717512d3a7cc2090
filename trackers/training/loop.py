"""The training loop: seeded, resumable, and data-parallel when torchrun starts it."""

import os
import pickle
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, distributed, nn
from torch.utils.data import DataLoader, Dataset
from torch.utils.tensorboard import SummaryWriter
from tqdm import tqdm

from sotkit import SotkitError
from sotkit.files import replacing

from .optimisers import build_optimisers, set_rates
from .settings import Settings
from .task import Batches, as_tensors

CHECKPOINT_FORMAT = 1
_CHECKPOINT_SECONDS = 90
_VALIDATIONS = 20
_VALIDATION_BATCHES = 6


def process_rank() -> tuple[int, int]:
    """This process's number and the count of all, as torchrun announces them."""
    return int(os.environ.get("RANK", 0)), int(os.environ.get("WORLD_SIZE", 1))


class Training:
    """A run in its folder. If the folder holds a checkpoint, the run goes on from there."""

    def __init__(
        self,
        objective: nn.Module,
        recipe: Settings,
        inputs: dict[str, str],
        folder: Path,
        device: torch.device,
    ) -> None:
        """`inputs` has a digest of the data, and of each file that the recipe names."""
        self.inputs = inputs
        self.objective = objective.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.recipe, self.folder, self.device = recipe, folder, device
        self.optimisers = build_optimisers(objective, recipe)
        self.rank, self.processes = process_rank()
        self.step = 0
        self._checkpoint = folder / "checkpoint.pt"
        if self._checkpoint.exists():
            self._resume()

    def run(self, batches: Batches, held_back: Batches | None, workers: int = 0) -> None:
        model = self.objective
        if self.processes > 1:
            model = nn.parallel.DistributedDataParallel(model)
        leads = self.rank == 0
        curves = SummaryWriter(str(self.folder), purge_step=self.step + 1) if leads else None
        progress = tqdm(
            total=self.recipe.steps, initial=self.step, unit="step", disable=not leads, smoothing=0
        )
        saved = time.monotonic()
        with progress:
            for batch in self._load(batches, workers):
                figures = self._learn(model, batch)
                if curves is None:
                    continue
                for name, figure in figures.items():
                    curves.add_scalar(f"training/{name}", figure, self.step)
                progress.set_postfix(loss=np.mean(list(figures.values())), refresh=False)
                progress.update()
                finished = self.step == self.recipe.steps
                due = finished or self.step % max(self.recipe.steps // _VALIDATIONS, 50) == 0
                if due and held_back is not None:
                    for name, figure in self.validate(held_back).items():
                        curves.add_scalar(f"validation/{name}", figure, self.step)
                if finished or time.monotonic() - saved > _CHECKPOINT_SECONDS:
                    curves.flush()
                    self.save()
                    saved = time.monotonic()
        if curves:
            curves.close()
        if self.processes > 1:
            distributed.barrier()

    def _load(self, batches: Batches, workers: int) -> Iterator[dict[str, Tensor]]:
        numbers = range(
            self.step * self.processes + self.rank,
            self.recipe.steps * self.processes,
            self.processes,
        )
        source = _Tensors(batches)
        for batch in DataLoader(source, batch_size=None, sampler=numbers, num_workers=workers):
            if isinstance(batch, SotkitError):
                raise batch
            yield batch

    def _learn(self, model: nn.Module, batch: dict[str, Tensor]) -> dict[str, float]:
        torch.manual_seed(hash((self.recipe.seed, self.step, self.rank)))  # For dropout.
        set_rates(self.optimisers, self.recipe, self.step)
        loss, figures = self._forward(model, batch)
        if not loss.isfinite():
            raise SotkitError(f"The loss is {loss.item()} at step {self.step}: lower the rates.")
        model.zero_grad()
        loss.backward()
        for optimiser in self.optimisers:
            optimiser.step()
        self.step += 1
        return figures

    def _forward(
        self, model: nn.Module, batch: dict[str, Tensor]
    ) -> tuple[Tensor, dict[str, float]]:
        halved = self.recipe.optimiser != "sgd" and _has_bfloat16(self.device)
        with torch.autocast(self.device.type, torch.bfloat16, enabled=halved):
            loss, figures = model({name: value.to(self.device) for name, value in batch.items()})
        return loss, {name: figure.item() for name, figure in figures.items()}

    @torch.no_grad()
    def validate(self, batches: Batches) -> dict[str, float]:
        self.objective.eval()
        rows = [
            self._forward(self.objective, as_tensors(batches[number]))[1]
            for number in range(min(_VALIDATION_BATCHES, self.recipe.steps))
        ]
        self.objective.train()
        return {name: float(np.mean([row[name] for row in rows])) for name in rows[0]}

    def save(self) -> None:
        state = {
            "format": CHECKPOINT_FORMAT,
            "recipe": self.recipe.model_dump(mode="json"),
            "inputs": self.inputs,
            "step": self.step,
            "model": self.objective.state_dict(),
            "optimisers": [optimiser.state_dict() for optimiser in self.optimisers],
        }
        with replacing(self._checkpoint) as draft, draft.open("wb") as file:
            torch.save(state, file)

    def _resume(self) -> None:
        try:
            state = torch.load(self._checkpoint, self.device, weights_only=True)
            stored, version = state["recipe"], state["format"]
        except (RuntimeError, EOFError, KeyError, OSError, pickle.UnpicklingError) as error:
            raise SotkitError(f"{self._checkpoint} is not a sotkit checkpoint.") from error
        if version > CHECKPOINT_FORMAT:
            raise SotkitError(f"{self._checkpoint} was written by a newer sotkit.")
        wanted = self.recipe.model_dump(mode="json", exclude={"steps"})
        # A file counts by its content, wherever it lies now.
        stored |= state.get("inputs", dict.fromkeys(self.inputs.keys() & stored.keys()))
        wanted |= self.inputs if "inputs" in state else dict.fromkeys(self.inputs)
        if changed := [name for name in stored if wanted.get(name, stored[name]) != stored[name]]:
            raise SotkitError(
                f"{self.folder} holds a run with other {', '.join(changed)}. "
                "Repeat its command to resume it, or choose another folder with --output."
            )
        self.objective.load_state_dict(state["model"])
        for optimiser, optimiser_state in zip(self.optimisers, state["optimisers"], strict=True):
            optimiser.load_state_dict(optimiser_state)
        self.step = state["step"]


class _Tensors(Dataset):
    def __init__(self, batches: Batches) -> None:
        self.batches = batches

    def __getitem__(self, number: int) -> Any:
        try:
            return as_tensors(self.batches[number])
        except SotkitError as error:
            return error  # Raised in a worker, it would reach the user inside a traceback.


def _has_bfloat16(device: torch.device) -> bool:
    """Emulated bfloat16 is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))

"""The settings that every recipe has."""

from pathlib import Path
from typing import Any, Literal

from sotkit import Field, Options


class Settings(Options):
    task: Literal["tracking", "action", "matching"] = Field(
        "tracking",
        description="`action` pretrains the flow trunk on a folder of videos per class. "
        "`matching` trains moth's network, whose shape is fixed.",
    )
    video_share: float = Field(
        0.15, ge=0, le=1, description="Share of synthetic batches that is real video pairs."
    )
    optimiser: Literal["sgd", "muon"] = Field(
        "muon", description="The paper's SGD on summed L1, or orthogonalised momentum on mean L1."
    )
    steps: int = Field(1000, ge=1, description="Length of the run.")
    batch: int = Field(64, ge=2, description="Examples per step, over all processes.")
    rate: float = Field(1e-3, ge=0, description="The learning rate.")
    decay_every: int = Field(100_000, ge=1, description="SGD divides its rates by 10 this often.")
    weight_decay: float = Field(0.1, ge=0, description="On weights, not on biases.")
    start_from: Path | None = Field(None, description="A weights file to fine-tune.")
    seed: int = Field(0, ge=0, description="Decides the first weights and every example.")

    @property
    def record(self) -> dict[str, Any]:
        """For a weights file, which gets passed around. Its maker's folders should not."""
        return {key: value.name if isinstance(value, Path) else value for key, value in self}

    def rate_of(self, part: str) -> float:
        return self.rate

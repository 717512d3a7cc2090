"""The settings of a run that trains regression networks."""

from pathlib import Path
from typing import Any, Literal, Self

from pydantic import field_validator, model_validator

from sotkit import Field
from sotkit.errors import unknown

from ...training.settings import Settings
from ..architecture import NETWORKS, Architecture


class Recipe(Settings, Architecture):
    """A network's architecture, and how to train it."""

    networks: tuple[str, ...] = Field(
        NETWORKS, min_length=1, description="The heads to train, separated by commas."
    )
    examples: Literal["paper", "synthetic"] = Field(
        "synthetic", description="The paper's examples, or scenes composed from masked stills."
    )
    batch_norm: bool = Field(False, description="Train with batch norm, folded away on export.")
    image_rate: float | None = Field(
        None, ge=0, description="That of the image trunk; 0 freezes it. Default: `rate`."
    )
    flow_rate: float | None = Field(None, ge=0, description="The same for the flow trunk.")
    coverage_loss: float = Field(
        0.0, ge=0, description="Weight of a side task: marking the box on the trunks' last maps."
    )
    image_trunk: Path | None = Field(None, description="CaffeNet, as safetensors or ONNX.")
    flow_trunk: Path | None = Field(None, description="The `action` recipe's output.")
    prepared_batches: int = Field(
        100_000, ge=1, description="With --prepared, the run cycles through this many batches."
    )

    @field_validator("networks", mode="before")
    @classmethod
    def _split(cls, value: Any) -> Any:
        return value.replace(",", " ").split() if isinstance(value, str) else value

    @model_validator(mode="after")
    def _check(self) -> Self:
        for name in set(self.networks) - set(NETWORKS):
            raise ValueError(str(unknown("network", name, NETWORKS)))
        if self.grid < 1:
            raise ValueError(f"A crop of {self.side} px is too small for the trunk's three pools.")
        pretrained = self.start_from or self.image_trunk or self.flow_trunk
        if pretrained and self.batch_norm:
            raise ValueError(
                "Stored weights have no batch norm: set batch_norm=false to load them."
            )
        return self

    @property
    def architecture(self) -> Architecture:
        return Architecture(**self.model_dump(include=set(Architecture.model_fields)))

    def rate_of(self, part: str) -> float:
        own = {"image": self.image_rate, "flow": self.flow_rate}.get(part)
        return self.rate if own is None else own

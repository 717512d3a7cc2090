"""A training run's settings. The built-in recipes are the TOML files beside this one."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import field_validator, model_validator

from sotkit import Field, Options, SotkitError
from sotkit.errors import unknown
from sotkit.files import read_toml

from ..regression.architecture import NETWORKS, Architecture

BUILT_IN = {path.stem: path for path in Path(__file__).parent.glob("*.toml")}


class Recipe(Architecture):
    """A network's architecture, and how to train it."""

    task: Literal["tracking", "action", "matching"] = Field(
        "tracking",
        description="`action` pretrains the flow trunk on a folder of videos per class. "
        "`matching` trains moth's network, whose shape is fixed.",
    )
    networks: tuple[str, ...] = Field(
        NETWORKS, min_length=1, description="The heads to train, separated by commas."
    )
    examples: Literal["paper", "synthetic"] = Field(
        "synthetic", description="The paper's examples, or scenes composed from masked stills."
    )
    video_share: float = Field(
        0.15, ge=0, le=1, description="Share of synthetic batches that is real video pairs."
    )
    optimiser: Literal["sgd", "muon"] = Field(
        "muon", description="The paper's SGD on summed L1, or orthogonalised momentum on mean L1."
    )
    batch_norm: bool = Field(False, description="Train with batch norm, folded away on export.")
    steps: int = Field(1000, ge=1, description="Length of the run.")
    batch: int = Field(64, ge=2, description="Examples per step, over all processes.")
    rate: float = Field(1e-3, ge=0, description="Learning rate of the heads.")
    image_rate: float | None = Field(
        None, ge=0, description="That of the image trunk; 0 freezes it. Default: `rate`."
    )
    flow_rate: float | None = Field(None, ge=0, description="The same for the flow trunk.")
    decay_every: int = Field(100_000, ge=1, description="SGD divides its rates by 10 this often.")
    weight_decay: float = Field(0.1, ge=0, description="On weights, not on biases.")
    coverage_loss: float = Field(
        0.0, ge=0, description="Weight of a side task: marking the box on the trunks' last maps."
    )
    start_from: Path | None = Field(None, description="A weights file to fine-tune.")
    image_trunk: Path | None = Field(None, description="CaffeNet, as safetensors or ONNX.")
    flow_trunk: Path | None = Field(None, description="The `action` recipe's output.")
    prepared_batches: int = Field(
        100_000, ge=1, description="With --prepared, the run cycles through this many batches."
    )
    seed: int = Field(0, ge=0, description="Decides the first weights and every example.")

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
        if pretrained and self.task == "matching":
            raise ValueError("The matching network trains from scratch, and loads no weights.")
        if pretrained and self.batch_norm:
            raise ValueError(
                "Stored weights have no batch norm: set batch_norm=false to load them."
            )
        return self

    @property
    def architecture(self) -> Architecture:
        return Architecture(**self.model_dump(include=set(Architecture.model_fields)))

    @property
    def record(self) -> dict[str, Any]:
        """For a weights file, which gets passed around. Its maker's folders should not."""
        return {key: value.name if isinstance(value, Path) else value for key, value in self}

    def rate_of(self, part: str) -> float:
        own = {"image": self.image_rate, "flow": self.flow_rate}.get(part)
        return self.rate if own is None else own


def load_recipe(name: str, settings: Mapping[str, Any]) -> Recipe:
    """A built-in recipe or a TOML file, with `settings` on top."""
    file = BUILT_IN.get(name, Path(name))
    if not file.suffix and not file.is_file():
        raise unknown("recipe", name, BUILT_IN)
    stored = read_toml(file)
    try:
        paths = {
            key: value
            for key, value in Recipe.parse(stored, file.parent)
            if isinstance(value, Path)
        }
        recipe = Recipe.parse(stored | paths | dict(settings))
    except SotkitError as error:
        raise SotkitError(f"Recipe {name}: {error}") from None
    if recipe.start_from is None:
        return recipe
    from ..regression.weights import Weights

    inherited: Options = Weights(recipe.start_from).architecture
    return Recipe.parse(inherited.model_dump() | recipe.model_dump(exclude_unset=True))

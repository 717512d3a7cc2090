"""Finding a recipe, and the settings that its task takes."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from sotkit import SotkitError
from sotkit.errors import unknown
from sotkit.files import read_toml

from ..regression.training.recipe import Recipe
from ..regression.weights import WeightsFile
from ..training.settings import Settings

BUILT_IN = {path.stem: path for path in Path(__file__).parent.parent.glob("*/training/*.toml")}


def load_recipe(name: str, settings: Mapping[str, Any]) -> Any:
    """A built-in recipe or a TOML file, with `settings` on top."""
    file = BUILT_IN.get(name, Path(name))
    if not file.suffix and not file.is_file():
        raise unknown("recipe", name, BUILT_IN)
    stored = read_toml(file)
    kind = Settings if (stored | dict(settings)).get("task") == "matching" else Recipe
    try:
        paths = {
            key: each for key, each in kind.parse(stored, file.parent) if isinstance(each, Path)
        }
        recipe = kind.parse(stored | paths | dict(settings))
    except SotkitError as error:
        raise SotkitError(f"Recipe {name}: {error}") from None
    if kind is Settings or recipe.start_from is None:
        return recipe
    inherited = WeightsFile(recipe.start_from).architecture
    return Recipe.parse(inherited.model_dump() | recipe.model_dump(exclude_unset=True))

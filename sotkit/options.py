"""Typed options: one declaration feeds validation, registry.toml, the command line and docs."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Literal, Self, get_args, get_origin

from pydantic import BaseModel, ConfigDict, ValidationError

from .errors import SotkitError, unknown
from .files import WINDOWS_PATHS


class Options(BaseModel):
    """Base of a tracker's nested `Options` class. Declare fields with `sotkit.Field`."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    @classmethod
    def parse(cls, values: Mapping[str, Any], folder: Path = Path()) -> Self:
        """Validate `values`, which may be text. Relative paths are taken from `folder`."""
        for name in values.keys() - cls.model_fields.keys():
            raise unknown("option", name, cls.model_fields)
        try:
            options = cls.model_validate(dict(values))
        except ValidationError as error:
            raise SotkitError("; ".join(map(_explain, error.errors()))) from None
        paths = {name: value for name, value in options if isinstance(value, Path)}
        for name, path in paths.items():
            if not str(path).isprintable():  # In TOML's double quotes, C:\temp has a tab.
                raise SotkitError(f"Option {name} = {str(path)!r}. {WINDOWS_PATHS}")
            paths[name] = (folder / path.expanduser()).absolute()
        return options.model_copy(update=paths)

    def table(self) -> Iterator[tuple[str, str, Any, str]]:
        """Name, type, value and description of each option."""
        for name, field in type(self).model_fields.items():
            yield name, _type_name(field.annotation), getattr(self, name), field.description or ""


def _explain(problem: Any) -> str:
    if not problem["loc"]:
        return problem["msg"].removeprefix("Value error, ")
    name = ".".join(map(str, problem["loc"]))
    return f"Option {name} = {problem['input']!r}: {problem['msg']}"


def _type_name(annotation: Any) -> str:
    arguments = [argument for argument in get_args(annotation) if argument is not type(None)]
    if get_origin(annotation) is Literal:
        return " or ".join(map(str, arguments))
    if arguments:
        return ", ".join(map(_type_name, arguments))
    return getattr(annotation, "__name__", str(annotation)).lower()

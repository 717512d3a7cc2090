"""What a VOT workspace holds: the toolkit's config.yaml, and sotkit.json beside it."""

import json
import os
from pathlib import Path
from typing import Any

from sotkit import SotkitError
from sotkit.datasets.vot import CHANNELS, read_properties
from sotkit.files import read_text, write_text

from .stacks import NEWER_STACKS, read_yaml, stack_file


class WorkspaceState:
    """sotkit.json names the registry and, for local sequences, their `source` and its `format`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()
        self.file, self.config_file = self.folder / "sotkit.json", self.folder / "config.yaml"

    @property
    def settings(self) -> dict[str, Any]:
        if not self.file.exists():
            return {"registry": None}
        try:
            return {
                "registry": (settings := json.loads(read_text(self.file)))["registry"]
            } | settings
        except (ValueError, KeyError, TypeError):
            raise SotkitError(f'{self.file} must be JSON with the key "registry".') from None

    def update(self, **changes: Any) -> None:
        """Paths are kept relative, so that a workspace can move along with its data."""
        for key, value in changes.items():
            if isinstance(value, Path):
                changes[key] = Path(os.path.relpath(value.resolve(), self.folder)).as_posix()
        write_text(self.file, json.dumps(self.settings | changes) + "\n")

    def path(self, key: str) -> Path | None:
        relative = self.settings.get(key)
        return (self.folder / relative).resolve() if relative else None

    @property
    def registry(self) -> Path | None:
        return self.path("registry")

    @property
    def config(self) -> dict[str, Any]:
        return read_yaml(self.config_file) if self.config_file.exists() else {}

    @property
    def sequences(self) -> Path:
        return self.folder / self.config.get("sequences", "sequences")

    def sequence_folders(self) -> list[Path]:
        listing = (root := self.sequences) / "list.txt"
        return (
            [root / n.strip() for n in read_text(listing).splitlines()] if listing.exists() else []
        )

    def experiments(self) -> list[dict[str, Any]]:
        stack = self.config.get("stack", {})
        if isinstance(stack, str):
            file = stack_file(stack, self.folder)
            stack = read_yaml(file) if file else NEWER_STACKS.get(stack, {})
        return list(stack.get("experiments", {}).values())

    def scores_absence(self) -> bool:
        """VOTS does, and its experiments are the ones for several objects."""
        several = [str(each.get("multiobject")).lower() == "true" for each in self.experiments()]
        return bool(several) and all(several)

    def channels(self) -> tuple[str, ...] | None:
        for folder in self.sequence_folders()[:1]:
            properties = read_properties(folder)
            return (
                tuple(each for each in CHANNELS if f"channels.{each}" in properties) or CHANNELS[:1]
            )
        return None

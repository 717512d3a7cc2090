"""What sotkit keeps in a VOT workspace: where its registry is, and what made its results.

The toolkit reuses any results under a tracker's name. So each launch leaves the tracker's
fingerprint behind, and a refresh sets aside results that another fingerprint had a part in.
"""

import json
import os
import shutil
import time
from pathlib import Path

from sotkit import SotkitError
from sotkit.files import read_text, write_text
from sotkit.fingerprint import fingerprint
from sotkit.registry import entries, find


class WorkspaceState:
    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()
        self.file = self.folder / "sotkit.json"
        self._stamps = self.folder / "fingerprints"

    @property
    def registry(self) -> Path | None:
        if not self.file.exists():
            return None
        try:
            relative = json.loads(read_text(self.file))["registry"]
        except (ValueError, KeyError, TypeError):
            raise SotkitError(f'{self.file} must be JSON with the key "registry".') from None
        return (self.folder / relative).resolve() if relative else None

    def use_registry(self, registry: Path | None) -> None:
        relative = registry and Path(os.path.relpath(registry.resolve(), self.folder)).as_posix()
        write_text(self.file, json.dumps({"registry": relative}) + "\n")

    def record_run(self, name: str) -> None:
        if not self.file.exists():
            return
        stamp = self._stamps / f"{name}.{fingerprint(find(name, self.registry))}"
        if not self._has_results(name):
            for old in set(self._stamps.glob(f"{name}.*")) - {stamp}:
                old.unlink(missing_ok=True)
        self._stamps.mkdir(exist_ok=True)
        stamp.touch()

    def set_aside_stale_results(self) -> list[Path]:
        """Move the results of changed trackers to old-results/, and return their new places."""
        moved = []
        for name in filter(self._has_results, entries(self.registry)):
            stamps = set(self._stamps.glob(f"{name}.*"))
            if stamps == {self._stamps / f"{name}.{fingerprint(find(name, self.registry))}"}:
                continue
            aside = self.folder / "old-results" / f"{name}-{time.time_ns()}"
            aside.parent.mkdir(exist_ok=True)
            moved.append((self.folder / "results" / name).rename(aside))
            for stamp in stamps:
                stamp.unlink()
        # The toolkit's cached scores outlive the results behind them, even ones deleted by hand.
        shutil.rmtree(self.folder / "cache/analysis", ignore_errors=True)
        return moved

    def _has_results(self, name: str) -> bool:
        return any(path.is_file() for path in (self.folder / "results" / name).rglob("*"))

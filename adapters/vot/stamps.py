"""What made a workspace's results. The toolkit reuses any that lie under a tracker's name.

Each launch leaves the tracker's fingerprint in fingerprints/, and each sequence has a digest
there. Results that no longer match them move to old-results/.
"""

import json
import shutil
import time
from collections.abc import Iterable
from pathlib import Path

from sotkit import SotkitError
from sotkit.datasets.vot import read_properties
from sotkit.files import read_text, write_text
from sotkit.provenance import LateImports, digest, files_digest, fingerprint
from sotkit.registry import entries, find

from .migration import released_fingerprint
from .state import WorkspaceState
from .tracker_lists import Listed, is_built_in, listed_trackers


class Stamper:
    """For a server of the tracker `name`. Make it before the tracker."""

    def __init__(self, state: WorkspaceState, name: str) -> None:
        self._state, self._name, self._entry = state, name, find(name, state.registry)
        self._listed = listed_trackers(state.folder)
        self._late_imports, self._stamps = LateImports(), set[Path]()
        self._fingerprints: dict[str, str] = {}
        # A server learns of `arg_` keys only with its first request.
        options = [each.options for each in self._listed.values() if each.name == name]
        self.likely_options = options[0] if len(options) == 1 else {}

    def fingerprint(self, options: dict[str, str]) -> str:
        if (key := repr(options)) not in self._fingerprints:
            self._fingerprints[key] = fingerprint(self._entry, options)
        return self._fingerprints[key]

    def begin(self, options: dict[str, str]) -> None:
        folder = self._state.folder
        for identifier, listed in self._listed.items():
            stamp = folder / "fingerprints" / f"{identifier}.{self.fingerprint(options)}"
            if listed != Listed(self._name, options) or stamp in self._stamps:
                continue
            others = _stamps_of(folder, identifier) - {stamp}
            if others and _has_results(folder, identifier):
                raise SotkitError(
                    f"{identifier} has changed since its results were made. "
                    "Run `sotkit workspace` on this workspace, and then evaluate again."
                )
            for old in others:
                old.unlink(missing_ok=True)
            stamp.parent.mkdir(exist_ok=True)
            stamp.touch()
            self._stamps.add(stamp)

    def finish(self) -> None:
        if late := json.loads(self._late_imports.record(self._entry)):
            for stamp in self._stamps:
                write_text(stamp, json.dumps(late | json.loads(read_text(stamp) or "{}")))


def set_aside_changed_trackers(state: WorkspaceState, evaluating: bool) -> list[str]:
    """Results without a stamp came from elsewhere, and stay."""
    said, folder, known = [], state.folder, entries(state.registry)
    for identifier, (name, options) in listed_trackers(folder).items():
        stamps = _stamps_of(folder, identifier)
        if not (
            stamps and name in known and known[name].target and _has_results(folder, identifier)
        ):
            continue
        current = folder / "fingerprints" / f"{identifier}.{fingerprint(known[name], options)}"
        if stamps != {current} and not options:
            released = current.with_suffix(f".{released_fingerprint(known[name])}")
            if stamps == {released} and not is_built_in(known[name]):
                stamps = {released.rename(current)}
            elif stamps == {released} and not evaluating:
                said.append(f"{identifier}'s results are sotkit 0.1's; `vot evaluate` renews them")
                continue
        if stamps != {current} or not LateImports.unchanged(read_text(current)):
            aside = _aside(folder, identifier)
            (folder / "results" / identifier).rename(aside)
            for stamp in stamps:
                stamp.unlink()
            said.append(f"{identifier} has changed; its results are now in {aside}")
    return said


def set_aside_changed_sequences(state: WorkspaceState) -> list[str]:
    file = state.folder / "fingerprints/sequences.json"
    stored = json.loads(read_text(file)) if file.exists() else {}
    current = {each.name: _sequence_digest(each) for each in state.sequence_folders()}
    changed = [name for name, value in current.items() if stored.get(name, value) != value]
    said = set_aside_sequences(state, changed)
    if stored | current != stored:
        write_text(file, json.dumps(stored | current))
    return said


def set_aside_sequences(state: WorkspaceState, names: Iterable[str]) -> list[str]:
    results, said = state.folder / "results", []
    for name in names:
        objects = (state.sequences / name).glob("groundtruth_*.txt")
        folders = {name, *(name + each.stem.removeprefix("groundtruth") for each in objects)}
        if runs := [each for each in results.glob("*/*/*/") if each.name in folders]:
            aside = _aside(state.folder, name)
            for run in runs:
                (place := aside / run.relative_to(results)).parent.mkdir(
                    parents=True, exist_ok=True
                )
                run.rename(place)
            said.append(f"The sequence {name} has changed; its results are now in {aside}")
    return said


def clear_stale_scores(state: WorkspaceState) -> None:
    """The toolkit's cached scores outlive the results behind them, even after `--force`."""
    cache, results = state.folder / "cache/analysis", state.folder / "results"
    files = sorted(str(each.relative_to(results)) for each in results.rglob("*.*"))
    inputs = [files, files_digest(results, files), state.experiments()]
    current, record = digest([*inputs, state.folder / "fingerprints"]), cache / "sotkit"
    if files and (not record.exists() or read_text(record) != current):
        shutil.rmtree(cache, ignore_errors=True)
        write_text(record, current)


def _aside(workspace: Path, name: str) -> Path:
    (workspace / "old-results").mkdir(exist_ok=True)
    return workspace / "old-results" / f"{name}-{time.time_ns()}"


def _sequence_digest(folder: Path) -> str:
    """Without dates, which a copy of the workspace would not keep."""
    parts: list = sorted(folder.glob("groundtruth*.txt")) + sorted(folder.glob("anchor.value"))
    patterns = [v for key, v in read_properties(folder).items() if key.startswith("channels.")]
    for place in sorted({folder / each.rpartition("/")[0] for each in patterns} or {folder}):
        names = sorted(each.name for each in place.glob("*.[jp][pn]g"))
        samples = [place / name for name in names[:: max(len(names) // 3, 1)]]
        parts += [files_digest(place, names, dated=False), *samples]
    return digest(parts)


def _stamps_of(workspace: Path, identifier: str) -> set[Path]:
    return set((workspace / "fingerprints").glob(f"{identifier}.{'[0-9a-f]' * 8}"))


def _has_results(workspace: Path, identifier: str) -> bool:
    return any(path.is_file() for path in (workspace / "results" / identifier).rglob("*"))

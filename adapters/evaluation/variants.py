"""The live trackers of an evaluation: names, with options that are set or swept."""

import dataclasses
import itertools
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from sotkit import SotkitError
from sotkit.errors import unknown
from sotkit.provenance import digest
from sotkit.registry import Entry, find

_MOST_VARIANTS = 1000


@dataclasses.dataclass(frozen=True)
class Variant:
    tracker: str
    registry: Path | None
    options: dict[str, Any]
    swept: tuple[str, ...] = ()

    @property
    def entry(self) -> Entry:
        return find(self.tracker, self.registry)

    @property
    def label(self) -> str:
        swept = ", ".join(f"{name}={_shown(self.options[name])}" for name in self.swept)
        return f"{self.tracker} ({swept})" if swept else self.tracker


def key_of(label: str) -> str:
    """A name for a folder, and for the toolkits."""
    plain = re.sub(r"[^A-Za-z0-9_-]+", "-", label).strip("-")
    return plain if plain == label else f"{plain[:60]}-{digest([label])}"


def variants_of(
    trackers: Iterable[str],
    registry: Path | None,
    settings: Mapping[str, Any],
    sweeps: Mapping[str, Iterable[Any]],
) -> list[Variant]:
    """Keys are `TRACKER:OPTION`, or `OPTION` for every tracker that has it."""
    names = [*trackers, *(key.partition(":")[0] for key in sweeps if ":" in key)]
    entries = {name: find(name, registry) for name in names}
    fixed, grids = (_by_tracker(each, entries) for each in (settings, sweeps))
    found = []
    for name, entry in entries.items():
        for values in itertools.product(*grids[name].values()):
            options = fixed[name] | dict(zip(grids[name], values, strict=True))
            parsed = entry.options(options)
            # Paths become absolute, as workers may run elsewhere.
            options = {option: getattr(parsed, option) for option in options}
            found.append(Variant(name, registry, options, tuple(grids[name])))
            if len(found) > _MOST_VARIANTS:
                raise SotkitError(f"The sweep has over {_MOST_VARIANTS} combinations.")
    return list({each.label: each for each in found}.values())


def _by_tracker(given: Mapping[str, Any], entries: dict[str, Entry]) -> dict[str, dict[str, Any]]:
    found: dict[str, dict[str, Any]] = {name: {} for name in entries}
    fields = {name: each.tracker_class().Options.model_fields for name, each in entries.items()}
    for key, value in given.items():
        tracker, _, option = key.rpartition(":")
        option = option.replace("-", "_")
        if tracker and tracker not in entries:
            raise unknown("tracker in this evaluation", tracker, entries)
        if not (takers := [tracker] if tracker else [n for n in entries if option in fields[n]]):
            raise unknown("option", option, set().union(*fields.values()))
        for name in takers:
            found[name][option] = value
    return found


def _shown(value: Any) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)

"""Tracker names: those that plugins register, and the user's own in registry.toml."""

import dataclasses
import functools
import os
import pkgutil
import re
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .errors import SotkitError, explain_imports, unknown
from .files import read_toml
from .hooks import plugins
from .options import Options
from .tracker import Tracker

if TYPE_CHECKING:
    from .checks import CheckedTracker

RegistryPath = str | os.PathLike[str] | None

# What VOT accepts as an identifier; it is also safe as a folder name and inside a command.
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,79}")
_OURS = re.compile(r"^\W*trackers?\b", re.MULTILINE | re.IGNORECASE)


@dataclasses.dataclass(frozen=True)
class Entry:
    """A name, the class behind it, and the options that the name stands for."""

    name: str
    target: type[Tracker] | str
    summary: str
    defaults: Mapping[str, Any]
    plugin: str
    gives_masks: bool = False
    weights_licence: str = ""
    file: Path | None = None
    file_options: Mapping[str, Any] = dataclasses.field(default_factory=dict)

    def tracker_class(self) -> type[Tracker]:
        with explain_imports():
            return (
                pkgutil.resolve_name(self.target) if isinstance(self.target, str) else self.target
            )

    def options(self, overrides: Mapping[str, Any] | None = None) -> Options:
        declared = self.tracker_class().Options
        if not issubclass(declared, Options):
            raise SotkitError(f"{self.name}: its Options class must derive from sotkit.Options.")
        values = dict(self.defaults)
        where = f"{self.file}: [trackers.{self.name}]"
        try:
            if self.file:
                stored = declared.parse(values | dict(self.file_options), self.file.parent)
                values |= {name: getattr(stored, name) for name in self.file_options}
            where = self.name
            return declared.parse(values | dict(overrides or {}))
        except SotkitError as error:
            raise SotkitError(f"{where}: {error}") from None


@functools.cache
def plugin_entries() -> dict[str, Entry]:
    found: dict[str, Entry] = {}

    def register(
        name: str,
        tracker: type[Tracker] | str,
        /,
        *,
        summary: str = "",
        gives_masks: bool = False,
        weights_licence: str = "",
        **defaults: Any,
    ) -> None:
        _check_name(name, found)
        if not isinstance(tracker, str):
            if not (isinstance(tracker, type) and issubclass(tracker, Tracker)):
                raise SotkitError(f"{tracker!r} is not a subclass of sotkit.Tracker.")
            summary = summary or (tracker.__doc__ or "").strip().partition("\n")[0]
            gives_masks = tracker.gives_masks
        found[name] = Entry(name, tracker, summary, defaults, name, gives_masks, weights_licence)

    plugins().call("register_trackers", register=register)
    return found


def _check_name(name: str, taken: Mapping[str, Entry]) -> None:
    if not _NAME.fullmatch(name) or name == "DEFAULT":  # The latter is special in VOT's ini files.
        raise SotkitError(f"{name!r} cannot name a tracker: use up to 80 letters, digits, - and _.")
    if name.lower() in map(str.lower, taken):  # Names become folders, where case may not count.
        raise SotkitError(f"The name {name!r} is taken; choose another.")


def registry_file(registry: RegistryPath = None) -> Path | None:
    """The file that is named, else SOTKIT_REGISTRY's, else the current folder's if it has one."""
    if named := registry or os.environ.get("SOTKIT_REGISTRY"):
        return Path(named).expanduser().absolute()
    local = Path("registry.toml")
    # Other tools have files of this name. A mistyped table of ours must still be reported.
    ours = local.is_file() and _OURS.search(local.read_text("ascii", "ignore").replace("\0", ""))
    return local.absolute() if ours else None


def entries(registry: RegistryPath = None) -> dict[str, Entry]:
    found = dict(plugin_entries())
    if (file := registry_file(registry)) is None:
        return found
    document = read_toml(file)
    try:
        for key in document.keys() - {"trackers"}:
            raise unknown("table", key, ["trackers"])
        tables = document.get("trackers", {})
        if not isinstance(tables, dict):
            raise SotkitError("Write each tracker as a table [trackers.NAME].")
        for name, table in tables.items():
            _check_name(name, found)
            found[name] = _file_entry(name, table, file)
    except SotkitError as error:
        raise SotkitError(f"{file}: {error}") from None
    return found


def _file_entry(name: str, table: Any, file: Path) -> Entry:
    if not isinstance(table, dict) or not isinstance(table.get("plugin"), str):
        raise SotkitError(f'[trackers.{name}] needs a line such as plugin = "kcf".')
    options = {key: value for key, value in table.items() if key != "plugin"}
    settings = ", ".join(f"{key} = {value}" for key, value in options.items())
    summary = f"{table['plugin']} with {settings}" if options else table["plugin"]
    # A plugin that is missing here is an error only for whoever asks for this name.
    base = plugin_entries().get(table["plugin"], Entry("", "", "", {}, table["plugin"]))
    return dataclasses.replace(base, name=name, summary=summary, file=file, file_options=options)


def find(name: str, registry: RegistryPath = None) -> Entry:
    if not registry and name in plugin_entries():  # No file can redefine such a name.
        return plugin_entries()[name]
    known = entries(registry)
    entry = known.get(name)
    if entry and entry.target:
        return entry
    if entry:
        problem = f"{entry.file}: [trackers.{name}]: "
        problem += str(unknown("plugin", entry.plugin, plugin_entries()))
    else:
        problem = str(unknown("tracker", str(name), known))
    raise SotkitError(" ".join([problem, *plugins().failures.values()]))


def names(registry: RegistryPath = None) -> list[str]:
    """Every registered tracker's name."""
    return sorted(entries(registry))


def create(name: str, /, *, registry: RegistryPath = None, **options: Any) -> "CheckedTracker":
    """A tracker by name, ready for `init`. An unknown option is an error."""
    entry = find(name, registry)
    chosen = entry.options(options)
    with explain_imports():
        from .checks import CheckedTracker

        return CheckedTracker(name, entry.tracker_class()(chosen), chosen)

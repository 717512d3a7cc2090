"""The toolkit has no entry points for trackers, so a workspace lists them in ini files."""

import configparser
import io
import shlex
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from sotkit import SotkitError
from sotkit.files import read_text, write_text
from sotkit.registry import Entry, entries

from .state import WorkspaceState

PORTABLE_LIST, LOCAL_LIST, OWN_LIST = "trackers.ini", "local.ini", "own.ini"
LISTS = (OWN_LIST, LOCAL_LIST, PORTABLE_LIST)  # The first definition of a name wins.
_GENERATED = f"# Written by `sotkit workspace`. Put trackers of your own in {OWN_LIST}.\n\n"
_TIMEOUT_SECONDS = 60


class Listed(NamedTuple):
    """A sotkit tracker, and the options that `arg_` keys give it."""

    name: str
    options: dict[str, str]


def write_tracker_lists(state: WorkspaceState) -> list[str]:
    for name in (PORTABLE_LIST, LOCAL_LIST):
        _keep_own_trackers(state.folder / name)
    known = entries(state.registry).values()
    portable = [entry.name for entry in known if is_built_in(entry)]
    local = [entry.name for entry in known if entry.target and not is_built_in(entry)]
    interpreter = {}
    # The toolkit puts its own interpreter's path into a command unquoted.
    if set(sys.executable) & set(" '") or state.settings.get("other_toolkit"):
        quoted = f'"{sys.executable}"' if sys.platform == "win32" else shlex.quote(sys.executable)
        interpreter = {"python": quoted.replace("%", "%%")}
    write_text(state.folder / PORTABLE_LIST, _tracker_list(portable, {}))
    overridden = portable if interpreter else []
    write_text(state.folder / LOCAL_LIST, _tracker_list(local + overridden, interpreter))
    return sorted(portable + local)


def listed_trackers(folder: Path) -> dict[str, Listed]:
    """sotkit's trackers by the identifiers that their results go under."""
    found: dict[str, Listed | None] = {}
    for file in filter(Path.exists, (folder / name for name in LISTS)):
        listing = configparser.ConfigParser()
        try:
            listing.read_string(read_text(file), str(file))
            for identifier in listing.sections():
                keys = dict(listing[identifier])
                options = {key[4:]: value for key, value in keys.items() if key.startswith("arg_")}
                name = keys.get("env_sotkit_tracker")
                found.setdefault(identifier, Listed(name, options) if name else None)
        except configparser.Error as error:
            raise SotkitError(f"{file}: {error}") from None
    return {identifier: each for identifier, each in found.items() if each}


def is_built_in(entry: Entry) -> bool:
    module = entry.target if isinstance(entry.target, str) else entry.target.__module__
    return module.startswith("sotkit.trackers.")


def _keep_own_trackers(file: Path) -> None:
    """In a workspace that the toolkit made, the list of this name is the user's."""
    text, own = read_text(file) if file.exists() else "", file.with_name(OWN_LIST)
    if text.strip() and not text.startswith(_GENERATED.strip()):
        write_text(own, f"{read_text(own)}\n{text}" if own.exists() else text)


def _tracker_list(names: Iterable[str], extra: dict[str, str]) -> str:
    listing = configparser.ConfigParser()
    for name in sorted(names):
        listing[name] = {
            "protocol": "traxpython",
            "command": __package__,
            "paths": ".",
            "env_sotkit_tracker": name,
            "timeout": str(_TIMEOUT_SECONDS),
            **extra,
        }
    text = io.StringIO()
    listing.write(text)
    return (_GENERATED + text.getvalue()).rstrip() + "\n"

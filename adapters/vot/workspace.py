"""Creating a VOT workspace, and keeping its tracker lists current."""

import configparser
import io
import shlex
import shutil
import statistics
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import yaml

from sotkit import SotkitError
from sotkit.errors import unknown
from sotkit.files import write_text
from sotkit.registry import Entry, entries, registry_file

from ..datasets import Sequence
from .sequences import stage_sequences
from .state import WorkspaceState

DEMO_STACK = Path(__file__).with_name("demo.yaml")
PORTABLE_LIST, LOCAL_LIST, OWN_LIST = "trackers.ini", "local.ini", "own.ini"
_GENERATED = f"# Written by `sotkit workspace`. Put trackers of your own in {OWN_LIST}.\n\n"
_IGNORED = ("analysis", "cache", "fingerprints", "logs", "old-results", "reports", "results")
_TIMEOUT_SECONDS = 60


def create_workspace(
    folder: Path,
    stack: str | None = None,
    sequences: list[Sequence] | None = None,
    registry: Path | None = None,
) -> None:
    """For an official `stack`, for local `sequences`, for both, or else for the demo."""
    state = WorkspaceState(folder)
    if folder.exists() and any(folder.iterdir()) and not state.file.exists():
        raise SotkitError(f"{folder} is not empty, and is not a workspace that sotkit made.")
    for path in (state.folder, *(state.folder / each.name for each in sequences or ())):
        if "%" in str(path):  # The toolkit makes a frame's path into a printf pattern.
            raise SotkitError(f"The VOT toolkit cannot work with the % in {path}. Rename it.")
    if stack:
        _check_stack(stack)
    state.use_registry(registry_file(registry))
    if sequences:
        stage_sequences(sequences, folder / "sequences")
    if not stack and sequences:
        write_text(folder / "stack.yaml", yaml.safe_dump(local_stack(sequences), sort_keys=False))
    elif not stack:
        shutil.copyfile(DEMO_STACK, folder / "stack.yaml")
    ignored = [f"/{name}/" for name in (*_IGNORED, "sequences")]
    write_text(folder / ".gitignore", "\n".join([*ignored, f"/{LOCAL_LIST}", ""]))
    lists = [f"./{name}" for name in (OWN_LIST, LOCAL_LIST, PORTABLE_LIST)]
    # This comes last: it marks a workspace as whole.
    config = {"registry": lists, "stack": stack or "stack.yaml"}
    write_text(folder / "config.yaml", yaml.safe_dump(config))


def is_workspace(folder: Path) -> bool:
    return (folder / "config.yaml").exists() and WorkspaceState(folder).file.exists()


def write_tracker_lists(folder: Path) -> list[str]:
    """List every tracker for the toolkit, which has no entry points for them."""
    known = entries(WorkspaceState(folder).registry).values()
    portable = [entry.name for entry in known if _is_built_in(entry)]
    local = [entry.name for entry in known if entry.target and not _is_built_in(entry)]
    interpreter = {}
    # The toolkit puts its interpreter's path into a command unquoted.
    if set(sys.executable) & set(" '"):
        interpreter = {"python": shlex.quote(sys.executable).replace("%", "%%")}
    write_text(folder / PORTABLE_LIST, _tracker_list(portable, {}))
    overridden = portable if interpreter else []
    write_text(folder / LOCAL_LIST, _tracker_list(local + overridden, interpreter))
    return sorted(portable + local)


def _is_built_in(entry: Entry) -> bool:
    module = entry.target if isinstance(entry.target, str) else entry.target.__module__
    return module.startswith("sotkit.trackers.")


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


def local_stack(sequences: list[Sequence]) -> dict[str, Any]:
    """VOT2015's baseline and a plain pass. The official EAO range is empty on short sequences."""
    high = int(statistics.median(len(sequence.frames) for sequence in sequences))
    return {
        "title": "Local sequences",
        "experiments": {
            "supervised": {
                "type": "supervised",
                "skip_initialize": 5,
                "analyses": [
                    {"type": "supervised_average_ar", "sensitivity": 30},
                    {"type": "supervised_eao_score", "low": max(high // 20, 1), "high": high},
                    {"type": "supervised_ar", "sensitivity": 30},
                ],
            },
            "unsupervised": {"type": "unsupervised", "analyses": [{"type": "average_accuracy"}]},
        },
    }


def _check_stack(stack: str) -> None:
    from vot.stack import list_integrated_stacks, resolve_stack

    if resolve_stack(stack) is None:
        raise unknown("stack", stack, list_integrated_stacks())

"""Workspaces that sotkit 0.1 wrote."""

import os
import sys
from pathlib import Path

from sotkit.provenance import digest
from sotkit.registry import Entry

from .state import WorkspaceState
from .tracker_lists import is_built_in

# The SHA-256 of each source file of 0.1's built-in trackers, and of the weights that it shipped.
_SOURCES = Path(__file__).with_name("sources-0.1.txt")
_WEIGHTS = {
    "shipped.onnx": "e990d713541c4743cccc480a44920a197578167062cee6cd0a69dfbdb2670e7f",
    "shipped.sotkit": "aeb20ac980d2769d5dc121c86e89ee9b6ba931d1dfdfbad9ba2e4f1f4ce1a7d3",
}


def released_fingerprint(entry: Entry) -> str:
    """0.1's covered a tracker's options, and every source file of its package."""
    code: list
    options = dict(entry.options())
    if is_built_in(entry):
        code = _SOURCES.read_text().split()
        if "looks" in options:  # A network, which had no search.
            del options["search"]
        if (weights := options.get("weights")) and "weights" not in entry.file_options:
            options["weights"] = _WEIGHTS.get(weights.name, weights)
    else:
        package = sys.modules[entry.tracker_class().__module__.partition(".")[0]]
        folders = map(Path, getattr(package, "__path__", ()))
        code = sorted(file for folder in folders for file in folder.rglob("*.py"))
        code = code or [Path(package.__file__ or "")]
    settings = digest([entry.plugin, *(part for pair in options.items() for part in pair)])
    return digest([settings, *code])


def linked_source(state: WorkspaceState) -> Path | None:
    """0.1 did not record where local sequences came from, but their frames are links to there."""
    links = [each / "color/00000001.jpg" for each in state.sequence_folders()]
    folders = [each.readlink().parent for each in links if each.is_symlink()]
    folders = [each.parent if each.name in ("img", "color") else each for each in folders]
    return Path(os.path.commonpath(folders)) if folders else None

"""The code behind a tracker: its modules, the files that they name, and the libraries they use.

Imports are read from the source, so the answer is the same whatever else a process has loaded.
"""

import ast
import functools
import importlib.metadata
import importlib.util
import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from typing import Any, NamedTuple

from .digests import file_state

_INSTALLED = re.compile(r"[/\\](site|dist)-packages[/\\]")
_SYSTEM = ("/proc", "/sys", "/dev")
_NOT_SOURCES = {*sys.stdlib_module_names, "sotkit"}
_LONGEST_PATH = 255
# Asking every distribution for its packages would add a third of a second to each launch.
_DISTRIBUTIONS = {"cv2": ["opencv-python"], "PIL": ["pillow"]}


class _Source(NamedTuple):
    imports: dict[str, bool]  # Whether each waits inside a function or under a condition.
    strings: set[str]


def code_of(modules: Iterable[str]) -> dict[str, Any]:
    """Each source file by its module's name, each data file, and each library's version."""
    pending = list(modules)
    # A plugin is often reinstalled with new code under the same version.
    own = {name.partition(".")[0] for name in pending}
    found: dict[str, Any] = {}
    seen = set()
    while pending:
        if (name := pending.pop()) in seen:
            continue
        seen.add(name)
        top, parent = name.partition(".")[0], name.rpartition(".")[0]
        if top in sys.stdlib_module_names or not (spec := _locate(top)):
            continue
        if top not in own and _is_library(spec):
            found[top] = _version(top)
            continue
        pending += [parent] * bool(parent)
        if not (spec := _locate(name)) or not spec.has_location:
            continue
        file = found[name] = Path(str(spec.origin))
        if file.suffix != ".py":
            continue
        source = _parse(file, str(spec.parent), *file_state(file))
        # What sotkit imports late serves other work: converting, training, the command line.
        ours = top == "sotkit"
        pending += [each for each, late in source.imports.items() if not (ours and late)]
        if not ours:
            pending += _held_by(name)
            found |= {f"{name}:{key}": path for key, path in _named_files(file, source.strings)}
    return dict(sorted(found.items()))


def loaded_sources() -> set[str]:
    """The files of loaded modules that are neither Python's, a library's nor sotkit's."""
    return {
        str(spec.origin)
        for name, module in list(sys.modules.items())
        if name.partition(".")[0] not in _NOT_SOURCES
        and isinstance(spec := getattr(module, "__dict__", {}).get("__spec__"), ModuleSpec)
        and spec.has_location
        and not _is_library(spec)
    }


def _locate(name: str) -> ModuleSpec | None:
    """Where a module is, without running it or its packages."""
    if name in sys.modules:
        return getattr(sys.modules[name], "__spec__", None)
    if not (parent := name.rpartition(".")[0]):
        return importlib.util.find_spec(name)
    folders = getattr(_locate(parent), "submodule_search_locations", None)
    try:
        return PathFinder.find_spec(name, list(folders)) if folders else None
    except KeyError:  # A namespace package inside one that is not imported yet.
        spec = ModuleSpec(name, None, is_package=True)
        spec.submodule_search_locations = [f"{f}/{name.rpartition('.')[2]}" for f in folders or ()]
        return spec


def _is_library(spec: ModuleSpec) -> bool:
    places = [spec.origin] if spec.has_location else spec.submodule_search_locations or ()
    return all(_INSTALLED.search(str(place)) for place in places)


@functools.cache
def _version(package: str) -> str:
    for name in _DISTRIBUTIONS.get(package, [package]):
        with suppress(importlib.metadata.PackageNotFoundError):
            return importlib.metadata.version(name)
    names = importlib.metadata.packages_distributions().get(package, ())
    return " ".join(map(importlib.metadata.version, sorted(names)))


@functools.lru_cache(1024)
def _parse(file: Path, package: str, *_state: int) -> _Source:
    source = _Source({}, set())
    try:
        tree = ast.parse(file.read_bytes())
    except (SyntaxError, ValueError):  # Its content still counts, and importing it says the rest.
        return source
    for node in ast.walk(tree):
        names = []
        if isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.level <= package.count(".") + bool(package):
            base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            names = [base, *(f"{base}.{alias.name}" for alias in node.names)]
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            source.strings.add(node.value)
        for name in names:
            source.imports[name] = source.imports.get(name, True) and node not in tree.body
    return source


def _held_by(name: str) -> Iterator[str]:
    """Modules that it got without an import statement, as from importlib."""
    for value in list(getattr(sys.modules.get(name), "__dict__", {}).values()):
        if isinstance(value, type(sys)) and not value.__name__.startswith(f"{name}."):
            yield value.__name__


def _named_files(module: Path, strings: set[str]) -> Iterator[tuple[str, Path]]:
    """Weights that a module finds beside itself, as in Path(__file__).parent / "nets" / "a.pt"."""
    names = sorted(
        each
        for each in strings
        if each.strip("./\\") and each.isprintable() and len(each.encode()) < _LONGEST_PATH
        if not each.startswith(_SYSTEM)
    )
    folders = [name for name in names if os.path.isdir(module.parent / name)]  # noqa: PTH112
    for relative in (
        *names,
        *(f"{folder}/{name}" for folder in folders for name in names if name[0] != "/"),
    ):
        if os.path.isfile(file := module.parent / relative):  # noqa: PTH113
            yield relative, file

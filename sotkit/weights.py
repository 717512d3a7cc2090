"""Trained weights: where each set comes from, on what terms, and loading it once per process."""

import dataclasses
import logging
import tempfile
import threading
import weakref
import zipfile
import zlib
from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from .errors import SotkitError, explain_imports
from .files import cache_folder, replacing

Model = TypeVar("Model")

_log = logging.getLogger("sotkit")
_models: "weakref.WeakValueDictionary[Hashable, Any]" = weakref.WeakValueDictionary()
_loading = threading.RLock()


@dataclasses.dataclass(frozen=True)
class Weights:
    """A file or folder at `path`, or else `files` of a Hugging Face repository at one commit."""

    name: str
    licence: str
    path: Path | None = None
    repository: str = ""
    revision: str = ""
    files: tuple[str, ...] = ()

    def at(self, path: Path | None) -> "Weights":
        """The user's own copy, if they name one."""
        return dataclasses.replace(self, path=path) if path else self

    def load(self, build: Callable[..., Model], *arguments: Hashable) -> Model:
        """`build(self, *arguments)`, shared by all who ask for the same while any holds it."""
        key = (self._identity(), build, arguments)
        with _loading, explain_imports():
            if (model := _models.get(key)) is None:
                model = _models[key] = build(self, *arguments)
            return model

    def read(self) -> bytes:
        assert self.path
        try:
            return self.path.read_bytes()
        except OSError as error:
            raise SotkitError(f"Cannot read the weights {self.path}: {error.strerror}.") from None

    @contextmanager
    def fetched(self, keep: bool = False) -> Iterator[Path]:
        """The named path, or the first file of a download, which goes afterwards unless `keep`."""
        if self.path:
            yield self.path
            return
        import huggingface_hub

        source: dict[str, Any] = {"repo_id": self.repository, "revision": self.revision}
        cached = [huggingface_hub.try_to_load_from_cache(filename=n, **source) for n in self.files]
        if all(isinstance(each, str) for each in cached):
            yield Path(str(cached[0]))
            return
        _log.warning("Downloading %s, once.", self.repository)
        with tempfile.TemporaryDirectory() as scratch:
            source["cache_dir"] = None if keep else scratch
            try:
                found = [huggingface_hub.hf_hub_download(filename=n, **source) for n in self.files]
            except Exception as error:  # The client's errors have no common base.
                raise SotkitError(
                    f"Cannot download {self.repository} from huggingface.co "
                    f"({type(error).__name__}), and it is not cached. Connect once, or name a "
                    "copy with the option `weights`."
                ) from error
            yield Path(found[0])

    def converted(
        self,
        form: str,
        convert: Callable[[Path], Mapping[str, bytes]],
        prepare: Callable[[], None] = lambda: None,
    ) -> dict[str, bytes]:
        """The parts that `convert` makes of these weights, made once and kept in the user's cache.

        `form` names the conversion, and must change whenever its output does. `prepare` runs
        before a download, to fail early if `convert` cannot run.
        """
        from filelock import FileLock

        file = cache_folder() / f"{self.name}-{form}-{self._identity()}.zip"
        try:
            if not file.exists():
                file.parent.mkdir(parents=True, exist_ok=True)
                with FileLock(file.with_suffix(".lock")):  # Parallel runs convert once.
                    if not file.exists():
                        prepare()
                        self._convert(convert, file)
            with zipfile.ZipFile(file) as archive:
                return {name: archive.read(name) for name in archive.namelist()}
        except (zipfile.BadZipFile, zlib.error, EOFError):
            raise SotkitError(f"{file} is damaged. Delete it, and it is made again.") from None
        except OSError as error:
            raise SotkitError(
                f"Cannot keep {self.name} in {file.parent}: {error.strerror}. "
                "XDG_CACHE_HOME names another cache folder."
            ) from error

    def _convert(self, convert: Callable[[Path], Mapping[str, bytes]], file: Path) -> None:
        for abandoned in file.parent.glob(f".{file.name}.*.part"):
            abandoned.unlink()
        with self.fetched() as source:
            _log.warning("Converting %s, once.", self.name)
            parts = convert(source)
        with replacing(file) as draft, zipfile.ZipFile(draft, "w") as archive:
            for name, content in parts.items():
                archive.writestr(name, content)

    def _identity(self) -> str:
        from .provenance import digest

        if self.path and not self.path.exists():
            raise SotkitError(f"Cannot read the weights {self.path}: No such file or directory.")
        return digest([self.path or (self.repository, self.revision)])

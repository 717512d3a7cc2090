"""The weights file: a zip of a JSON manifest and one int8 ONNX graph per trunk and head."""

import json
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from sotkit import SotkitError
from sotkit.files import replacing
from sotkit.weights import Weights

from .. import RESEARCH_USE
from .architecture import Architecture

FORMAT = 1
SHIPPED = Path(__file__).with_name("shipped.sotkit")
WEIGHTS = Weights("regression", RESEARCH_USE, SHIPPED)
_MANIFEST = "manifest.json"


class WeightsFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            manifest = json.loads(self._read(_MANIFEST))
            if manifest["format"] > FORMAT:
                raise SotkitError(f"{path} was written by a newer sotkit; upgrade to open it.")
            self.architecture = Architecture(**manifest["architecture"])
            self.networks: list[str] = list(manifest["networks"])
            self.recipe: dict[str, Any] = manifest["recipe"]
        except (KeyError, TypeError, ValueError) as error:
            raise self.unusable() from error

    def graph(self, part: str) -> bytes:
        """The ONNX graph of a trunk ("image", "flow") or of a network's head."""
        return self._read(f"{part}.onnx")

    def require(self, network: str) -> None:
        if network not in self.networks:
            raise SotkitError(f"{self.path} holds {', '.join(self.networks)}, not {network}.")

    def unusable(self) -> SotkitError:
        return SotkitError(f"{self.path} is damaged, or is not a weights file of `sotkit train`.")

    def _read(self, member: str) -> bytes:
        try:
            with zipfile.ZipFile(self.path) as archive:
                return archive.read(member)
        except OSError as error:
            raise SotkitError(f"Cannot read the weights {self.path}: {error.strerror}.") from None
        except (zipfile.BadZipFile, zlib.error, KeyError, EOFError) as error:
            raise self.unusable() from error


def write_weights(
    path: Path, graphs: Mapping[str, bytes], architecture: Architecture, recipe: Mapping[str, Any]
) -> None:
    manifest = {
        "format": FORMAT,
        "networks": [part for part in graphs if part not in ("image", "flow")],
        "architecture": architecture.model_dump(mode="json"),
        "recipe": recipe,
    }
    members = {f"{part}.onnx": graph for part, graph in graphs.items()}
    with replacing(path) as draft, zipfile.ZipFile(draft, "w") as archive:
        for name, content in {
            _MANIFEST: json.dumps(manifest, indent=1).encode(),
            **members,
        }.items():
            # ZipInfo's fixed date keeps equal weights equal as files, and so their fingerprints.
            archive.writestr(zipfile.ZipInfo(name), content)

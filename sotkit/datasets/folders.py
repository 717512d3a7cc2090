"""Finding a data set's files as people unpack them."""

from pathlib import Path

from natsort import natsorted

from ..files import read_text


def entry(folder: Path, name: str) -> Path:
    """A file or folder in any letter case."""
    if (folder / name).exists() or not folder.is_dir():
        return folder / name
    matches = (path for path in folder.iterdir() if path.name.lower() == name.lower())
    return next(matches, folder / name)


def subfolders(root: Path) -> list[Path]:
    return natsorted(path for path in root.glob("*/") if not path.name.startswith((".", "__")))


def text_files(folder: Path) -> list[Path]:
    return natsorted(path for path in folder.glob("*.txt") if not path.name.startswith("."))


def listed_names(file: Path) -> list[str]:
    return list(dict.fromkeys(filter(None, map(str.strip, read_text(file).splitlines()))))

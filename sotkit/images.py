"""Image files. Every adapter decodes through here, so that all see the same pixels.

Images are turned upright as their EXIF data says, as in viewers and in the VOT toolkit.
"""

import os
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, overload

import cv2
import numpy as np
from natsort import natsorted, ns

from .errors import SotkitError
from .frames import check_size
from .tracker import Frame

IMAGE_SUFFIXES = frozenset(
    ("avif", "bmp", "jpeg", "jpg", "pgm", "png", "ppm", "tif", "tiff", "webp")
)
AS_DEEP_AS_STORED = cv2.IMREAD_ANYDEPTH | cv2.IMREAD_ANYCOLOR
_ORIENTATION, _FIRST_SIDEWAYS = 0x0112, 5


def read_image(path: str | Path, flags: int = cv2.IMREAD_COLOR) -> Frame:
    try:
        content = np.frombuffer(Path(path).read_bytes(), np.uint8)
        image = cv2.imdecode(content, flags) if content.size else None
    except OSError as error:
        raise SotkitError(f"Cannot read {path}: {error.strerror}.") from None
    except (cv2.error, ValueError):
        image = None
    if image is None:
        raise SotkitError(f"{path} is damaged or not an image.")
    return image


def read_frame(path: str | Path) -> Frame:
    """For a tracker, which gets deep frames scaled rather than cut to 8 bits."""
    return read_image(path, AS_DEEP_AS_STORED)


@contextmanager
def image_header(path: Path) -> Iterator[Any]:
    """The file as a PIL image that is not decoded yet. One that is too large is refused."""
    from PIL import Image

    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path) as image:
            check_size(*image.size, str(path))
            yield image
    except Image.DecompressionBombError:
        raise SotkitError(f"{path} has too many pixels for a frame.") from None
    except (OSError, SyntaxError, ValueError) as error:
        cause = getattr(error, "strerror", None)
        raise SotkitError(
            f"Cannot read {path}: {cause}." if cause else f"{path} is damaged or not an image."
        ) from None


def image_size(path: Path) -> tuple[int, int]:
    """Width and height when upright."""
    with image_header(path) as image:
        # Asking a PNG for its EXIF data would decode it.
        known = image.format != "PNG" or "exif" in image.info
        sideways = known and image.getexif().get(_ORIENTATION, 0) >= _FIRST_SIDEWAYS
        return image.size[::-1] if sideways else image.size


class ImageFiles(Sequence[Path]):
    """Files of one folder. Benchmarks have millions, too many to hold as paths."""

    def __init__(self, folder: Path, names: list[str]) -> None:
        self.folder, self.names = folder, names

    def __len__(self) -> int:
        return len(self.names)

    @overload
    def __getitem__(self, key: int) -> Path: ...

    @overload
    def __getitem__(self, key: slice) -> "ImageFiles": ...

    def __getitem__(self, key: int | slice) -> "Path | ImageFiles":
        if isinstance(key, slice):
            return ImageFiles(self.folder, self.names[key])
        return self.folder / self.names[key]


def image_files(folder: Path) -> ImageFiles:
    """The folder's images in natural order, without hidden and other stray files."""
    names = os.listdir(folder) if folder.is_dir() else []  # noqa: PTH208
    by_stem: dict[str, str] = {}
    for name in names:
        stem, _, suffix = name.rpartition(".")
        if suffix.lower() in IMAGE_SUFFIXES and name[0] != "." and stem:
            if stem in by_stem:
                raise SotkitError(
                    f"{folder} has both {by_stem[stem]} and {name}. Keep one kind of image there."
                )
            by_stem[stem] = name
    return ImageFiles(folder, [by_stem[stem] for stem in _in_order(list(by_stem))])


def _in_order(stems: list[str]) -> list[str]:
    if "".join(stems).isdecimal():
        return sorted(stems, key=int)
    # Times such as 0.5 and 0.25 are decimals. In frame.9 and frame.10, the dot only separates.
    decimals = all(stem.count(".") <= 1 for stem in stems) and all(
        stem.partition(".")[0][-1:].isdecimal() for stem in stems if "." in stem
    )
    counted = len({stem.partition(".")[0] for stem in stems}) == 1 and all(
        any(stem.endswith(f".{n}") for stem in stems) for n in (9, 10)
    )
    as_floats = decimals and not counted and any("." in stem for stem in stems)
    return natsorted(stems, alg=ns.IGNORECASE | (ns.FLOAT | ns.NOEXP if as_floats else 0))

"""Image files. Every adapter decodes through here, so that all see the same pixels."""

from pathlib import Path

import cv2
import numpy as np
from natsort import natsorted, ns

from .errors import SotkitError
from .tracker import Frame

IMAGE_SUFFIXES = {
    ".avif",
    ".bmp",
    ".jpeg",
    ".jpg",
    ".pgm",
    ".png",
    ".ppm",
    ".tif",
    ".tiff",
    ".webp",
}

# Benchmarks are labelled on the stored pixels, whatever a file's EXIF rotation says.
AS_STORED = cv2.IMREAD_COLOR | cv2.IMREAD_IGNORE_ORIENTATION


def read_image(path: str | Path, flags: int = AS_STORED) -> Frame:
    try:
        content = np.frombuffer(Path(path).read_bytes(), np.uint8)
    except OSError as error:
        raise SotkitError(f"Cannot read {path}: {error.strerror}.") from None
    image = cv2.imdecode(content, flags) if content.size else None
    if image is None:
        raise SotkitError(f"{path} is damaged or not an image.")
    return image


def image_files(folder: Path) -> list[Path]:
    """The folder's images in natural order, without hidden and other stray files."""
    files = [
        path
        for path in folder.iterdir()
        if path.suffix.lower() in IMAGE_SUFFIXES and not path.name.startswith(".")
    ]
    return natsorted(files, key=lambda path: path.stem, alg=ns.IGNORECASE)

"""Training data in the layouts of its public downloads. Only file names are kept in memory."""

import dataclasses
from abc import ABC, abstractmethod
from collections.abc import Iterable
from pathlib import Path

import cv2
import numpy as np

from sotkit import Box, Frame, SotkitError
from sotkit.files import read_text
from sotkit.imagenet_vid import read_vid_targets, vid_folders
from sotkit.images import image_files, read_image
from sotkit.regions import read_regions

_STILL_LAYOUTS = [
    ("images", "masks"),
    ("images", "ground_truth_mask"),  # ECSSD
    ("DUTS-TR-Image", "DUTS-TR-Mask"),
    ("DUTS-TE-Image", "DUTS-TE-Mask"),
]
_HOLD_BACK_EVERY = 16


@dataclasses.dataclass(frozen=True)
class Still:
    image: Path
    mask: Path

    def read(self) -> tuple[Frame, np.ndarray]:
        image, mask = read_image(self.image), read_image(self.mask, cv2.IMREAD_GRAYSCALE)
        if image.shape[:2] != mask.shape:
            raise SotkitError(f"{self.mask} does not have the size of {self.image}.")
        return image, (mask > mask.max() // 2).astype(np.uint8)


@dataclasses.dataclass(frozen=True)
class Video(ABC):
    frames: Path
    annotations: Path

    @abstractmethod
    def targets(self, frame: Path, index: int) -> dict[int, Box]:
        """The targets that are visible in a frame, by their number."""


class VidVideo(Video):
    def targets(self, frame: Path, index: int) -> dict[int, Box]:
        return read_vid_targets(self.annotations / f"{frame.stem}.xml")


class Got10kVideo(Video):
    def targets(self, frame: Path, index: int) -> dict[int, Box]:
        rows = read_regions(self.annotations)
        absence = self.frames / "absence.label"
        absent = read_text(absence).split() if absence.exists() else ["0"] * len(rows)
        if index >= len(rows) or isinstance(row := rows[index], str) or len(row) != 4:
            raise SotkitError(f"{self.annotations} has no x,y,w,h for {frame.name}.")
        if len(absent) != len(rows):
            raise SotkitError(f"{absence} has {len(absent)} labels for {len(rows)} boxes.")
        box = Box(*row)
        visible = absent[index] == "0" and np.isfinite(box).all() and min(box.w, box.h) >= 1
        return {0: box} if visible else {}


class DavisVideo(Video):
    def targets(self, frame: Path, index: int) -> dict[int, Box]:
        from PIL import Image  # OpenCV would turn DAVIS 2017's object numbers into colours.

        file = self.annotations / f"{frame.stem}.png"
        try:
            with Image.open(file) as image:
                labels = np.asarray(image if image.mode == "P" else image.convert("L"))
                void = 255 if image.mode == "P" else 0
        except (OSError, SyntaxError) as error:
            raise SotkitError(f"{file} is not a DAVIS mask: {error}.") from None
        present = np.flatnonzero(cv2.calcHist([labels], [0], None, [256], [0, 256]))
        return {
            int(number): Box(*map(float, cv2.boundingRect((labels == number).view(np.uint8))))
            for number in present
            if number not in (0, void)
        }


@dataclasses.dataclass(frozen=True)
class Data:
    stills: list[Still]
    videos: list[Video]

    def split(self) -> tuple["Data", "Data"]:
        """What to train on, and what is held back. A tiny set is validated on itself."""
        stills, held_stills = hold_back(self.stills)
        videos, held_videos = hold_back(self.videos)
        return Data(stills, videos), Data(held_stills, held_videos)


def hold_back(items: list) -> tuple[list, list]:
    kept = [item for n, item in enumerate(items, 1) if n % _HOLD_BACK_EVERY]
    return kept, items[_HOLD_BACK_EVERY - 1 :: _HOLD_BACK_EVERY] or items


def find_data(folders: Iterable[Path]) -> Data:
    data = Data([], [])
    for folder in folders:
        stills = _stills(folder)
        videos = _vid_videos(folder) or _davis_videos(folder) or _got10k_videos(folder)
        if not stills and not videos:
            raise SotkitError(
                f"{folder} is not ImageNet-VID (Data/VID/train), GOT-10k (train/), DAVIS "
                "(JPEGImages/), DUTS, ECSSD or a pair of folders images/ and masks/."
            )
        data.stills.extend(stills)
        data.videos.extend(videos)
    return data


def _stills(root: Path) -> list[Still]:
    for images, masks in _STILL_LAYOUTS:
        if (root / images).is_dir() and (root / masks).is_dir():
            mask_of = {mask.stem: mask for mask in image_files(root / masks)}
            files = image_files(root / images)
            for image in files:
                if image.stem not in mask_of:
                    raise SotkitError(f"{image} has no mask in {root / masks}.")
            return [Still(image, mask_of[image.stem]) for image in files]
    return []


def _vid_videos(root: Path) -> list[Video]:
    return [VidVideo(*folders) for folders in vid_folders(root, "train")]


def _davis_videos(root: Path) -> list[Video]:
    for size in ("480p", "1080p", "Full-Resolution"):
        if folders := sorted((root / "Annotations" / size).glob("*/")):
            return [DavisVideo(root / "JPEGImages" / size / each.name, each) for each in folders]
    return []


def _got10k_videos(root: Path) -> list[Video]:
    if root.name in ("val", "test"):
        raise SotkitError(f"{root} is an evaluation split; train on the training split.")
    split = root / "train" if (root / "train").is_dir() else root
    return [Got10kVideo(file.parent, file) for file in sorted(split.glob("*/groundtruth.txt"))]

"""Results in the formats of other tools. A lost target is left out, unless a format can mark it."""

import json
import re
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any, NamedTuple
from xml.sax.saxutils import escape, quoteattr

import cv2
import numpy as np
import yaml
from PIL import Image

from sotkit import Box, Mask, Result
from sotkit.files import write_text

from ..sources import Source
from ..step import Step
from .claims import FOLDER_MARK, Writer, kept
from .tables import lines

_VOID = 255


class Context(NamedTuple):
    source: Source
    numbers: dict[str, int]  # Each target's, by its name.
    size: tuple[int, int]
    gives_masks: bool


def _seen(step: Step) -> Iterator[tuple[int, Result]]:
    return ((target, result) for target, _, result in step.shown() if not result.lost)


def _clipped(box: Box, width: int, height: int) -> Box:
    x, y = max(box.x, 0), max(box.y, 0)
    return Box(
        *(
            round(n, 2)
            for n in (x, y, min(box.x + box.w, width) - x, min(box.y + box.h, height) - y)
        )
    )


def _spool() -> IO[str]:
    return tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace")


def _pour(spool: IO[str], file: IO[str]) -> None:
    spool.seek(0)
    shutil.copyfileobj(spool, file)


@contextmanager
def _mot(path: Path, _: Context) -> Iterator[Writer]:
    """MOTChallenge counts frames and pixels from 1."""
    with lines(path) as file:
        yield lambda step: file.writelines(
            f"{step.number + 1},{target},{x + 1:.2f},{y + 1:.2f},{w:.2f},{h:.2f},"
            f"{sure:.4f},-1,-1,-1\n"
            for target, ((x, y, w, h), sure, _) in _seen(step)
        )


@contextmanager
def _coco(path: Path, context: Context) -> Iterator[Writer]:
    (width, height), count = context.size, 0
    with lines(path) as file, _spool() as annotations:
        file.write('{"info": {"description": "sotkit"}, "licenses": [],\n"images": [')
        separator = "\n"

        def write(step: Step) -> None:
            nonlocal count, separator
            image = {"id": step.number + 1, "file_name": context.source.image_name(step.number)}
            image |= {"width": width, "height": height, "frame_id": step.number}
            file.write(separator + json.dumps(image))
            separator = ",\n"
            for target, result in _seen(step):
                box, mask, count = _clipped(result.box, width, height), result.mask, count + 1
                entry: dict[str, Any] = {
                    "id": count,
                    "image_id": image["id"],
                    "category_id": target,
                }
                entry |= {
                    "bbox": mask.box if mask else box,
                    "area": mask.area if mask else box.w * box.h,
                }
                entry |= {"iscrowd": 0, "track_id": target, "score": round(result.confidence, 4)}
                entry["segmentation"] = _coco_runs(mask, width, height) if mask else []
                annotations.write(",\n"[count == 1 :] + json.dumps(entry))

        yield write
        categories = [{"id": n, "name": name} for name, n in context.numbers.items()]
        file.write(f'],\n"categories": {json.dumps(categories)},\n"annotations": [')
        _pour(annotations, file)
        file.write("]}\n")


def _coco_runs(mask: Mask, width: int, height: int) -> dict[str, Any]:
    """Lengths of background and target in turn, down each column of the frame."""
    columns = mask.within(mask.x, 0, mask.patch.shape[1], height).ravel("F")
    changes = np.flatnonzero(np.diff(columns, prepend=False, append=False)) + mask.x * height
    return {
        "size": [height, width],
        "counts": np.diff(changes, prepend=0, append=width * height).tolist(),
    }


@contextmanager
def _cvat(path: Path, context: Context) -> Iterator[Writer]:
    """CVAT for video 1.1. Its tracks cannot hold masks, so each mask is a track of one frame."""
    labels = {n: re.sub(r"[\x00-\x1f]", " ", name) for name, n in context.numbers.items()}
    with ExitStack() as stack:
        masks, tracks = stack.enter_context(_spool()), dict[int, IO[str]]()
        shown: dict[int, Box] = {}
        last, count = 0, len(labels)

        def shape(kind: str, frame: int, outside: bool, **values: Any) -> str:
            values = {
                "frame": frame,
                "keyframe": 1,
                "outside": int(outside),
                "occluded": 0,
            } | values
            text = " ".join(f'{key}="{value}"' for key, value in values.items())
            return f'    <{kind} {text} z_order="0"/>\n'

        def box(frame: int, at: Box, outside: bool) -> str:
            x, y, w, h = _clipped(at, *context.size)
            return shape(
                "box", frame, outside, xtl=x, ytl=y, xbr=round(x + w, 2), ybr=round(y + h, 2)
            )

        def opening(number: int, target: int) -> str:
            label = quoteattr(labels[target])
            return f'  <track id="{number}" label={label} source="auto" group_id="{target}">\n'

        def write(step: Step) -> None:
            nonlocal last, count
            last, seen = step.number, dict(_seen(step))
            for target in shown.keys() - seen.keys():
                tracks[target].write(box(last, shown.pop(target), outside=True))
            for target, result in seen.items():
                if target not in tracks:
                    tracks[target] = stack.enter_context(_spool())
                shown[target] = result.box
                tracks[target].write(box(last, result.box, outside=False))
                if result.mask:
                    left, top, w, h, *runs = result.mask.to_runs()
                    code = {
                        "rle": ", ".join(map(str, runs)),
                        "left": left,
                        "top": top,
                        "width": w,
                        "height": h,
                    }
                    masks.write(
                        opening(count, target) + shape("mask", last, False, **code) + "  </track>\n"
                    )
                    count += 1

        yield write
        file = stack.enter_context(lines(path))
        named = "".join(
            f"<label><name>{escape(each)}</name><attributes/></label>" for each in labels.values()
        )
        file.write(
            '<?xml version="1.0" encoding="utf-8"?>\n<!-- sotkit -->\n<annotations>\n'
            "  <version>1.1</version>\n"
            f"  <meta><task><size>{last + 1}</size><mode>interpolation</mode>"
            f"<labels>{named}</labels><original_size><width>{context.size[0]}</width>"
            f"<height>{context.size[1]}</height></original_size></task></meta>\n"
        )
        for target, spool in sorted(tracks.items()):
            file.write(opening(target - 1, target))
            _pour(spool, file)
            file.write("  </track>\n")
        _pour(masks, file)
        file.write("</annotations>\n")


def _fresh(folder: Path, *patterns: str) -> None:
    """Without what an earlier run wrote there."""
    folder.mkdir(exist_ok=True)
    for pattern in patterns:
        for file in folder.glob(pattern):
            file.unlink()
    (folder / FOLDER_MARK).touch()


@contextmanager
def _yolo(folder: Path, context: Context) -> Iterator[Writer]:
    """Ultralytics' layout, with a class for each target: outlines of masks, or else boxes."""
    _fresh(folder, "images/train/frame_*.jpg", "labels/train/frame_*.txt")
    for part in ("images", "labels"):
        (folder / part / "train").mkdir(parents=True, exist_ok=True)
    names = {number - 1: name for name, number in context.numbers.items()}
    listing = {"train": "images/train", "val": "images/train", "names": names}
    write_text(folder / "data.yaml", yaml.safe_dump(listing, sort_keys=False))

    def row(target: int, result: Result) -> str:
        box = _clipped(result.box, *context.size)
        points = np.array([box.centre, box[2:]])
        if context.gives_masks:
            points = _outline(result.mask or _filled(box))
        return f"{target - 1} {' '.join(f'{n:.6f}' for n in (points / context.size).ravel())}\n"

    def write(step: Step) -> None:
        name = f"train/frame_{step.number:06d}"
        (folder / f"images/{name}.jpg").write_bytes(cv2.imencode(".jpg", step.frame)[1].data)
        (folder / f"labels/{name}.txt").write_text("".join(row(*each) for each in _seen(step)))

    yield write


def _outline(mask: Mask) -> np.ndarray:
    """Of its largest part, through the centres of the outermost pixels."""
    parts, _ = cv2.findContours(
        mask.patch.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE
    )
    points = max(parts, key=cv2.contourArea)[:, 0] + (mask.x + 0.5, mask.y + 0.5)
    return np.resize(points, (max(len(points), 3), 2))


def _filled(box: Box) -> Mask:
    x, y, w, h = map(round, box)
    return Mask(np.ones((max(h, 1), max(w, 1)), bool), x, y)


@contextmanager
def _masks(folder: Path, context: Context) -> Iterator[Writer]:
    """DAVIS: a PNG with a palette for each frame, whose pixels are target numbers."""
    _fresh(folder, "*.png")
    bits = (np.arange(256)[:, None] >> np.arange(9) & 1).reshape(256, 3, 3)
    palette = (bits * [[128], [64], [32]]).sum(axis=1).astype(np.uint8).tobytes()

    def write(step: Step) -> None:
        pixels = np.zeros(context.size[::-1], np.uint8)
        for target, result in sorted(_seen(step), key=lambda each: each[1].confidence):
            mask = (result.mask or _filled(result.box)).bounded(*context.size)
            pixels[mask.y :, mask.x :][: len(mask.patch), : mask.patch.shape[1]][mask.patch] = (
                target
            )
        image = Image.fromarray(pixels)
        image.putpalette(palette)
        own = context.source.image_name(step.number).rpartition(".")[0]
        name = f"{step.number:05d}" if own == f"frame_{step.number:06d}" else own
        image.save(folder / f"{name}.png", compress_level=1)

    yield write


Export = Callable[[Path, Context], AbstractContextManager[Writer]]
EXPORTS: dict[str, Export] = {
    "mot": _mot,
    "coco": lambda path, context: kept(path, lambda draft: _coco(draft, context)),
    "cvat": lambda path, context: kept(path, lambda draft: _cvat(draft, context)),
    "yolo": _yolo,
    "masks": _masks,
}
FOLDER_EXPORTS, MOST_MASK_TARGETS = ("yolo", "masks"), _VOID - 1

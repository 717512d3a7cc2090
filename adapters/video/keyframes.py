"""Keyframes: where a named target starts, is put right or ends."""

import re
import unicodedata
from pathlib import Path
from typing import Any, NamedTuple

from sotkit import Mask, SotkitError
from sotkit.datasets.davis import read_masks
from sotkit.images import IMAGE_SUFFIXES
from sotkit.regions import parse_box

from .table import MOMENT, parse_moment, read_rows

_KEYFRAME = re.compile(rf"(?:([^@:]*)(?:@({MOMENT}))?:)?(.*)", re.DOTALL)


class Keyframe(NamedTuple):
    """`region` is a box, a polygon or a mask, or None to end the target before this frame.

    It applies at `frame` or else at `time` in seconds, and by default at the start.
    """

    name: str | None
    region: Any
    frame: int | None = None
    time: float | None = None


def parse_keyframe(text: str) -> Keyframe:
    """`NAME@FRAME:X,Y,W,H`. In place of the box, `end` or the file of a mask."""
    name, moment, rest = _KEYFRAME.fullmatch(text).groups()  # type: ignore[union-attr]
    if _is_image(text) and Path(text).exists():
        name, moment, rest = None, None, text
    if "@" in rest and not _is_image(rest):
        raise SotkitError(
            f"Write {text!r} as NAME@FRAME:X,Y,W,H, or with a time such as NAME@1.5s:."
        )
    region = (
        None
        if rest.strip().lower() == "end"
        else _mask(Path(rest))
        if _is_image(rest)
        else parse_box(rest)
    )
    return Keyframe((name or "").strip() or None, region, **parse_moment(moment) if moment else {})


def read_keyframes(file: Path) -> list[Keyframe]:
    """From a table, or from an image whose palette numbers the targets of the first frame."""
    if _is_image(file.name):
        return [Keyframe(str(number), mask) for number, mask in _masks(file).items()]
    found = [
        Keyframe(
            row.name, _mask(file.parent / row.mask) if row.mask else row.box, row.frame, row.time
        )
        for row in read_rows(file)
        if not row.lost
    ]
    if not found:
        raise SotkitError(f"{file} has no keyframes.")
    spellings: dict[str, str] = {}
    for name in (each.name for each in found if each.name):
        plain = unicodedata.normalize("NFKC", name).casefold().strip(" .,;:\0")
        if plain in ("total", "totals", "sum"):
            raise SotkitError(f"{file} has a row {name!r}. Delete it, or rename the target.")
        if (other := spellings.setdefault(plain, name)) != name:
            raise SotkitError(f"{file} has {other!r} and {name!r}. Spell each target in one way.")
    # Rows without any name are of one target.
    return [each._replace(name=each.name or "1") for each in found]


def _is_image(name: str) -> bool:
    return name.rpartition(".")[2].lower() in IMAGE_SUFFIXES


def _masks(file: Path) -> dict[int, Mask]:
    if not (masks := read_masks(file)):
        raise SotkitError(f"{file} marks no pixel.")
    return masks


def _mask(file: Path) -> Mask:
    first, *others = _masks(file).values()
    if others:
        raise SotkitError(f"{file} marks several targets. Pass it to --keyframes by itself.")
    return first

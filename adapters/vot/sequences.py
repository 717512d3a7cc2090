"""Sequences from any layout in the toolkit's: cleaned labels beside links to the user's frames."""

import os
import re
import shutil
from pathlib import Path

import numpy as np

from sotkit import Mask, SotkitError
from sotkit.datasets import Labels, Missing, Sequence
from sotkit.files import write_text
from sotkit.regions import region_text

_ANCHOR_EVERY = 50
_UNKNOWN, _EMPTY_MASK, _EMPTY_BOX = "0", "m0,0,0,0,0", "0,0,0,0"


def staged_name(name: str) -> str:
    """The toolkit makes a sequence's name part of glob and printf patterns."""
    return re.sub(r"[*?%]", "_", name.translate({ord("["): "(", ord("]"): ")"})).strip()


def stage_sequences(sequences: list[Sequence], root: Path, scores_absence: bool) -> None:
    for sequence in sequences:
        stage(sequence, root / staged_name(sequence.name), scores_absence)
    write_list(root, [staged_name(sequence.name) for sequence in sequences])


def stage(sequence: Sequence, folder: Path, scores_absence: bool) -> None:
    """`folder` must not exist yet."""
    folder.mkdir(parents=True)
    for channel, frames in sequence.channels.items():
        (folder / channel).mkdir()
        for number, frame in enumerate(frames, 1):
            _link(frame, folder / (_pattern(channel) % number))
    for name, text in staged_files(sequence, scores_absence).items():
        (folder / name).write_text(text, encoding="utf-8")


def staged_files(sequence: Sequence, scores_absence: bool) -> dict[str, str]:
    properties = {f"channels.{each}": _pattern(each) for each in sequence.channels or ["color"]}
    properties |= {"format": "default", "fps": str(max(round(sequence.rate), 1))}
    if not sequence.channels:  # Enough to score others' results.
        boxes = sequence.labels.boxes
        size = sequence.size or np.nanmax(2 * (boxes[:, :2] + boxes[:, 2:]), axis=0).astype(int)
        properties |= {"length": str(len(sequence)), "width": str(size[0]), "height": str(size[1])}
    files = {"sequence": [f"{key}={value}" for key, value in properties.items()]}
    for name, rows in sequence.per_frame.items():
        files[name] = rows[: len(sequence)]
    files["anchor.value"] = _anchors(sequence)
    for name, labels in sequence.objects.items():
        file = f"groundtruth_{name}.txt" if len(sequence.objects) > 1 else "groundtruth.txt"
        files[file] = _rows(labels, scores_absence)
    return {name: "".join(f"{row}\n" for row in rows) for name, rows in files.items()}


def write_list(root: Path, names: list[str]) -> None:
    """Once this list exists, the toolkit takes the sequences as complete and downloads nothing."""
    if len(set(names)) < len(names):
        raise SotkitError(f"Two sequences are both named {max(names, key=names.count)}.")
    write_text(root / "list.txt", "".join(f"{name}\n" for name in names))


def _pattern(channel: str) -> str:
    return f"{channel}/%08d.jpg"  # Decoders go by a file's content, not by its suffix.


def _link(frame: Path, link: Path) -> None:
    try:
        link.symlink_to(frame)
    except OSError:  # Windows needs special rights for that.
        same_disk = frame.stat().st_dev == link.parent.stat().st_dev
        (os.link if same_disk else shutil.copyfile)(frame, link)


def _rows(labels: Labels, scores_absence: bool) -> list[str]:
    """VOTS scores an empty region, and the long-term measures take only `0` for absence."""
    masked = any(isinstance(each, Mask) for each in labels.shapes.values())
    absent = (_EMPTY_MASK if masked else _EMPTY_BOX) if scores_absence else _UNKNOWN
    rows = [
        region_text(each)
        if not isinstance(each, Missing)
        else (absent if each is Missing.ABSENT and n > labels.start else _UNKNOWN)
        for n, each in enumerate(labels)
    ]
    return rows[: labels.start + 1] if labels.first_only else rows


def _anchors(sequence: Sequence) -> list[str]:
    """Multistart runs start at anchors, which need every target in view."""
    visible = np.all([each.visible for each in sequence.targets.values()], axis=0)
    given = [*sequence.per_frame.get("anchor.value", ()), *["0"] * len(visible)]
    anchors = [each if seen else "0" for each, seen in zip(given, visible, strict=False)]
    if not any(each.strip("-0.") for each in anchors):
        for n in np.flatnonzero(visible)[::_ANCHOR_EVERY].tolist():
            anchors[n] = "1" if 2 * n < len(anchors) else "-1"  # Toward the farther end.
    return anchors

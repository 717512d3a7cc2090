"""From a folder of videos to sequences in VOT's layout, one video at a time."""

import itertools
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import cv2
from filelock import FileLock, Timeout
from tqdm import tqdm

from sotkit import Box, Frame, Mask, SotkitError
from sotkit.files import VIDEO_SUFFIXES, printable, read_text, write_text
from sotkit.provenance import digest
from sotkit.regions import region_text

from ..sam2.segmenter import SamOptions
from ..sam2.window import Sam2Window
from .picking import pick_targets
from .settings import LabelSettings

_LONGEST_SIDE = 960
_FEWEST_FRAMES = 4
_BACKWARD_STEP = 3
_SURE, _AGREED = 0.7, 0.6  # A confidence, and an overlap between the two directions.
_NOTICE = "MODEL-LABELLED.txt"

Track = list[Box | None]


class Labelled(NamedTuple):
    tracks: int
    unreadable: list[Path]


def label_videos(settings: LabelSettings, folders: list[Path], output: Path) -> Labelled:
    files = (file for folder in folders for file in sorted(folder.rglob("[!.]*")))
    if not (videos := [each for each in files if each.suffix.lower() in VIDEO_SUFFIXES]):
        raise SotkitError(f"There is no video in {', '.join(map(str, folders))}.")
    _claim(output, settings)
    teacher = Sam2Window(
        Sam2Window.Options(**settings.model_dump(include={*SamOptions.model_fields}))
    )
    unreadable = []
    try:
        with FileLock(output / ".done/lock", timeout=0):
            for video in tqdm(videos, unit="video"):
                name = f"{printable(video.stem)}-{digest([video])}"
                if (done := output / ".done" / name).exists():
                    continue
                count = 0
                for count, (frames, rate) in enumerate(_stretches(video, settings), 1):
                    if not (folder := output / f"{name}-{count}").exists():
                        _write(folder, frames, _tracks(teacher, frames, settings), rate)
                if count:
                    done.touch()
                else:
                    unreadable.append(video)
    except Timeout:
        raise SotkitError(f"Another run is labelling into {output}.") from None
    return Labelled(len(list(output.glob("[!.]*/groundtruth_*.txt"))), unreadable)


def _claim(output: Path, settings: LabelSettings) -> None:
    chosen = settings.model_dump(include={"every", "targets", "stretch", "size"})
    notice = f"These labels are model-labelled, by sotkit's sam2-window with {chosen}.\n"
    if not (output / _NOTICE).exists():
        if output.exists() and any(output.iterdir()):
            raise SotkitError(f"{output} holds other files. Choose a new folder with --output.")
        write_text(output / _NOTICE, notice)
    if read_text(output / _NOTICE) != notice:
        raise SotkitError(f"{output} was labelled with other settings. Choose another --output.")
    (output / ".done").mkdir(exist_ok=True)


def _stretches(video: Path, settings: LabelSettings) -> Iterator[tuple[list[Frame], float]]:
    """The kept frames, and their rate."""
    capture = cv2.VideoCapture(str(video.absolute()))
    rate = (capture.get(cv2.CAP_PROP_FPS) or 30) / settings.every

    def kept() -> Iterator[Frame]:
        for number in itertools.takewhile(lambda _: capture.grab(), itertools.count()):
            if number % settings.every == 0:
                frame = capture.retrieve()[1]
                zoom = min(_LONGEST_SIDE / max(frame.shape), 1)
                yield cv2.resize(frame, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)

    frames = kept()
    while len(stretch := list(itertools.islice(frames, settings.stretch))) >= _FEWEST_FRAMES:
        yield stretch, rate


def _tracks(teacher: Sam2Window, frames: list[Frame], settings: LabelSettings) -> list[Track]:
    targets = pick_targets(settings.load_model(), frames, settings.targets)
    return [track for first in targets if (track := verified_track(teacher, frames, first))]


def verified_track(teacher: Sam2Window, frames: list[Frame], first: Mask) -> Track | None:
    """The teacher's boxes, if it retraces them from their end. Doubtful frames get none."""
    teacher.init(frames[0], first)
    masks: list[Mask | None] = [first]
    for frame in frames[1:]:
        result = teacher.update(frame)
        masks.append(result.mask if result.confidence > _SURE and not result.lost else None)
        if not any(masks[-_FEWEST_FRAMES:]):  # As after a cut.
            break
    seen = {number: mask for number, mask in enumerate(masks) if mask}
    if len(seen) < _FEWEST_FRAMES:
        return None
    last, *earlier = reversed(seen)
    teacher.init(frames[last], seen[last])
    agreement = [
        teacher.update(frames[number]).box.overlap(seen[number].box)
        for number in earlier[(len(earlier) - 1) % _BACKWARD_STEP :: _BACKWARD_STEP]
    ]
    if min(agreement[-1], sum(agreement) / len(agreement)) < _AGREED:
        return None
    return [seen[n].box if n in seen else None for n in range(len(frames))]


def _write(folder: Path, frames: list[Frame], tracks: list[Track], rate: float) -> None:
    if not tracks:
        return
    shutil.rmtree(draft := folder.with_name(".draft"), ignore_errors=True)
    (draft / "color").mkdir(parents=True)
    for number, frame in enumerate(frames, 1):
        (draft / f"color/{number:08d}.jpg").write_bytes(cv2.imencode(".jpg", frame)[1].data)
    (draft / "sequence").write_text(f"fps={rate:g}\nlabels=model-labelled\n")
    for number, track in enumerate(tracks, 1):
        rows = (f"{region_text(box) if box else 0}\n" for box in track)
        (draft / f"groundtruth_{number}.txt").write_text("".join(rows))
    draft.rename(folder)

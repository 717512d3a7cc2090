"""Others' raw results, as pysot, pytracking, got10k, OTB's toolkit and VOT's write them."""

import re
import shutil
import zipfile
from collections import defaultdict
from pathlib import Path

import numpy as np

from sotkit import SotkitError
from sotkit.datasets import Sequence
from sotkit.files import read_text
from sotkit.regions import read_regions, to_box
from sotkit.regions.text import is_plain

from ..vot.sequences import staged_name
from .scores import Pass

_SUFFIXES = (".txt", ".mat", ".bin", ".value")
_LARGEST_ZIP = 4e9
_PREFIXES = ("", "uav-", "nfs-", "tpl-")  # pytracking's.
_LATE_STARTS = {"Tiger1": 5}  # OTB's toolkit starts there, and got10k at the first frame.
_EXPERIMENTS = {
    "supervised": ("supervised", "baseline"),
    "unsupervised": ("unsupervised", "longterm"),
}


def unpacked(path: Path, scratch: Path) -> Path:
    if not path.exists():
        raise SotkitError(f"There is no file or folder {path}.")
    if path.is_dir() or path.suffix.lower() in _SUFFIXES:
        return path
    try:
        with zipfile.ZipFile(path) as archive:
            members = [each for each in archive.infolist() if each.filename.endswith(_SUFFIXES)]
            if sum(each.file_size for each in members) > _LARGEST_ZIP:
                raise SotkitError(f"{path} unpacks to over {_LARGEST_ZIP / 1e9:g} GB.")
            archive.extractall(scratch, members)
    except zipfile.BadZipFile:
        raise SotkitError(f"{path} is neither a folder nor a zip of results.") from None
    return scratch


def read_runs(name: str, root: Path, sequences: list[Sequence], cut: bool) -> list[dict[str, Pass]]:
    """Each repetition's passes by sequence. With `cut`, a file may have rows to spare."""
    files = _index(root)
    found = {each.name: _files_of(each.name, name, files) for each in sequences}
    if missing := [sequence for sequence, own in found.items() if not own]:
        raise SotkitError(
            f"no results for {len(missing)} of {len(found)} sequences: {_some(missing)}"
        )
    repeats = max(map(len, found.values()))
    runs, problems = [{} for _ in range(repeats)], []  # type: ignore[var-annotated]
    for sequence in sequences:
        try:
            passes = [_read(file, sequence, cut) for file in found[sequence.name]]
        except SotkitError as error:
            problems.append(str(error))
            continue
        for n, run in enumerate(runs):  # A tracker that repeated itself may have stopped early.
            run[sequence.name] = passes[n % len(passes)]
    if problems:
        raise SotkitError(_some(problems, " "))
    return runs


def copy_vot_results(root: Path, sequences: list[Sequence], target: Path, resets: bool) -> bool:
    """Copy one tracker's folder of a VOT workspace. False if `root` is no such folder."""
    first = staged_name(sequences[0].name)
    by_name = {
        each.parent.name: each.parent
        for each in root.rglob("*")
        if each.name == first and each.is_dir()
    }
    if len({each.parent for each in root.rglob("*") if each.name in by_name and each.is_dir()}) > 1:
        raise SotkitError(f"{root} holds several trackers' results. Name one tracker's folder.")
    if not resets and "baseline" in by_name:  # VOTS has only this one.
        by_name.setdefault("unsupervised", by_name["baseline"])
    copied = False
    for ours in list(_EXPERIMENTS)[not resets :]:
        if not (source := next((by_name[n] for n in _EXPERIMENTS[ours] if n in by_name), None)):
            continue
        if not any((source / first).glob("*_001.*")):  # Such as a multistart experiment.
            continue
        for sequence in sequences:
            folder = source / staged_name(sequence.name)
            _check_trajectories(folder, sequence, ours == "supervised")
            shutil.copytree(folder, target / ours / folder.name, copy_function=shutil.copyfile)
        copied = True
    return copied


def _check_trajectories(folder: Path, sequence: Sequence, resets: bool) -> None:
    from vot.region.io import read_trajectory

    files = [f for f in folder.glob("*_[0-9][0-9][0-9].*") if f.suffix in (".txt", ".bin")]
    if len(files) < len(sequence.targets):
        raise SotkitError(f"no results for the sequence {sequence.name} in {folder.parent}.")
    wanted = int(sequence.labels.visible.sum()) if resets else len(sequence)
    for file in files:
        try:
            with file.open("rb" if file.suffix == ".bin" else "r") as content:
                count = len(read_trajectory(content))
        except Exception as error:  # The toolkit's reader has no errors of its own.
            raise SotkitError(f"{file} is not a VOT trajectory: {error}.") from None
        if count != wanted:
            raise SotkitError(f"{file} has {count} rows for {wanted} frames.")


def _spelling(name: str) -> str:
    return re.sub(r"[._ -]+", "-", name.lower())


def _index(root: Path) -> dict[str, list[Path]]:
    """Files by the name of their sequence, which a run's number or a tracker's name may follow."""
    files = defaultdict(list)
    for file in sorted(root.rglob("*")) if root.is_dir() else [root]:
        if file.suffix.lower() not in (".txt", ".mat") or file.name.startswith("."):
            continue
        files[_spelling(file.stem)].append(file)
        stem, _, last = file.stem.rpartition("_")
        if file.suffix.lower() == ".mat":
            for at in re.finditer("_", file.stem):
                files[f"{_spelling(file.stem[: at.start()])}/"].append(file)
        elif re.fullmatch(r"\d{3}", last):
            files[f"{_spelling(stem)}/"].append(file)
    return files


def _files_of(sequence: str, tracker: str, files: dict[str, list[Path]]) -> list[Path]:
    names = [prefix + _spelling(sequence) for prefix in _PREFIXES] + ["human4-2"] * (
        sequence == "Human4"
    )
    found = next((files[n + end] for end in ("", "/") for n in names if n + end in files), [])

    def owner(file: Path) -> str:
        """Without the number of a repetition."""
        named = file.stem[len(sequence) :] if file.suffix.lower() == ".mat" else ""
        return re.sub(r"[_-]\d{1,3}$", "", str(file.parent)) + named

    def bare(text: str) -> str:
        return re.sub(r"[^a-z0-9+]", "", text.lower())

    if len(set(map(owner, found))) > 1:
        parts = {f: re.split(r"[/\\]", owner(f)) + [f.stem.rpartition("_")[2]] for f in found}  # noqa: RUF005
        own = [file for file in found if bare(tracker) in map(bare, parts[file])]
        if len(set(map(owner, own))) != 1:
            raise SotkitError(
                f"several trackers have results for {sequence}, as in {found[0]} and {found[-1]}. "
                "Name one tracker's folder, or use its name."
            )
        return own
    return found


def _read(file: Path, sequence: Sequence, cut: bool) -> Pass:
    boxes, speed = _read_matlab(file) if file.suffix.lower() == ".mat" else _read_text(file)
    start = _LATE_STARTS.get(sequence.name, 0) * (len(boxes) < len(sequence))
    if len(boxes) + start != len(sequence) and not (cut and len(boxes) > len(sequence)):
        raise SotkitError(f"{file} has {len(boxes)} rows for {len(sequence)} frames.")
    return Pass(
        np.vstack([np.full((start, 4), np.nan), boxes])[: len(sequence)], speed, start=start
    )


def _read_text(file: Path) -> tuple[np.ndarray, float]:
    if is_plain(text := read_text(file)):
        boxes = np.fromstring(text.replace(",", " "), sep=" ").reshape(-1, 4)
    else:
        boxes = np.array([to_box(r) if r else (np.nan,) * 4 for r in read_regions(file)]).reshape(
            -1, 4
        )
    name = re.sub(r"_\d{3}$", "", file.stem) if file.parent.name == file.stem[:-4] else file.stem
    for timed in (file.with_name(f"{name}_time.txt"), file.parent / "times" / f"{name}_time.txt"):
        if timed.exists():
            times = np.array(re.findall(r"\d*\.?\d+(?:e[-+]?\d+)?", read_text(timed)), float)
            return boxes, float(np.mean(1 / times[times > 0])) if times.any() else np.nan
    return boxes, np.nan


def _read_matlab(file: Path) -> tuple[np.ndarray, float]:
    from scipy.io import loadmat

    try:
        result = loadmat(file, simplify_cells=True)["results"]
        result = result[0] if isinstance(result, list) else result  # The first is the plain pass.
        if (kind := result["type"]) == "rect":
            return np.array(result["res"], float).reshape(-1, 4), float(result.get("fps", np.nan))
    except Exception as error:  # SciPy's errors have no common base.
        raise SotkitError(f"{file} is not a result file of OTB's toolkit: {error}.") from None
    raise SotkitError(f"{file} holds results of the type {kind}, and only rect is read.")


def _some(items: list[str], separator: str = ", ") -> str:
    return separator.join(items[:8]) + (f" and {len(items) - 8} more." if items[8:] else "")

"""Writing sequences in the toolkit's layout."""

from pathlib import Path

from sotkit.files import read_text, write_text
from sotkit.regions import Region

from ..datasets import Sequence, as_text, is_absent

_ANCHOR_EVERY = 50


def stage_sequences(sequences: list[Sequence], root: Path) -> None:
    """Cleaned labels beside links to the user's frames, from any layout."""
    for sequence in sequences:
        folder = root / sequence.name
        write_labels(folder, sequence.regions)
        for number, frame in enumerate(sequence.frames, 1):
            link = folder / f"color/{number:08d}.jpg"  # Decoders go by content, not by suffix.
            link.unlink(missing_ok=True)
            link.symlink_to(frame)
        for file in sequence.folder.iterdir():
            if file.suffix in (".tag", ".label", ".value"):
                lines = read_text(file).rstrip().splitlines()
                (folder / file.name).write_text("".join(f"{line}\n" for line in lines))
    write_list(root, [sequence.name for sequence in sequences])


def write_labels(folder: Path, regions: list[Region]) -> None:
    (folder / "color").mkdir(parents=True, exist_ok=True)
    rows = ["0" if is_absent(region) else region for region in regions]
    (folder / "groundtruth.txt").write_text(as_text(rows))
    (folder / "sequence").write_text("channels.color=color/%08d.jpg\nformat=default\nfps=30\n")
    # Multistart runs start at anchors, toward the farther end.
    anchors = [
        (1 if 2 * n < len(regions) else -1) if n % _ANCHOR_EVERY == 0 and row != "0" else 0
        for n, row in enumerate(rows)
    ]
    (folder / "anchor.value").write_text("".join(f"{anchor}\n" for anchor in anchors))


def write_list(root: Path, names: list[str]) -> None:
    """Once this list exists, the toolkit takes the sequences as complete and downloads nothing."""
    write_text(root / "list.txt", "".join(f"{name}\n" for name in names))

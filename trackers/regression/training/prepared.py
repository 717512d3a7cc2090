"""Examples made once and kept on disk, so that several runs learn from the same ones."""

import io
import json
import shutil
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from sotkit import SotkitError
from sotkit.files import read_text, replacing, write_text

from ...training.task import Batch, Batches
from .recipe import Recipe

_DECIDE_EXAMPLES = {"examples", "video_share", "batch", "seed"}
_DECIDE_EXAMPLES |= {"side", "mean", "flow", "flow_side", "flow_window"}
_CROPS = ("previous", "current")
_HEADROOM = 1.25  # JPEG sizes vary from batch to batch.


class PreparedBatches:
    """A batch is made when it is first asked for. Crops are kept as JPEG, as in the paper."""

    def __init__(
        self, source: Batches, folder: Path, recipe: Recipe, origin: dict[str, Any]
    ) -> None:
        self._source, self._folder = source, folder
        self._count = min(recipe.prepared_batches, recipe.steps) * origin["processes"]
        settings = recipe.model_dump(mode="json", include=_DECIDE_EXAMPLES) | origin
        record = folder / "settings.json"
        if not record.exists():
            write_text(record, json.dumps(settings))
        stored = json.loads(read_text(record))
        if changed := [name for name in stored if stored[name] != settings.get(name)]:
            raise SotkitError(f"{folder} was prepared with another {', '.join(changed)}.")
        missing = self._count - sum(1 for _ in folder.glob("*/*.npz"))
        needed, free = missing * len(_packed(source[0])) * _HEADROOM, shutil.disk_usage(folder).free
        if needed > free:
            raise SotkitError(
                f"The examples need {needed / 1e9:.1f} GB, and {folder} has {free / 1e9:.1f} GB "
                "free. Lower prepared_batches, or leave out --prepared."
            )

    def __getitem__(self, number: int) -> Batch:
        number %= self._count
        file = self._folder / str(number // 1000) / f"{number}.npz"
        if not file.exists():
            with replacing(file) as draft:
                draft.write_bytes(_packed(self._source[number]))
        with np.load(file) as stored:
            batch = {"flow": stored["flow"], "corners": stored["corners"]}
            for name in _CROPS:
                jpegs = np.split(stored[name], stored[f"{name}_ends"][:-1])
                batch[name] = np.array([cv2.imdecode(each, cv2.IMREAD_COLOR) for each in jpegs])
        return batch


def _packed(batch: Batch) -> bytes:
    arrays = {"flow": batch["flow"].astype(np.float16), "corners": batch["corners"]}
    for name in _CROPS:
        jpegs = [cv2.imencode(".jpg", crop)[1] for crop in batch[name]]
        arrays |= {name: np.concatenate(jpegs), f"{name}_ends": np.cumsum([*map(len, jpegs)])}
    content = io.BytesIO()
    np.savez(content, allow_pickle=False, **arrays)
    return content.getvalue()

"""Stacks of experiments: the toolkit's own, those for local data, and what data each can take."""

import importlib.util
import re
import statistics
from pathlib import Path
from typing import Any

import yaml

from sotkit import SotkitError
from sotkit.datasets import IGNORED, Sequence
from sotkit.errors import unknown
from sotkit.files import read_text

_VOTS = {"experiments": {"baseline": {"type": "unsupervised", "multiobject": True}}}
#: These come with vot-toolkit 0.9, which runs from an environment of its own.
NEWER_STACKS = {"vots2026/main": _VOTS, "davis2017val": _VOTS}
_WITHOUT_DOWNLOAD = ("otb50", "otb100")
_OURS = f"{__package__}.toolkit."
_LONG_TERM_SHARE = 0.01


def read_yaml(file: Path) -> dict[str, Any]:
    try:
        document = yaml.safe_load(read_text(file))
    except yaml.YAMLError as error:
        raise SotkitError(f"{file} is not YAML: {error}") from None
    if not isinstance(document, dict):
        raise SotkitError(f"{file} must be a YAML mapping.")
    return document


def official_stacks() -> dict[str, Path]:
    """Importing the toolkit would add half a second to each launch of a tracker."""
    folder = Path(str(importlib.util.find_spec("vot").origin)).with_name("stack")  # type: ignore[union-attr]
    files = sorted(folder.rglob("*.yaml"))
    return {file.relative_to(folder).with_suffix("").as_posix(): file for file in files}


def stack_file(name: str, workspace: Path) -> Path | None:
    """As in the toolkit, a file in the workspace goes before an official stack of its name."""
    return workspace / name if (workspace / name).is_file() else official_stacks().get(name)


def check_stack(name: str, has_sequences: bool) -> None:
    known = [*official_stacks(), *NEWER_STACKS]
    if name not in known and not (Path(name).is_absolute() and Path(name).is_file()):
        raise unknown("stack", name, known)
    if name in _WITHOUT_DOWNLOAD and not has_sequences:
        raise SotkitError(f"The toolkit cannot download {name}. Name a copy with --sequences.")


def check_labels(experiments: list[dict[str, Any]], sequences: list[Sequence]) -> None:
    """Refuse labels that the experiments would fail on, or score wrongly."""
    if len({tuple(each.channels) for each in sequences}) > 1:
        raise SotkitError("The sequences must all have the same channels.")
    needs_all = any("unsupervised" not in each["type"].lower() for each in experiments)
    analyses = (each for experiment in experiments for each in experiment.get("analyses", ()))
    tags = {f"{each['filter_tag']}.tag" for each in analyses if each.get("filter_tag")}
    for sequence in sequences:
        for tag in tags - sequence.per_frame.keys():
            raise SotkitError(
                f"This stack scores the frames in {tag}, which {sequence.name} lacks."
            )
        if tags and IGNORED not in sequence.objects:
            raise SotkitError(
                f"To score {sequence.name} by tags, the toolkit needs groundtruth_{IGNORED}.txt."
            )
        if needs_all and any(each.first_only for each in sequence.targets.values()):
            raise SotkitError(
                f"{sequence.name} is labelled on its first frame only, and this stack restarts "
                "trackers from the labels of later frames."
            )


def protocol_for(sequences: list[Sequence]) -> str:
    """VOTS for several objects, and long-term for targets that are often away."""
    if any(len(each.targets) > 1 for each in sequences):
        return "vots"
    labelled = [each for each in sequences if not each.labels.first_only]
    absent = sum(int((~each.labels.visible).sum()) for each in labelled)
    return "long-term" if absent > _LONG_TERM_SHARE * sum(map(len, sequences)) else "short-term"


def local_stack(sequences: list[Sequence], protocol: str) -> dict[str, Any]:
    """A challenge's baseline experiment, without its download."""
    one_pass: dict[str, Any] = {"type": "unsupervised", "analyses": [{"type": "average_accuracy"}]}
    experiments = {"unsupervised": one_pass}
    if protocol == "vots":
        quality = {"burnin": 0, "ignore_unknown": False, "weighted": False}
        one_pass["analyses"][0] |= quality
        one_pass["analyses"] += [{"type": "longterm_ar"}, {"type": "average_quality_auxiliary"}]
        one_pass["multiobject"] = True
    elif protocol == "long-term":
        one_pass["analyses"] += [{"type": "average_tpr"}, {"type": "pr_curve"}]
    if all(each.labels.first_only for each in sequences):
        del one_pass["analyses"]
    elif protocol == "short-term":
        # The official range for EAO is empty on short sequences.
        high = int(statistics.median(each.labels.visible.sum() for each in sequences))
        analyses = [
            {"type": "supervised_average_ar", "sensitivity": 30},
            {"type": "supervised_eao_score", "low": max(high // 20, 1), "high": high},
            {"type": "supervised_ar", "sensitivity": 30},
        ]
        resets = {"type": "supervised", "skip_initialize": 5, "analyses": analyses}
        experiments = {"supervised": resets} | experiments
    return {"title": "Local sequences", "experiments": experiments}


def needs_mending(sequence: Sequence, several: bool) -> dict[str, bool]:
    """By type of experiment, whether the toolkit's own class would fail on `sequence`.

    `several` says whether the stack's experiments are for several objects.
    """
    split = len(sequence.objects) > 1 and not several
    late = any(each.start for each in sequence.targets.values())
    return {
        "supervised": split or not sequence.labels.visible.all(),
        "multistart": split,
        "unsupervised": split or late,
    }


def mended(text: str, sequences: list[Sequence], several: bool) -> str:
    """A stack's YAML, with our classes wherever the toolkit's own would fail."""
    needs = [needs_mending(each, several) for each in sequences]
    for kind in ("redetection", *{kind for each in needs for kind in each if each[kind]}):
        text = re.sub(rf"(\btype:\s*){kind}\b", rf"\g<1>{_OURS}{kind.title()}", text)
    return text

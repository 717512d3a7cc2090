"""Creating a VOT workspace, and keeping it true to its trackers and its sequences."""

import shutil
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import yaml
from filelock import FileLock

from sotkit import SotkitError
from sotkit.datasets import Dataset, Sequence, find_dataset
from sotkit.files import read_text, write_text
from sotkit.provenance import digest

from . import stacks, stamps
from .migration import linked_source
from .sequences import stage, staged_files, staged_name, write_list
from .state import WorkspaceState
from .tracker_lists import LISTS, LOCAL_LIST

DEMO_STACK = Path(__file__).with_name("demo.yaml")
_IGNORED = ("analysis", "cache", "fingerprints", "logs", "old-results", "reports", "results")
_STAGED = ".sotkit"  # In a staged sequence: a digest of what its source gave.


def create_workspace(
    folder: Path,
    stack: str | None = None,
    dataset: Dataset | None = None,
    registry: Path | None = None,
    protocol: str | None = None,
) -> None:
    """For an official `stack`, for a local `dataset`, for both, or else for the demo."""
    state = WorkspaceState(folder)
    if dataset and any(_holds_files_of(state.folder, each) for each in dataset.sequences):
        raise SotkitError(f"The sequences lie inside {folder}. Move them out of the workspace.")
    if folder.exists() and any(folder.iterdir()) and not state.file.exists():
        raise SotkitError(f"{folder} is not empty, and is not a VOT workspace.")
    if dataset and dataset.broken:
        raise SotkitError("\n".join(f"{name}: {why}" for name, why in dataset.broken.items()))
    if stack:
        stacks.check_stack(stack, bool(dataset))
        file = stacks.stack_file(stack, folder)
        document = stacks.read_yaml(file) if file else stacks.NEWER_STACKS[stack]
    elif dataset:
        protocol = protocol or stacks.protocol_for(dataset.sequences)
        document = stacks.local_stack(dataset.sequences, protocol)
    # The toolkit makes paths into printf patterns, and finds anchors, tags and objects by glob.
    plain = dataset and not stack and protocol != "vots"
    if bad := set(str(state.folder)) & set("%" if plain else "%[*?"):
        raise SotkitError(
            f"The VOT toolkit cannot work with the {min(bad)} in {state.folder}. Rename it."
        )
    if dataset:
        stacks.check_labels(list(document["experiments"].values()), dataset.sequences)
    state.update(registry=registry)
    if dataset:
        state.update(source=dataset.root, format=dataset.format)
    if stack in stacks.NEWER_STACKS:
        state.update(other_toolkit=True)
    if not stack:
        text = yaml.safe_dump(document, sort_keys=False) if dataset else read_text(DEMO_STACK)
        write_text(folder / "stack.yaml", text)
    ignored = [f"/{name}/" for name in (*_IGNORED, "sequences")]
    write_text(folder / ".gitignore", "\n".join([*ignored, f"/{LOCAL_LIST}", ""]))
    # This comes last: it marks a workspace as made. Staging resumes whenever it is opened.
    config = {"registry": [f"./{name}" for name in LISTS], "stack": stack or "stack.yaml"}
    write_text(state.config_file, yaml.safe_dump(config))


def adopt_workspace(folder: Path, registry: Path | None) -> None:
    """One that `vot initialize` made, perhaps in another environment."""
    state = WorkspaceState(folder)
    config, ours = state.config, [f"./{name}" for name in LISTS]
    theirs = [each for each in config.get("registry", []) if Path(each) not in map(Path, ours)]
    write_text(state.config_file, yaml.safe_dump(config | {"registry": theirs + ours}))
    state.update(registry=registry, other_toolkit=True)


def bring_up_to_date(
    folder: Path,
    say: Callable[[str], None],
    dataset: Dataset | None = None,
    stack_is_loaded: bool = False,
    evaluating: bool = False,
) -> None:
    """Stage what has changed in the source, and set aside results that no longer hold."""
    state = WorkspaceState(folder)
    with FileLock(state.folder / "fingerprints/lock"):
        said = stamps.set_aside_changed_sequences(state)
        sequences = _restage(state, dataset or _source(state))
        said += stamps.set_aside_changed_sequences(state)
        if sequences is None and not stack_is_loaded and state.sequence_folders():
            with suppress(SotkitError):  # The toolkit reads layouts that we do not.
                sequences = find_dataset(state.sequences, "vot").sequences
        several = state.scores_absence()
        if changed := _mend_stack(state, sequences or [], several):
            needy = (s for s in sequences or [] if any(stacks.needs_mending(s, several).values()))
            said += stamps.set_aside_sequences(state, (staged_name(each.name) for each in needy))
        # A toolkit in another environment does not tell us when it evaluates.
        evaluating |= bool(state.settings.get("other_toolkit"))
        said += stamps.set_aside_changed_trackers(state, evaluating)
        stamps.clear_stale_scores(state)
    for line in said:
        say(line)
    if changed == "experiments" and stack_is_loaded:
        raise SotkitError("The stack was just adapted to the labels. Run the command again.")


def _holds_files_of(workspace: Path, sequence: Sequence) -> bool:
    places = [sequence.labels.source, *(each.folder for each in sequence.channels.values())]
    return any(each.resolve().is_relative_to(workspace / "sequences") for each in places)


def _source(state: WorkspaceState) -> Dataset | None:
    """None if the sequences are the workspace's own, or if their source is out of reach."""
    if "source" in state.settings:
        root = state.path("source")
        return find_dataset(root, state.settings["format"]) if root and root.exists() else None
    if root := linked_source(state):
        with suppress(SotkitError):
            dataset = find_dataset(root)
            names = {each.name for each in state.sequence_folders()}
            if names == {each.name for each in dataset.sequences}:
                state.update(source=root, format=dataset.format)
                return dataset
    return None


def _restage(state: WorkspaceState, dataset: Dataset | None) -> list[Sequence] | None:
    if dataset is None:
        return None
    if dataset.broken:
        raise SotkitError("\n".join(f"{name}: {why}" for name, why in dataset.broken.items()))
    scores_absence = state.scores_absence()
    listed = {each.name for each in state.sequence_folders()}
    staged = {each.name for each in state.sequences.glob("*/")}
    names = []
    for sequence in dataset.sequences:
        folder = state.sequences / staged_name(sequence.name)
        if listed and folder.name in staged - listed:  # The user took it off the list.
            continue
        names.append(folder.name)
        files = staged_files(sequence, scores_absence)
        frames = [(str(each.folder), each.names) for each in sequence.channels.values()]
        if not _is_staged(folder, files, current := digest([repr(files), repr(frames)])):
            draft = folder.with_name(f".{folder.name}.part")
            shutil.rmtree(draft, ignore_errors=True)
            stage(sequence, draft, scores_absence)
            (draft / _STAGED).write_text(current)
            if folder.exists():  # Its labels may have been edited here.
                (state.folder / "old-results").mkdir(exist_ok=True)
                folder.rename(
                    state.folder / "old-results" / f"{folder.name}-labels-{time.time_ns()}"
                )
            draft.rename(folder)
    if set(names) != listed or len(names) != len(listed):
        write_list(state.sequences, names)
    return dataset.sequences


def _is_staged(folder: Path, files: dict[str, str], current: str) -> bool:
    record, labels = folder / _STAGED, folder / "groundtruth.txt"
    if not record.exists() and labels.exists() and read_text(labels) == files.get(labels.name):
        record.write_text(current)  # sotkit 0.1 kept no record.
    return record.exists() and read_text(record) == current


def _mend_stack(state: WorkspaceState, sequences: list[Sequence], several: bool) -> str | None:
    """Says what changed. An official stack is mended in a copy."""
    name = state.config.get("stack")
    if not isinstance(name, str) or not (file := stacks.stack_file(name, state.folder)):
        return None
    before = read_text(file)
    if (after := stacks.mended(before, sequences, several)) == before:
        return None
    if (official := name in stacks.official_stacks()) or not file.is_relative_to(state.folder):
        name = f"{name}.yaml" if official else "stack.yaml"  # The original is not ours to change.
        write_text(state.config_file, yaml.safe_dump(state.config | {"stack": name}))
    write_text(state.folder / name, after)
    return "transformer" if after == stacks.mended(before, [], several) else "experiments"

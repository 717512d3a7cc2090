"""`sotkit track`, `eval` and `workspace`. Each imports its adapter late, to keep --help quick."""

from pathlib import Path
from typing import Any

import click

from sotkit import SotkitError, hookimpl
from sotkit.cli import registry_option, settings_option
from sotkit.registry import entries, registry_file

_FILE = click.Path(dir_okay=False, path_type=Path)
_FOLDER = click.Path(file_okay=False, path_type=Path)
_FORMATS = (
    "otb",
    "got10k",
    "got10k-test",
    "vot",
    "vid",
    "uav123",
    "nfs",
    "nfs30",
    "dtb70",
    "tcolor128",
)
_format_option = click.option(
    "--format",
    "layout",
    type=click.Choice(_FORMATS, case_sensitive=False),
    help="The sequences' layout. OTB, GOT-10k, VOT and ImageNet-VID are recognised without it.",
)


@hookimpl
def register_commands(cli: click.Group) -> None:
    for command in (track, evaluate, workspace):
        cli.add_command(command)


@click.command()
@click.argument("source")
@click.option("-t", "--tracker", default="moth", show_default=True, help="See `sotkit list`.")
@click.option(
    "-b",
    "--box",
    "boxes",
    multiple=True,
    metavar="X,Y,W,H",
    help="The target in the start frame; repeat it for several. Without it, draw one.",
)
@click.option(
    "-o", "--output", type=_FILE, help="A .csv, .jsonl or OTB .txt. Default: CSV, printed."
)
@click.option("--video", type=_FILE, help="Write an .mp4 with the boxes drawn.")
@click.option("--show", is_flag=True, help="Play while tracking; q or Esc stops.")
@click.option("--start", type=click.IntRange(0), default=0, help="The first frame, counted from 0.")
@click.option("--stop", type=click.IntRange(1), help="Stop before this frame.")
@click.option(
    "--fps",
    type=click.FloatRange(0.01, 1000),
    default=30.0,
    show_default=True,
    help="The frame rate of a folder of frames.",
)
@settings_option("A tracker option; `sotkit list NAME` shows them.")
@registry_option
def track(**arguments: Any) -> None:
    """Track in SOURCE: a video file, a folder of frames, or a camera's number."""
    from .video.session import run_session

    run_session(**arguments)


@click.command("eval")
@click.argument("dataset", type=_FOLDER)
@click.argument("trackers", metavar="NAME...", nargs=-1, required=True)
@_format_option
@click.option(
    "-o",
    "--output",
    type=_FOLDER,
    help="For results and reports; a run resumes from it. Default: evaluation/ and DATASET's name.",
)
@click.option("-j", "--jobs", type=click.IntRange(1), default=1, help="Sequences to run at once.")
@click.option("--dask", metavar="ADDRESS", help="Run on the Dask cluster with this scheduler.")
@click.option("--attributes", type=_FILE, help="A table of each sequence's attributes.")
@registry_option
def evaluate(dataset: Path, trackers: tuple[str, ...], **arguments: Any) -> None:
    """Rank trackers on the labelled sequences in DATASET, by the official toolkit."""
    from .evaluation.run import evaluate
    from .evaluation.table import ranked_table

    outcome = evaluate(dataset, trackers, **arguments)
    click.echo(ranked_table(outcome))
    for file in outcome.files:
        click.echo(f"Wrote {file}")
    if outcome.problems:
        raise SotkitError("\n  ".join(["Not everything was evaluated:", *outcome.problems]))


@click.command()
@click.argument("folder", type=_FOLDER, default="workspace")
@click.option("--stack", help="An official stack, such as vot2016/rgb. vot downloads its data.")
@click.option("--sequences", type=_FOLDER, help="A local folder of VOT, OTB or GOT-10k sequences.")
@_format_option
@registry_option
def workspace(
    folder: Path,
    stack: str | None,
    sequences: Path | None,
    layout: str | None,
    registry: Path | None,
) -> None:
    """Create a VOT workspace in FOLDER, or refresh the one that is there.

    Without --stack or --sequences, a new workspace holds the offline demo. A refresh lists new
    trackers, and moves the results of changed ones to old-results/.
    """
    from .datasets import find_dataset
    from .vot.state import WorkspaceState
    from .vot.workspace import create_workspace, is_workspace, write_tracker_lists

    state = WorkspaceState(folder)
    if not is_workspace(folder):
        found = find_dataset(sequences, layout) if sequences else None
        if found and found.broken:
            raise SotkitError("\n".join(f"{name}: {why}" for name, why in found.broken.items()))
        create_workspace(folder, stack, found.sequences if found else None, registry)
    elif stack or sequences:
        raise SotkitError(f"{folder} is a workspace already. Leave out the options to refresh it.")
    elif chosen := registry or (None if state.registry else registry_file()):
        entries(chosen)  # A broken file must not replace a good one.
        state.use_registry(chosen)
    names = write_tracker_lists(folder)
    for place in state.set_aside_stale_results():
        click.echo(f"A tracker has changed; its results are now in {place}")
    click.echo(f"{folder} is ready for `vot evaluate`, with {', '.join(names)}.")

"""The adapters' commands. Each imports its adapter late, to keep --help quick."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import click

from sotkit import SotkitError, hookimpl
from sotkit.cli import StrictCommand, pairs_option, registry_option, settings_option

_FILE = click.Path(dir_okay=False, path_type=Path)
_FOLDER = click.Path(file_okay=False, path_type=Path)
_PATH = click.Path(path_type=Path)
_format_option = click.option(
    "--format",
    metavar="LAYOUT",
    help="The sequences' layout. Most are recognised; dtb70, got10k-test, nfs, nfs30, tcolor128 "
    "and uav20l may need naming.",
)
_protocol_option = click.option(
    "--protocol",
    type=click.Choice(("short-term", "long-term", "vots")),
    help="A VOT protocol, in place of the one that fits the labels.",
)
_fps_option = click.option(
    "--fps",
    type=click.FloatRange(0.01, 100_000),
    help="The frame rate. Default: the source's own, or 30 for images.",
)
_trails_option = click.option(
    "--trails",
    type=click.IntRange(0, 100_000),
    default=0,
    metavar="FRAMES",
    help="Draw each target's path over this many frames.",
)


@hookimpl
def register_commands(cli: click.Group) -> None:
    for command in (track, frame, render, evaluate, workspace):
        cli.add_command(command)


@hookimpl
def register_datasets(register: Any) -> None:
    register("video", f"{__package__}.video.layout:VIDEOS")


@click.command(cls=StrictCommand)
@click.argument("source")
@click.option("-t", "--tracker", default="moth", show_default=True, help="See `sotkit list`.")
@click.option(
    "-b",
    "--box",
    "boxes",
    multiple=True,
    metavar="[NAME@FRAME:]X,Y,W,H",
    help="A target; repeat it for several. A later box of the same name corrects it. FRAME may be "
    "a time such as 1.5s, and the box may be `end` or a mask's image. Without any, draw one.",
)
@click.option(
    "--keyframes", type=_FILE, multiple=True, help="A table of such boxes, or a first mask's image."
)
@click.option("--both-ways", is_flag=True, help="Also track back from each target's first box.")
@click.option(
    "-o",
    "--output",
    "tables",
    type=_FILE,
    multiple=True,
    help="A .csv, .jsonl or OTB .txt; it may repeat. Default: CSV, printed.",
)
@click.option(
    "--export",
    "exports",
    multiple=True,
    metavar="FORMAT=PATH",
    help="A file for mot, coco or cvat, or a folder for yolo or masks; it may repeat.",
)
@click.option("--video", type=_FILE, help="Write an .mp4 with the results drawn.")
@_trails_option
@click.option("--plot", type=_FILE, help="Draw paths and speeds into a .png, .pdf or .svg.")
@click.option("--show", is_flag=True, help="Play while tracking; q or Esc stops.")
@click.option("--force", is_flag=True, help="Replace files that sotkit did not write.")
@click.option("--start", default="0", metavar="FRAME", help="The first frame, from 0, or its time.")
@click.option("--stop", metavar="FRAME", help="Stop before this frame or time.")
@_fps_option
@settings_option("A tracker option; `sotkit list NAME` shows them.")
@registry_option
def track(source: str, exports: Iterable[str], **arguments: Any) -> None:
    """Track in SOURCE: a video file, a folder of frames, a camera's number, a URL, or -."""
    from .video.session import Outputs, run_session

    pairs = [each.partition("=") for each in exports]
    if not all(path for _, _, path in pairs):
        raise click.UsageError("Write --export as FORMAT=PATH, such as coco=boxes.json.")
    chosen = {
        key: arguments.pop(key) for key in ("tables", "video", "plot", "show", "trails", "force")
    }
    outputs = Outputs(
        exports=[(kind.lower(), Path(path).expanduser()) for kind, _, path in pairs], **chosen
    )
    run_session(source, outputs, **arguments)


@click.command(cls=StrictCommand)
@click.argument("source")
@click.argument("moment", metavar="[FRAME]", default="0")
@click.option("-o", "--output", type=_FILE, default="frame.png", show_default=True)
@_fps_option
def frame(source: str, moment: str, output: Path, fps: float | None) -> None:
    """Save a frame of SOURCE under a grid, to read a box off it. FRAME may be a time."""
    from .video.pictures import save_frame

    save_frame(source, moment, output, fps)
    click.echo(f"Wrote {output}")


@click.command(cls=StrictCommand)
@click.argument("source")
@click.argument("what", metavar="TABLE|SEQUENCE")
@click.argument("trackers", metavar="[NAME]...", nargs=-1)
@click.option("-o", "--output", type=_FILE, default="rendered.mp4", show_default=True)
@_trails_option
@_fps_option
def render(
    source: str, what: str, trackers: tuple[str, ...], output: Path, trails: int, fps: float | None
) -> None:
    """Draw stored results into a video.

    \b
    sotkit render clip.mp4 boxes.csv              a table of `sotkit track`, edited or not
    sotkit render evaluation/OTB Bolt moth kcf    an evaluation's trackers, and the truth
    """
    if Path(source, "scores.json").exists():
        from .evaluation.render import render_sequence

        if trails or fps:
            raise click.UsageError("--trails and --fps are for a table, not for an evaluation.")
        render_sequence(Path(source), what, list(trackers), output)
    elif trackers:
        raise click.UsageError(f"Trackers' names are for an evaluation's folder, not for {what}.")
    else:
        from .video.pictures import render_table

        render_table(source, Path(what), output, trails, fps)
    click.echo(f"Wrote {output}")


@click.command("eval", cls=StrictCommand)
@click.argument("dataset", type=_PATH)
@click.argument("trackers", metavar="[NAME]...", nargs=-1)
@pairs_option("--results", metavar="NAME=PATH", help="Others' raw results, as a folder or a zip.")
@settings_option("An option for each tracker that has it, or TRACKER:OPTION for one.")
@pairs_option("--sweep", metavar="TRACKER:OPTION=A,B", help="Try each value; several make a grid.")
@click.option("--sequences", multiple=True, metavar="A,B*", help="Only these sequences.")
@click.option("--starts", default=1, help="Repeat with this many first boxes, shifted by pixels.")
@_format_option
@_protocol_option
@click.option("--attributes", type=_FILE, help="A table of each sequence's attributes.")
@click.option(
    "-o",
    "--output",
    type=_FOLDER,
    help="For results and reports; a run resumes from it. Default: evaluation/ and DATASET's name.",
)
@click.option("--force", is_flag=True, help="Run again, even what has not changed.")
@click.option("-j", "--jobs", type=click.IntRange(1), default=1, help="Sequences to run at once.")
@click.option("--dask", metavar="ADDRESS", help="Run on the Dask cluster with this scheduler.")
@click.option(
    "--timeout",
    type=click.FloatRange(0.1, 1e6),
    default=60,
    show_default=True,
    help="Seconds that a tracker may take for one frame.",
)
@registry_option
def evaluate(
    dataset: Path,
    trackers: tuple[str, ...],
    sweep: dict[str, str],
    sequences: Iterable[str],
    **arguments: Any,
) -> None:
    """Rank trackers on the labelled sequences in DATASET, by the benchmark's own protocol."""
    from .evaluation.run import run_evaluation
    from .evaluation.tables import as_text

    def split(text: str) -> list[str]:
        return [each.strip() for each in text.split(",")]

    outcome = run_evaluation(
        dataset,
        trackers,
        sweep={key: split(values) for key, values in sweep.items()},
        sequences=[name for each in sequences for name in split(each)],
        **arguments,
    )
    click.echo(as_text(outcome))
    if outcome.reused:
        click.echo(f"Reused {outcome.reused} unchanged runs; --force runs them again.")
    for file in outcome.files:
        click.echo(f"Wrote {click.format_filename(file)}")
    if outcome.problems:
        raise SotkitError("\n  ".join(["Not everything was evaluated:", *outcome.problems]))


@click.command(cls=StrictCommand)
@click.argument("folder", type=_FOLDER, default="workspace")
@click.option("--stack", help="An official stack, such as vot2016/rgb. vot downloads its data.")
@click.option("--sequences", type=_PATH, help="Local sequences, in any layout that eval reads.")
@_format_option
@_protocol_option
@registry_option
def workspace(
    folder: Path,
    stack: str | None,
    sequences: Path | None,
    format: str | None,
    protocol: str | None,
    registry: Path | None,
) -> None:
    """Create a VOT workspace in FOLDER, or refresh the one that is there.

    Without --stack or --sequences, a new workspace holds the offline demo. A refresh lists new
    trackers, and also readies a workspace that `vot initialize` made.
    """
    from sotkit.datasets import find_dataset
    from sotkit.registry import entries, registry_file

    from .vot.state import WorkspaceState
    from .vot.tracker_lists import write_tracker_lists
    from .vot.workspace import adopt_workspace, bring_up_to_date, create_workspace

    if (format or protocol) and not sequences or (protocol and stack):  # noqa: RUF021
        raise click.UsageError(
            "--format and --protocol need --sequences, and a stack sets the protocol."
        )
    state, dataset = WorkspaceState(folder), None
    chosen = registry_file(registry) if registry or not state.registry else state.registry
    entries(chosen)  # A broken file must not replace a good one.
    if not state.config_file.exists():
        dataset = find_dataset(sequences, format) if sequences else None
        create_workspace(folder, stack, dataset, chosen, protocol)
    elif stack or sequences:
        raise SotkitError(f"{folder} is a workspace already. Leave out the options to refresh it.")
    elif not state.file.exists():
        adopt_workspace(folder, chosen)
    elif chosen != state.registry:
        state.update(registry=chosen)
    names = write_tracker_lists(state)
    bring_up_to_date(folder, click.echo, dataset)
    click.echo(
        f"{click.format_filename(folder)} is ready for `vot evaluate`, with {', '.join(names)}."
    )

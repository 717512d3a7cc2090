"""`sotkit train`. It imports torch late, to keep --help quick."""

from pathlib import Path

import click

from sotkit import SotkitError
from sotkit.cli import StrictCommand, settings_option

_FOLDER = click.Path(file_okay=False, path_type=Path)


@click.command(cls=StrictCommand)
@click.argument("recipe")
@click.argument("data", nargs=-1, type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("-o", "--output", type=_FOLDER, help="The run's folder. Default: runs/RECIPE.")
@settings_option("A setting of the recipe.")
@click.option("--device", default="cpu", show_default=True, help="cpu, cuda or cuda:N.")
@click.option("--workers", type=click.IntRange(0), default=0, help="Processes that make examples.")
@click.option("--prepared", type=_FOLDER, help="Make the examples once, here, for several runs.")
def train(
    recipe: str,
    data: tuple[Path, ...],
    output: Path | None,
    settings: dict[str, str],
    device: str,
    workers: int,
    prepared: Path | None,
) -> None:
    """Train networks on the DATA folders. The same command resumes a run.

    RECIPE is finetune, finetune-moth, shipped, matching, paper, action or a TOML file. The recipe
    label makes training data of folders of plain videos. Without DATA, the settings are shown.
    """
    from ..labelling.settings import LabelSettings
    from .recipes import load_recipe

    if recipe == "label":
        chosen = LabelSettings.parse({"device": device} | settings)
    else:
        chosen = load_recipe(recipe, settings)
    if not data:
        for name, _, value, description in chosen.table():
            click.echo(f"{name} = {value}" + (f"  # {description}" if description else ""))
        return
    folder = output or Path("runs", Path(recipe).stem)
    if recipe == "label":
        from ..labelling.run import label_videos

        if workers or prepared:
            raise click.UsageError("--workers and --prepared are for training.")
        tracks, unreadable = label_videos(chosen, list(data), folder)
        click.echo(f"{folder} holds {tracks} model-labelled tracks.")
        if unreadable:
            raise SotkitError(f"Too short or not readable: {', '.join(map(str, unreadable))}")
        if not tracks:
            raise SotkitError("No track could be verified. Targets must move against the scene.")
        return
    from .run import train

    if not (trained := train(chosen, list(data), folder, device, workers, prepared)):
        return
    if trained.steps:
        click.echo(f"Wrote {trained.file}")
    else:
        click.echo(f"Nothing was trained: the run behind {trained.file} was finished already.")

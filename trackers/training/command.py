"""`sotkit train`. It imports torch late, to keep --help quick."""

from pathlib import Path

import click

from sotkit.cli import settings_option

_FOLDER = click.Path(file_okay=False, path_type=Path)


@click.command()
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

    RECIPE is finetune, shipped, paper, action, matching or a TOML file. Without DATA, its settings
    are shown.
    """
    from .recipe import load_recipe

    chosen = load_recipe(recipe, settings)
    if not data:
        for name, _, value, description in chosen.table():
            click.echo(f"{name} = {value}" + (f"  # {description}" if description else ""))
        return
    from .run import train

    folder = output or Path("runs", Path(recipe).stem)
    if written := train(chosen, list(data), folder, device, workers, prepared):
        click.echo(f"Wrote {written}")

"""The `sotkit` command: its shell and `sotkit list`. Other subcommands come from plugins."""

import atexit
import gc
from collections.abc import Container, Iterable
from pathlib import Path
from typing import Any

import click

from .errors import SotkitError, explain_imports, unknown
from .files import printable
from .hooks import plugins
from .registry import entries, find

registry_option = click.option(
    "--registry",
    type=click.Path(dir_okay=False, path_type=Path),
    help="A registry.toml of named trackers. Default: $SOTKIT_REGISTRY, else ./registry.toml.",
)


def _parse_pairs(_: click.Context, __: click.Parameter, pairs: Iterable[str]) -> dict[str, str]:
    found: dict[str, str] = {}
    for pair in pairs:
        name, equals, value = map(str.strip, pair.partition("="))
        if not equals or not name:
            raise click.BadParameter(f"write {pair!r} as NAME=VALUE.")
        if found.setdefault(name, value) != value:
            raise click.BadParameter(f"{name} is given twice.")
    return found


def pairs_option(*names: str, **settings: Any) -> Any:
    """A repeatable `NAME=VALUE`, which arrives as a dictionary."""
    settings.setdefault("callback", _parse_pairs)
    return click.option(*names, multiple=True, **settings)


def settings_option(description: str) -> Any:
    """`--set NAME=VALUE`, which arrives as the dictionary `settings`."""

    def parse(*arguments: Any) -> dict[str, str]:
        pairs = ((*key.rpartition(":"), value) for key, value in _parse_pairs(*arguments).items())
        return {
            owner + colon + name.replace("-", "_"): value for owner, colon, name, value in pairs
        }

    return pairs_option(
        "-s", "--set", "settings", metavar="NAME=VALUE", callback=parse, help=description
    )


class StrictCommand(click.Command):
    """click would keep the last of an option that is given twice, and drop the other."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        given = self.make_parser(ctx).parse_args(list(args))[2]
        for each in given:
            if given.count(each) > 1 and not each.multiple and not getattr(each, "is_flag", False):
                raise click.UsageError(f"{each.opts[-1]} is given more than once.", ctx)
        return super().parse_args(ctx, args)


def aligned(rows: list[list[str]], text_columns: Container[int]) -> str:
    """A table for the terminal. Columns of text start together, and those of figures end so."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join(
            cell.ljust(widths[n]) if n in text_columns else cell.rjust(widths[n])
            for n, cell in enumerate(row)
        ).rstrip()
        for row in rows
    )


class _Shell(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            with explain_imports():
                return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly when a reader such as `head` has had enough.
        except (SotkitError, OSError) as error:
            raise click.ClickException(printable(str(error))) from error

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        if args[0] not in self.commands and not args[0].startswith("-"):
            raise click.UsageError(str(unknown("command", args[0], self.commands)), ctx)
        return super().resolve_command(ctx, args)


@click.group(cls=_Shell, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="sotkit")
def cli() -> None:
    """Single-object visual trackers: run, evaluate and train them."""


@cli.command("list")
@click.argument("name", required=False)
@registry_option
def list_trackers(name: str | None, registry: Path | None) -> None:
    """List the trackers, or the options of the tracker NAME."""
    if name is None:
        known = entries(registry)
        rows = [["Tracker", "Gives", "Weights", "Summary"]]
        for listed, each in sorted(known.items()):
            outputs = "mask, polygon, box" if each.gives_masks else "box"
            rows.append([listed, outputs, each.weights_licence or "-", each.summary])
        click.echo(aligned(rows, text_columns=range(4)))
        return
    entry = find(name, registry)
    click.echo(f"{name}: {entry.summary}")
    for option, kind, value, description in entry.options().table():
        click.echo(f"\n  {option} = {value}  ({kind})")
        click.echo(click.wrap_text(description, initial_indent=" " * 6, subsequent_indent=" " * 6))


def main() -> None:
    atexit.register(gc.freeze)  # Collecting the libraries' objects would only delay the exit.
    plugins().call("register_commands", cli=cli)
    cli(prog_name="sotkit")

"""The `sotkit` command: its shell and `sotkit list`. Other subcommands come from plugins."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import click

from .errors import SotkitError, explain_imports, unknown
from .hooks import plugins
from .registry import entries, find

registry_option = click.option(
    "--registry",
    type=click.Path(dir_okay=False, path_type=Path),
    help="A registry.toml of named trackers. Default: $SOTKIT_REGISTRY, else ./registry.toml.",
)


def _parse_settings(_: click.Context, __: click.Parameter, pairs: Iterable[str]) -> dict[str, str]:
    settings = {}
    for pair in pairs:
        name, equals, value = pair.partition("=")
        if not equals:
            raise click.BadParameter(f"write {pair!r} as NAME=VALUE.")
        settings[name.strip().replace("-", "_")] = value.strip()
    return settings


def settings_option(description: str) -> Any:
    """A repeatable `--set NAME=VALUE`, which arrives as the dictionary `settings`."""
    return click.option(
        "-s",
        "--set",
        "settings",
        multiple=True,
        metavar="NAME=VALUE",
        callback=_parse_settings,
        help=description,
    )


class _Shell(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            with explain_imports():
                return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly when a reader such as `head` has had enough.
        except (SotkitError, OSError) as error:
            raise click.ClickException(str(error)) from error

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
        width = max(map(len, known), default=0)
        for listed in sorted(known):
            click.echo(f"{listed:{width}}  {known[listed].summary}")
        return
    entry = find(name, registry)
    click.echo(f"{name}: {entry.summary}")
    for option, kind, value, description in entry.options().table():
        click.echo(f"\n  {option} = {value}  ({kind})")
        click.echo(click.wrap_text(description, initial_indent=" " * 6, subsequent_indent=" " * 6))


def main() -> None:
    plugins().call("register_commands", cli=cli)
    cli(prog_name="sotkit")

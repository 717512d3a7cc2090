"""Training the regression networks and moth's matching network."""

from typing import Any

from sotkit import hookimpl


@hookimpl
def register_commands(cli: Any) -> None:
    from .command import train

    cli.add_command(train)

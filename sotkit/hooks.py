"""The plugin hooks, and loading plugins from the `sotkit` entry point group."""

import functools
import logging
from importlib.metadata import entry_points
from typing import Any

import pluggy

from .errors import describe, explain_imports

hookimpl = pluggy.HookimplMarker("sotkit")
_hookspec = pluggy.HookspecMarker("sotkit")
_log = logging.getLogger("sotkit")


class _Hooks:
    @_hookspec
    def register_trackers(self, register: Any) -> None:
        """Call `register(name, tracker, summary=..., **default_options)` for each tracker.

        `tracker` is a class, or "module:Class" to put off a slow import until it is used.
        `gives_masks=True` and `weights_licence="..."` tell `sotkit list` of such a class.
        """

    @_hookspec
    def register_datasets(self, register: Any) -> None:
        """Call `register(name, layout)` for each `sotkit.datasets.Layout`, or "module:LAYOUT"."""

    @_hookspec
    def register_commands(self, cli: Any) -> None:
        """Add subcommands to `cli`, a click group."""


class Plugins:
    """The installed plugins. One that fails is reported by name and takes no other down."""

    def __init__(self) -> None:
        self.failures: dict[str, str] = {}
        self._manager = pluggy.PluginManager("sotkit")
        self._manager.add_hookspecs(_Hooks)
        # Ours go first, so that a stranger cannot take over a built-in name.
        for entry in sorted(
            entry_points(group="sotkit"), key=lambda e: (not e.module.startswith("sotkit."), e.name)
        ):
            try:
                with explain_imports():
                    self._manager.register(entry.load(), f"{entry.name} ({entry.value})")
            except (Exception, SystemExit) as error:
                self._fail(f"{entry.name} ({entry.value})", error)

    def call(self, hook: str, **arguments: Any) -> None:
        for plugin in getattr(self._manager.hook, hook).get_hookimpls():
            try:
                with explain_imports():
                    plugin.function(*(arguments[name] for name in plugin.argnames))
            except (Exception, SystemExit) as error:
                self._fail(plugin.plugin_name, error)

    def _fail(self, name: str, error: BaseException) -> None:
        self.failures[name] = f"Plugin {name} failed to load: {describe(error)}"
        _log.warning(self.failures[name])


@functools.cache
def plugins() -> Plugins:
    return Plugins()

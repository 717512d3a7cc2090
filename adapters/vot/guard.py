"""Keeps stock `vot` commands from showing stale scores.

The toolkit starts no tracker whose results are complete, so a server cannot notice stale ones. But
it loads every `vot_indexer` entry point whenever it opens a workspace, and this is one.
"""

import logging
import sys
from pathlib import Path

from .toolkit import before_opening, provide_event_loop


def decline(_path: str) -> None:
    """As an indexer, it knows no layout."""


def _check(folder: Path) -> None:
    if (folder / "sotkit.json").exists():
        from .workspace import bring_up_to_date

        if "report" in sys.argv:
            provide_event_loop()
        reading = not {"analysis", "analyse", "analyze", "report", "pack"}.isdisjoint(sys.argv)
        say = logging.getLogger("vot").warning
        bring_up_to_date(folder, say, stack_is_loaded=True, evaluating=not reading)


before_opening(_check)

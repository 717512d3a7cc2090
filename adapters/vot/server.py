"""A TraX server for any registered tracker.

It speaks version 3 of the text protocol itself, as vot-trax's server rejects non-ASCII paths.
"""

import os
import re
import sys
import tempfile
import time
import traceback
from pathlib import Path
from typing import IO

import sotkit
from sotkit.errors import describe, explain_imports

from .state import WorkspaceState

_PREFIX = "@@TRAX:"
_ARGUMENT = re.compile(r'"((?:[^"\\]++|\\.)*+)"|(\S+)')
_ESCAPE = re.compile(r"\\(.)")
# Declaring a region type gets it as it is. Without a "vot" key, one process serves every reset.
_HELLO = ("trax.version=3", "trax.region=rectangle;polygon;mask;", "trax.image=path;")
_EARLIEST_QUIT = 0.3  # The toolkit reports an exit just after the launch as a timeout.
_LOG_TAIL = 8000


def serve(name: str, workspace: Path | None = None) -> None:
    """Answer the toolkit on standard input and output until it quits."""
    launched = time.monotonic()
    with tempfile.TemporaryFile() as log, _claim_output(log) as pipe:
        greeted = False
        try:
            # The toolkit's timeout starts at the handshake, so slow loading comes before it.
            tracker = _load(name, workspace)
            _send(pipe, "hello", *_HELLO, "trax.channels=color;", f"trax.name={name}")
            greeted = True
            _answer(tracker, pipe)
        except (Exception, SystemExit) as error:
            if not greeted:  # Only after a handshake does the toolkit show a reason.
                _send(pipe, "hello", *_HELLO, "trax.channels=color;")
                sys.stdin.buffer.readline()
            traceback.print_exc()
            _forward(log, pipe)
            time.sleep(max(launched + _EARLIEST_QUIT - time.monotonic(), 0))
            _send(pipe, "quit", f"trax.reason={describe(error)}")
            sys.exit(1)


def _load(name: str, workspace: Path | None) -> sotkit.Tracker:
    state = WorkspaceState(workspace) if workspace else None
    tracker = sotkit.create(name, registry=state.registry if state else None)
    if state:
        state.record_run(name)
    return tracker


def _answer(tracker: sotkit.Tracker, pipe: IO[bytes]) -> None:
    with explain_imports():
        from sotkit.images import read_image

        from ..shapes import to_box

    for line in sys.stdin.buffer:
        request, *arguments = _parse(os.fsdecode(line))
        if request == f"{_PREFIX}quit":
            return
        if request not in (f"{_PREFIX}initialize", f"{_PREFIX}frame"):
            continue
        frame = read_image(arguments[0].removeprefix("file://"))
        if request.endswith("initialize"):
            region = arguments[1]
            box = to_box(region if region.startswith("m") else [*map(float, region.split(","))])
            tracker.init(frame, box)
            result = sotkit.Result(box)
        else:
            result = tracker.update(frame)
        box_text = ",".join(f"{value:.4f}" for value in result.box)
        _send(pipe, "state", box_text, f"confidence={result.confidence:.6f}")


def _claim_output(log: IO[bytes]) -> IO[bytes]:
    """The pipe to the toolkit, for us alone: a plugin's unfinished line would hide a reply."""
    pipe = os.fdopen(os.dup(1), "wb")
    os.dup2(log.fileno(), 1)
    os.dup2(log.fileno(), 2)
    return pipe


def _forward(log: IO[bytes], pipe: IO[bytes]) -> None:
    """Hand the end of what was printed to the toolkit, which files it under logs/."""
    sys.stdout.flush()
    sys.stderr.flush()
    log.seek(max(log.seek(0, os.SEEK_END) - _LOG_TAIL, 0))
    pipe.write(log.read().decode("ascii", "backslashreplace").replace(_PREFIX, "").encode())


def _parse(line: str) -> list[str]:
    words = (quoted or bare for quoted, bare in _ARGUMENT.findall(line))
    return [_ESCAPE.sub(_unescaped, word) for word in words] or [""]


def _unescaped(escape: re.Match[str]) -> str:
    return "\n" if escape[1] == "n" else escape[1]


def _send(pipe: IO[bytes], kind: str, *arguments: str) -> None:
    # The toolkit's parser gives up on a message with a non-ASCII byte.
    plain = (each.encode("ascii", "backslashreplace").decode() for each in arguments)
    escaped = (each.replace("\\", r"\\").replace('"', r"\"").replace("\n", r"\n") for each in plain)
    quoted = " ".join(f'"{each}"' for each in escaped)
    pipe.write(f"\n{_PREFIX}{kind} {quoted} \n".encode())
    pipe.flush()

"""A TraX server for any registered tracker: its process, its connection and its failures."""

import functools
import os
import socket
import sys
import tempfile
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from sotkit.errors import describe, explain_imports

from .protocol import PREFIX, Message, decode, encode

_EARLIEST_QUIT = 0.3  # The toolkit reports an exit just after the launch as a timeout.
_LOG_TAIL = 8000
_PLAIN_HELLO = {"trax.version": "4", "trax.region": "rectangle;", "trax.image": "path;"}
_PLAIN_HELLO |= {"trax.channels": "color;", "trax.multiobject": "1"}


def serve(name: str, workspace: Path | None = None) -> None:
    """Answer the toolkit until it quits: on the port in TRAX_SOCKET, or on standard streams."""
    launched = time.monotonic()
    with tempfile.TemporaryFile() as log, _claim_output(log) as pipe, _connect(pipe) as streams:
        requests, replies = streams

        def send(*messages: Message) -> None:
            replies.write(b"".join(map(encode, messages)))
            replies.flush()

        greeted = False
        try:
            # The toolkit's timeout starts at the handshake, so slow loading comes before it.
            with explain_imports():
                greeting, session, finish = _load(name, workspace)
            send(greeting)
            greeted = True
            for request in filter(None, map(decode, requests)):
                if request.kind == "quit":
                    break
                send(*session.answer(request))
            finish()
        except (Exception, SystemExit) as error:
            if not greeted:  # Only after a handshake does the toolkit show a reason.
                send(Message("hello", (), _PLAIN_HELLO))
                next((line for line in requests if b":frame" in line or b":quit" in line), None)
            traceback.print_exc()
            _forward(log, pipe)
            time.sleep(max(launched + _EARLIEST_QUIT - time.monotonic(), 0))
            send(Message("quit", (), {"trax.reason": describe(error)}))
            sys.exit(1)


def _load(name: str, folder: Path | None) -> tuple[Message, Any, Callable[[], None]]:
    from ..targets import Targets
    from .session import Session, channels_to_ask, hello
    from .stamps import Stamper
    from .state import WorkspaceState

    state = WorkspaceState(folder) if folder else None
    stamper = Stamper(state, name) if state and state.file.exists() else None

    @functools.lru_cache(1)
    def targets_for(*options: tuple[str, str]) -> Targets:
        return Targets(name, registry=state.registry if state else None, **dict(options))

    def stamped(options: dict[str, str]) -> Targets:
        targets = targets_for(*sorted(options.items()))
        if stamper:
            stamper.begin(options)
        return targets

    targets = targets_for(*sorted(stamper.likely_options.items() if stamper else ()))
    channels = channels_to_ask(targets.channels, state.channels() if state else None)
    session = Session(stamped, channels, bool(state and state.scores_absence()))
    if stamper:
        stamper.fingerprint(stamper.likely_options)  # Before the toolkit's clock starts.
    return hello(name, channels), session, stamper.finish if stamper else lambda: None


@contextmanager
def _connect(pipe: IO[bytes]) -> Iterator[tuple[IO[bytes], IO[bytes]]]:
    if not (port := os.environ.get("TRAX_SOCKET")):
        yield sys.stdin.buffer, pipe
        return
    with socket.create_connection(("127.0.0.1", int(port))) as connection:
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        yield connection.makefile("rb"), connection.makefile("wb")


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
    pipe.write(log.read().decode("ascii", "backslashreplace").replace(PREFIX, "").encode())
    pipe.flush()

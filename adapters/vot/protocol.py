"""TraX's text messages. vot-trax's own server rejects paths that are not ASCII."""

import os
import re
from typing import NamedTuple

from sotkit import Box, Mask, Region
from sotkit.regions import region_text

PREFIX = "@@TRAX:"
_WORD = re.compile(r'"((?:[^"\\]++|\\.)*+)"|(\S+)', re.DOTALL)
_ESCAPE = re.compile(r"\\(.)", re.DOTALL)
_PROPERTY = re.compile(r"([A-Za-z0-9_.]{1,64})=(.*)", re.DOTALL)


class Message(NamedTuple):
    kind: str
    arguments: tuple[str, ...] = ()
    properties: dict[str, str] = {}  # noqa: RUF012


def decode(line: bytes) -> Message | None:
    """None for a line that is not part of the protocol."""
    head, _, rest = os.fsdecode(line).strip("\r\n").partition(" ")
    if not head.startswith(PREFIX):
        return None
    arguments, properties = [], {}
    for quoted, bare in _WORD.findall(rest):
        word = _ESCAPE.sub(lambda escape: escape[1].replace("n", "\n"), quoted or bare)
        if pair := _PROPERTY.fullmatch(word):
            properties[pair[1]] = pair[2]
        else:
            arguments.append(word)
    return Message(head.removeprefix(PREFIX), tuple(arguments), properties)


def encode(message: Message) -> bytes:
    words = [*message.arguments, *(f"{key}={value}" for key, value in message.properties.items())]
    # The toolkit's parser gives up on a message with a byte that is not ASCII.
    plain = (each.encode("ascii", "backslashreplace").decode() for each in words)
    escaped = (each.replace("\\", r"\\").replace('"', r"\"").replace("\n", r"\n") for each in plain)
    quoted = "".join(f'"{each}" ' for each in escaped)
    return f"\n{PREFIX}{message.kind} {quoted}\n".encode()


def trax_region(region: Region) -> str:
    if isinstance(region, Mask):
        return f"mask:{region_text(region)[1:]}"
    values = region if isinstance(region, Box) else (n for point in region.points for n in point)
    return ",".join(f"{value:.4f}" for value in values)

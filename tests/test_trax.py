"""TraX: its codec, several objects, sockets and options."""

import contextlib
import os
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import cli, follow, vot, write_frames, write_otb
from trax.client import Client
from trax.image import FileImage
from trax.region import Mask, Polygon, Rectangle
from vot.region.io import read_trajectory

import sotkit
from sotkit import SotkitError
from sotkit.adapters.targets import Targets
from sotkit.adapters.vot.demo import draw_pair
from sotkit.adapters.vot.protocol import Message, decode, encode
from sotkit.adapters.vot.session import Session
from sotkit.images import read_image
from sotkit.regions import parse_region

FRAMES, FIRST, SECOND = zip(*list(draw_pair())[:8], strict=True)
SERVER = [sys.executable, "-m", "sotkit.adapters.vot"]
words = st.text(st.characters(codec="ascii"))


@settings(max_examples=300)
@given(
    st.lists(words.filter(lambda word: word and "=" not in word), max_size=3),
    st.dictionaries(st.from_regex(r"[a-z_.]{1,9}", fullmatch=True), words, max_size=3),
)
def test_any_message_survives_the_codec(arguments, properties):
    message = Message("state", tuple(arguments), properties)
    assert encode(message).count(b"\n") == 2 and decode(encode(message)) == message


@settings(max_examples=500)
@given(st.sampled_from([b"initialize", b"frame", b"x"]), st.binary() | words.map(str.encode))
def test_a_garbled_request_gets_an_answer_or_a_sotkit_error(kind, rest):
    session = Session(lambda _: Targets("kcf"), ("color",), False)
    session.answer(Message("initialize", ("1,1,9,9",)))
    with contextlib.suppress(SotkitError):
        assert session.answer(decode(b"@@TRAX:" + kind + b" " + rest)) == []


@settings(max_examples=500)
@given(
    st.sampled_from(["", "m", "mask:"]), st.lists(st.integers(-9, 99) | st.floats(), max_size=12)
)
def test_any_text_is_a_region_or_a_sotkit_error(prefix, numbers):
    with contextlib.suppress(SotkitError):
        region = parse_region(prefix + ",".join(map(str, numbers)))
        assert region is None or np.isfinite(sotkit.regions.to_box(region)[:2]).all()


def image(file):
    return {"color": FileImage.create(str(file.absolute()))}


@contextlib.contextmanager
def connected(name):
    with subprocess.Popen([*SERVER, name], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        yield (client := Client((server.stdin.fileno(), server.stdout.fileno()), log=lambda _: 0))
        client.quit()


def test_an_object_that_starts_late_is_followed_as_if_alone():
    files = write_frames(Path("frames"), FRAMES)
    with connected("moth") as client:
        client.initialize(image(files[0]), [(Rectangle.create(*FIRST[0].box), {})], {})
        for number, file in enumerate(files[1:], 1):
            new = [(Rectangle.create(*SECOND[3].box), {})] * (number == 3)
            states, _ = client.frame(image(file), {}, new)
    frames = [*map(read_image, files)]
    for (region, _), start, truth in zip(states, (0, 3), (FIRST, SECOND), strict=True):
        alone = follow(sotkit.create("moth"), frames[start:], truth[start].box)[-1]
        assert region.bounds() == pytest.approx(alone.box, abs=0.01)


def test_a_mask_tracker_answers_in_the_kind_that_it_was_given(sam):
    files, first = write_frames(Path("frames"), FRAMES[:2]), FIRST[0]
    mask = Mask.create(first.patch.astype(np.uint8), x=first.x, y=first.y)
    diamond = Polygon.create([(78, 44), (112, 82), (78, 120), (44, 82)])
    with connected("sam2-window") as client:
        objects = [(each, {}) for each in (mask, diamond, Rectangle.create(*first.box))]
        client.initialize(image(files[0]), objects, {})
        regions = [region for region, _ in client.frame(image(files[1]), {}, [])[0]]
    assert [type(each) for each in regions] == [Mask, Polygon, Rectangle]
    assert sotkit.Mask(regions[0].array(), *regions[0].offset()).overlap(FIRST[1]) > 0.85


def test_the_server_connects_to_trax_socket():
    (file,) = write_frames(Path("frames"), FRAMES[:1])
    with socket.create_server(("127.0.0.1", 0)) as listener:
        environment = os.environ | {"TRAX_SOCKET": str(listener.getsockname()[1])}
        with subprocess.Popen([*SERVER, "kcf"], env=environment) as server:
            client = Client(listener.fileno(), log=lambda _: 0)
            client.initialize(image(file), [(Rectangle.create(*FIRST[0].box), {})], {})
            assert client.frame(image(file), {}, [])[0][0][0].bounds() == FIRST[0].box
            client.quit()
    assert server.returncode == 0


def test_arg_keys_are_options_and_changing_one_voids_results():
    write_otb(Path("data"), "Zoom", "zoom", 40)
    cli("workspace", "new", "--sequences", "data")
    section = "[mine]\nprotocol = traxpython\ncommand = sotkit.adapters.vot\npaths = .\n"
    boxes = []
    for value in ("true", "false"):
        Path("new/own.ini").write_text(f"{section}env_sotkit_tracker = kcf\narg_scale = {value}\n")
        vot("evaluate", "--workspace", "new", "--experiments", "unsupervised", "mine")
        boxes.append(read_trajectory("new/results/mine/unsupervised/Zoom/Zoom_001.bin")[-1])
    assert boxes[0].width > 48 and boxes[1].width == 40

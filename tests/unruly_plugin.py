"""Trackers that misbehave as real plugins do, one that reads depth, and a layout."""

import json
import os
import sys
import time
from typing import Literal

import sotkit
from sotkit.datasets import Labels, Layout, sequence_of
from sotkit.images import image_files

JSON = "labels.json"


class Unruly(sotkit.Tracker):
    class Options(sotkit.Options):
        habit: Literal["prints", "raises", "dies", "dawdles", "stalls", "rambles"] = "prints"

    def __init__(self, options=None):
        super().__init__(options)
        if self.options.habit == "dawdles":
            time.sleep(3)

    def init(self, frame, box):
        if self.options.habit == "stalls":
            time.sleep(2.5)
        self.box = box

    def update(self, frame):
        if self.options.habit == "raises":
            raise RuntimeError('the "gizmo" broke')
        if self.options.habit == "dies":
            os._exit(3)
        if self.options.habit == "rambles":
            return sotkit.Result((float("nan"), 0, 1, 1))
        print("50%|█████", end="", flush=True)
        print("no newline", end="", file=sys.stderr, flush=True)
        return sotkit.Result(self.box)


class Fathoms(sotkit.Tracker):
    channels = ("color", "depth")

    def init(self, frame, box):
        self.box = box

    def update(self, frame):
        assert frame["color"].shape == (*frame["depth"].shape, 3)
        return sotkit.Result(self.box, frame["depth"].mean() / 10_000)


def read_json(root):
    labels = Labels.of(root, (sotkit.Box(*b) for b in json.loads((root / JSON).read_text())))
    return sequence_of(root.name, image_files(root / "stills"), labels)


@sotkit.hookimpl
def register_datasets(register):
    layout = Layout(
        title=lambda names: "Labels in JSON",
        protocol="one-pass",
        sequences=lambda root: [(root.name, lambda: read_json(root))],
        recognises=lambda root: (root / JSON).exists(),
    )
    register("json", layout)


@sotkit.hookimpl
def register_trackers(register):
    register("fathoms", Fathoms)
    for habit in ("prints", "raises", "dies", "dawdles", "stalls", "rambles"):
        register(habit, Unruly, habit=habit)

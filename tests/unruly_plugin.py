"""Trackers that misbehave as real plugins do."""

import os
import sys
import time
from typing import Literal

import sotkit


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


@sotkit.hookimpl
def register_trackers(register):
    for habit in ("prints", "raises", "dies", "dawdles", "stalls", "rambles"):
        register(habit, Unruly, habit=habit)

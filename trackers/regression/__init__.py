"""GOTURN and its optical-flow variants, after "Optical Flow in Deep Visual Tracking"."""

from typing import Any

from sotkit import hookimpl

from .architecture import NETWORKS, streams_of

_INPUTS = {"previous": "the previous crop", "current": "the current crop", "flow": "optical flow"}


@hookimpl
def register_trackers(register: Any) -> None:
    for name in NETWORKS:
        inputs = " + ".join(_INPUTS[stream] for stream in streams_of(name))
        head = ", light head" if name.endswith("-light") else ""
        summary = f"Box regression from {inputs}{head}"
        register(name, f"{__name__}.tracker:RegressionTracker", summary=summary, network=name)

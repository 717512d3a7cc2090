"""The built-in trackers. They arrive through an entry point, as a stranger's do."""

import importlib.metadata
from typing import Any

from sotkit import hookimpl

from .regression.architecture import NETWORKS, streams_of

RESEARCH_USE = "research use"
_INPUTS = {"previous": "the previous crop", "current": "the current crop", "flow": "optical flow"}


@hookimpl
def register_trackers(register: Any) -> None:
    def add(name: str, place: str, summary: str, **settings: Any) -> None:
        register(name, f"{__name__}.{place}", summary=summary, **settings)

    add("kcf", "kcf:KCF", "Henriques' KCF on HOG, with his settings")
    add("mfokcf", "mfokcf:MFOKCF", "KCF with scale, a long-term memory and moth-flame search")
    add(
        "mfokcf-paper",
        "mfokcf_paper:PaperMFOKCF",
        "MFOKCF with the paper's own rule and values",
        search_below=0.38,
        lost_below=0.38,
        scale=False,
        histogram=0,
        flames=2,
        rounds=20,
        candidates=1,
    )
    add(
        "mfokcf-vgg",
        "mfokcf_vgg:VggMFOKCF",
        "MFOKCF on VGG-16 features; downloads them at first use",
        weights_licence="BSD-3-Clause",
    )
    add(
        "moth",
        "moth.tracker:Moth",
        "The best accuracy per millisecond",
        weights_licence=RESEARCH_USE,
    )
    add(
        "sam2-window",
        "sam2.window:Sam2Window",
        "The most accurate: SAM 2.1 on a window that follows the target",
        gives_masks=True,
        weights_licence="Apache-2.0",
    )
    add(
        "moth-mask",
        "sam2.moth_mask:MothMask",
        "Fast masks: moth locates, and SAM 2.1 draws",
        gives_masks=True,
        weights_licence=RESEARCH_USE,
    )
    for name in NETWORKS:
        inputs = " + ".join(_INPUTS[stream] for stream in streams_of(name))
        head = ", light head" if name.endswith("-light") else ""
        add(
            name,
            "regression.tracker:RegressionTracker",
            f"Box regression from {inputs}{head}",
            weights_licence=RESEARCH_USE,
            network=name,
        )
    add("opencv-mil", "opencv:MIL", "OpenCV's MIL, as a baseline")
    add("opencv-nano", "opencv:Nano", "OpenCV's NanoTrack, given its model files")
    add("opencv-vit", "opencv:Vit", "OpenCV's VitTrack, given its model file")
    # Importing OpenCV to ask would slow every command down.
    contrib = ("opencv-contrib-python", "opencv-contrib-python-headless")
    if any(any(importlib.metadata.distributions(name=each)) for each in contrib):
        add("opencv-csrt", "opencv:CSRT", "OpenCV's CSRT, as a baseline")
        add("opencv-kcf", "opencv:KCF", "OpenCV's KCF, as a baseline")


@hookimpl
def register_commands(cli: Any) -> None:
    from .train.command import train

    cli.add_command(train)

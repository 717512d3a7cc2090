"""Correlation-filter trackers: KCF, MFOKCF and moth."""

from typing import Any

from sotkit import hookimpl


@hookimpl
def register_trackers(register: Any) -> None:
    register("kcf", f"{__name__}.kcf:KCF", summary="Henriques' KCF on HOG, with his settings")
    register(
        "mfokcf",
        f"{__name__}.mfokcf:MFOKCF",
        summary="KCF with scale, a long-term memory and moth-flame search",
    )
    register(
        "mfokcf-paper",
        f"{__name__}.mfokcf:PaperMFOKCF",
        summary="MFOKCF with the paper's own rule and values",
        search_below=0.38,
        lost_below=0.38,
        scale=False,
        histogram=0,
        flames=2,
        rounds=20,
        candidates=1,
    )
    register(
        "mfokcf-vgg",
        f"{__name__}.mfokcf_vgg:VggMFOKCF",
        summary="MFOKCF on VGG-16 features; downloads them at first use",
    )
    register(
        "moth", f"{__name__}.moth:Moth", summary="The best accuracy per millisecond", histogram=0
    )

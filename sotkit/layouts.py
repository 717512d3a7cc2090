"""The built-in data-set layouts. They arrive through an entry point, as a stranger's do."""

from typing import Any

from .hooks import hookimpl

# A folder has the first layout that recognises it.
_LAYOUTS = {
    "vid": "imagenet_vid:VID",
    "davis": "davis:DAVIS",
    "trackingnet": "trackingnet:TRACKINGNET",
    "uav123": "uav123:UAV123",
    "uav20l": "uav123:UAV20L",
    "uav123-10fps": "uav123:UAV123_10FPS",
    "lasot": "lasot:LASOT",
    "otb": "otb:OTB",
    "dtb70": "otb:DTB70",
    "got10k": "got10k:VALIDATION",
    "got10k-test": "got10k:TEST",
    "vot": "vot:VOT",
    "nfs": "nfs:NFS",
    "nfs30": "nfs:NFS_30",
    "tcolor128": "tcolor128:TCOLOR128",
}


@hookimpl
def register_datasets(register: Any) -> None:
    for name, place in _LAYOUTS.items():
        register(name, f"{__package__}.datasets.{place}")

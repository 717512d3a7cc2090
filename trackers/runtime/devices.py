"""Choosing where torch runs."""

import torch

from sotkit import SotkitError


def torch_device(name: str) -> torch.device:
    try:
        device = torch.device(name)
    except RuntimeError:
        raise SotkitError(f"Unknown device {name!r}. Use cpu, cuda or cuda:N.") from None
    if device.type not in ("cpu", "cuda"):
        raise SotkitError(f"The device {name!r} is not supported. Use cpu, cuda or cuda:N.")
    if device.type == "cuda" and (device.index or 0) >= torch.cuda.device_count():
        raise SotkitError(
            f"There is no device {name!r}: torch {torch.__version__} sees "
            f"{torch.cuda.device_count()} CUDA GPUs."
        )
    return device

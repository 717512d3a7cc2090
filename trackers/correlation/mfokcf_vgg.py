"""MFOKCF on VGG-16 features, the variant behind the paper's OTB figures."""

from pathlib import Path

from sotkit import Field

from .features import Features
from .mfokcf import MFOKCF
from .vgg import Vgg, load_network


class VggMFOKCF(MFOKCF):
    class Options(MFOKCF.Options):
        weights: Path | None = Field(
            None, description="VGG-16 as safetensors. Default: timm/vgg16.tv_in1k, downloaded once."
        )
        device: str = Field("cpu", description="cpu runs int8 in ONNX Runtime; cuda runs torch.")
        threads: int = Field(1, ge=1, le=64, description="CPU threads for the network.")

    options: Options
    _votes = (0.3, 0.7, 0.3)  # A filter on VGG knows a turned target better than HOG does.

    def _new_features(self) -> Features:
        return Vgg(load_network(self.options.weights, self.options.device, self.options.threads))

"""MFOKCF on VGG-16 features, the variant behind the paper's OTB figures."""

from pathlib import Path

import sotkit
from sotkit import Box, Field, Frame, Result

from .components.options import LongTermOptions
from .components.reliability import Cues
from .components.vgg import WEIGHTS, Vgg, load_network
from .mfokcf import MFOKCF

# A filter on VGG knows a turned target better than the HOG template does.
_CUE_WEIGHTS = Cues(template=0.3, filter=0.7, colour=0.3)


class VggMFOKCF(sotkit.Tracker):
    borrows_frames = samples_frames = True
    most_in_parallel = 8

    class Options(LongTermOptions):
        weights: Path | None = Field(
            None, description="VGG-16 as safetensors. Default: timm/vgg16.tv_in1k, downloaded once."
        )
        device: str = Field("cpu", description="cpu runs int8 in ONNX Runtime; cuda runs torch.")
        threads: int = Field(1, ge=1, le=64, description="CPU threads for the network.")

    options: Options

    def __init__(self, options: Options | None = None) -> None:
        super().__init__(options)
        chosen = self.options
        network = WEIGHTS.at(chosen.weights).load(load_network, chosen.device, chosen.threads)
        self._mfokcf = MFOKCF(chosen, Vgg(network), _CUE_WEIGHTS)

    def init(self, frame: Frame, box: Box) -> None:
        self._mfokcf.init(frame, box)

    def update(self, frame: Frame) -> Result:
        return self._mfokcf.update(frame)

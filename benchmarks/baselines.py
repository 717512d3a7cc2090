"""The papers' methods as one would first write them, to time against. Their weights are random,
which does not change how long a pass takes."""

import cv2
import torch

from sotkit.trackers.components.vgg_network import Vgg16
from sotkit.trackers.regression.architecture import Architecture
from sotkit.trackers.regression.crops import crop
from sotkit.trackers.regression.network import Networks

PAPER = Architecture()


def plain_network(name):
    """The paper's dense network in eager fp32 torch, with Farnebäck on the 227 px crops."""
    network = Networks([name], PAPER).eval()

    @torch.inference_mode()
    def update(previous, current, box):
        inputs = {"previous": crop(previous, box, PAPER), "current": crop(current, box, PAPER)}
        if "flow" in network.streams:
            greys = [cv2.cvtColor(each, cv2.COLOR_BGR2GRAY) for each in inputs.values()]
            inputs["flow"] = cv2.calcOpticalFlowFarneback(*greys, None, 0.5, 3, 15, 3, 5, 1.2, 0)
        return network({stream: torch.from_numpy(each)[None] for stream, each in inputs.items()})

    return update


def plain_vgg():
    """Two eager fp32 passes of VGG-16's convolutions at 224 px: one to detect, one to learn."""
    network = Vgg16().eval()

    @torch.inference_mode()
    def update(previous, current, box):
        for frame in (previous, current):
            network(torch.from_numpy(cv2.resize(frame, (224, 224)))[None])

    return update

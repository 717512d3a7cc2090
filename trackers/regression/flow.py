"""Optical flow between two crops."""

import cv2
import numpy as np

from sotkit import Frame

from .architecture import Architecture

# As a share of the crop. Longer vectors are errors, and would coarsen the int8 steps.
_LONGEST = 0.4


def optical_flow(previous: Frame, current: Frame, architecture: Architecture) -> np.ndarray:
    """Horizontal and vertical motion in crop pixels, on the flow's own smaller grid."""
    first, second = (_reduced(crop, architecture.flow_side) for crop in (previous, current))
    if architecture.flow == "dis":
        estimator = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
        estimator.setFinestScale(0)  # The preset expects whole frames, and stops at a quarter.
        flow = estimator.calc(first, second, None)  # type: ignore[call-overload]
    else:
        flow = cv2.calcOpticalFlowFarneback(
            first,
            second,
            None,
            pyr_scale=0.5,
            levels=3,
            winsize=architecture.flow_window,
            iterations=3,
            poly_n=5,
            poly_sigma=1.2,
            flags=0,
        )
    flow *= architecture.side / architecture.flow_side
    return flow.clip(-_LONGEST * architecture.side, _LONGEST * architecture.side)


def enlarged(flow: np.ndarray, architecture: Architecture) -> np.ndarray:
    """The flow at the crops' size, as its trunk takes it."""
    return cv2.resize(flow, (architecture.side, architecture.side))


def _reduced(crop: Frame, side: int) -> np.ndarray:
    grey = cv2.resize(cv2.cvtColor(crop, cv2.COLOR_BGR2GRAY), (side, side))
    # Farnebäck's solver has a fixed regulariser, which reads low contrast as no motion.
    return cv2.normalize(grey, grey, 0, 255, cv2.NORM_MINMAX)

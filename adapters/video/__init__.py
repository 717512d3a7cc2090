"""Tracking in video files, folders of frames, cameras and streams."""

from .keyframes import Keyframe, read_keyframes
from .step import Step
from .tracking import Tracking, track

__all__ = ["Keyframe", "Step", "Tracking", "read_keyframes", "track"]

"""Tracking in video files, folders of frames and cameras."""

from .tracking import Step, track

__all__ = ["Step", "track"]

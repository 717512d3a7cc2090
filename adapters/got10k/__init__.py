"""Any sotkit tracker under got10k's stock experiment runners."""

from .toolkit import ExperimentVOT
from .tracker import Got10kTracker

__all__ = ["ExperimentVOT", "Got10kTracker"]

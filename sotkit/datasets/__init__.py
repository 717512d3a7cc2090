"""Labelled sequences in the layouts of their public downloads. Users' files are only ever read."""

from .labels import Labels, Missing
from .layout import Dataset, Entry, Layout, find_dataset, training_entries
from .sequence import IGNORED, Sequence, sequence_of

__all__ = [
    "IGNORED",
    "Dataset",
    "Entry",
    "Labels",
    "Layout",
    "Missing",
    "Sequence",
    "find_dataset",
    "sequence_of",
    "training_entries",
]

"""`sotkit eval`: ranking trackers, and others' results, by a benchmark's own protocol."""

from .run import evaluate

__all__ = ["evaluate"]

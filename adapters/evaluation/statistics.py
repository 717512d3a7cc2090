"""How far a ranking can be trusted, by a paired bootstrap over the sequences."""

from collections.abc import Callable

import numpy as np

from .scores import Standing

_RESAMPLES = 1000
_LEVELS = (2.5, 97.5)


def add_intervals(
    standings: dict[str, Standing], combine: Callable[[np.ndarray], np.ndarray]
) -> None:
    """Give each its 95% interval, and the others whose difference from it may be zero."""
    count = len(next(iter(standings.values())).scores.sequences)
    if count < 2:
        return
    draws = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), _RESAMPLES)
    samples = {
        name: np.mean([combine(np.tensordot(draws, run.parts, 1)) for run in each.runs], axis=0)  # type: ignore[arg-type]
        for name, each in standings.items()
        if each.runs[0].parts is not None
    }
    for name, own in samples.items():
        standings[name].interval = tuple(np.percentile(own, _LEVELS).tolist())
        for other, theirs in samples.items():
            low, high = np.percentile(own - theirs, _LEVELS)
            if other != name and low <= 0 <= high:
                standings[name].ties.append(other)

"""Mirjalili's moth-flame optimisation, for all moths at once."""

from collections.abc import Callable

import numpy as np


def maximise(
    score: Callable[[np.ndarray], np.ndarray],
    lower: np.ndarray,
    upper: np.ndarray,
    rng: np.random.Generator,
    moths: int,
    flames: int,
    rounds: int,
) -> tuple[np.ndarray, np.ndarray]:
    """The best positions found, best first, and their scores. `score` rates one per row."""
    swarm = rng.uniform(lower, upper, (moths, len(lower)))
    best, best_scores = np.empty((0, len(lower))), np.empty(0)
    for round_ in range(1, rounds + 1):
        swarm = swarm.clip(lower, upper)
        seen, scores = np.concatenate([best, swarm]), np.concatenate([best_scores, score(swarm)])
        order = np.argsort(-scores)[:moths]
        best, best_scores = seen[order], scores[order]

        # Flames go out one by one, and the moths of a dead flame circle the last that burns.
        burning = int(flames - round_ * (flames - 1) / rounds + 0.5)
        centres = best[np.minimum(np.arange(moths), burning - 1)]
        t = rng.uniform(-1 - round_ / rounds, 1, swarm.shape).astype(np.float32)
        swarm = centres + np.abs(best - swarm) * np.exp(t) * np.cos(2 * np.pi * t)
    return best, best_scores

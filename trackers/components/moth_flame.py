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
    """The best positions found, best first, and their scores. Positions are columns."""
    lower, upper = (each.astype(np.float32)[:, None] for each in (lower, upper))
    luck = rng.random((rounds + 1, len(lower), moths), np.float32)
    swarm = lower + (upper - lower) * luck[0]
    # Later rounds reach further into the spiral, and so nearer to the flame.
    t = 1 - (2 + np.arange(rounds + 1, dtype=np.float32) / rounds)[:, None, None] * luck
    spirals = np.exp(t) * np.cos(2 * np.pi * t)
    best, best_scores = swarm[:, :0], np.empty(0, np.float32)
    for round_ in range(1, rounds + 1):
        scores = np.concatenate([best_scores, score(swarm)])
        order = scores.argsort()[: -moths - 1 : -1]
        best, best_scores = np.concatenate([best, swarm], axis=1).take(order, 1), scores[order]

        # Flames go out one by one, and the moths of a dead flame circle the last that burns.
        burning = int(flames - round_ * (flames - 1) / rounds + 0.5)
        centres = best.copy()
        centres[:, burning:] = best[:, burning - 1, None]
        swarm = centres + np.abs(best - swarm) * spirals[round_]
        swarm = np.minimum(np.maximum(swarm, lower), upper)
    return best, best_scores

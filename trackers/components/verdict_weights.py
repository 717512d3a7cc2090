"""Written by benchmarks/fit_verdicts.py."""

from .verdict import VerdictWeights

APPEARANCE = VerdictWeights(
    -8.8,
    (0.5, 2.1, 7.8, 6.1, 3.4),
    (-1.5, 0.0, -0.6, -1.9, -2.2),
)
FILTER = VerdictWeights(
    -4.0,
    (3.3, 5.2, 3.2, 4.9, 3.1),
    (-2.6, 0.0, -0.8, 0.0, -2.3),
)
MOTH = VerdictWeights(
    -1.4,
    (1.9, 2.2, 1.2, 2.9, 4.1, 4.0, 2.7),
    (-2.4, 0.0, -0.6, 0.0, -1.5, -2.7, -3.0),
)

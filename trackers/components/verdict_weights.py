"""Written by benchmarks/fit_verdicts.py."""

from .verdict import VerdictWeights

APPEARANCE = VerdictWeights(
    -8.7,
    (0.0, 2.9, 7.1, 5.7, 3.2),
    (-1.2, 0.0, 0.0, -1.4, -2.1),
)
FILTER = VerdictWeights(
    -2.3,
    (2.5, 6.0, 2.7, 4.4, 3.3),
    (-3.0, 0.0, 0.0, 0.0, -3.0),
)
MOTH = VerdictWeights(
    -1.9,
    (1.7, 1.5, 1.0, 3.3, 3.9, 4.5, 2.8),
    (-2.0, 0.0, -0.8, -0.0, -1.1, -2.4, -2.8),
)

"""What int8 costs: accuracy.py's measure, with a run's float checkpoint in place of its export."""

from pathlib import Path

import accuracy
import common
import torch

from sotkit.trackers.regression import runtime
from sotkit.trackers.regression.training.objective import TrackingObjective
from sotkit.trackers.regression.training.recipe import Recipe

if __name__ == "__main__":
    parser = common.parser(__doc__, ["flow2s"])
    parser.add_argument("--checkpoint", type=Path, default="runs/shipped/checkpoint.pt")
    parser.add_argument("--starts", type=int, choices=range(1, 6), default=5)
    given = parser.parse_args()
    state = torch.load(given.checkpoint, weights_only=True)
    objective = TrackingObjective(Recipe(**state["recipe"]))
    objective.load_state_dict(state["model"])
    runtime.onnx_parts = lambda *_: runtime.parts_of(objective.networks.folded(), "cpu")
    rows = [accuracy.row(given.data, text, given.starts) for text in given.trackers]
    common.print_table(["Tracker, in float", "Success AUC", "Precision", "AUC over starts"], rows)

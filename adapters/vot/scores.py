"""`python -m sotkit.adapters.vot.scores FILE` prints the JSON of `vot analysis` as a table."""

import json
import sys
from pathlib import Path

from sotkit.cli import aligned

_MEASURES = {
    "AverageAccuracyRobustness": ("Accuracy", "Robustness"),
    "EAOScore": ("EAO",),
    "AverageAccuracy": ("Average overlap",),
    "PrecisionRecall": ("Precision", "Recall", "F-score"),
}


def score_table(analysis: dict) -> str:
    rows = [["Experiment", "Measure", *analysis["trackers"]]]
    for name, experiment in analysis["results"].items():
        pairs = zip(experiment["parameters"]["analyses"], experiment["results"], strict=True)
        for settings, results in pairs:
            for n, title in enumerate(_MEASURES.get(settings["type"].rpartition(".")[2], ())):
                # With resets, the toolkit's robustness is a count that should be low.
                counted = title == "Robustness" and ".supervised." in settings["type"]
                figures = (f"{each[n]:.3f}" for each in results)
                rows.append([name, "Failures" if counted else title, *figures])
    return aligned(rows, text_columns=(0, 1))


if __name__ == "__main__":
    print(score_table(json.loads(Path(sys.argv[1]).read_text())))

"""Check an installation after its main job. vot exits with 0 whatever happened."""

import json
import sys
from importlib.metadata import distributions
from pathlib import Path

names = [each.name for each in distributions()]
assert [name for name in names if name.startswith("opencv")] == ["opencv-python"], names
assert "torch" not in names, "tracking must not need torch"

results = json.loads(Path(sys.argv[1]).read_text())["results"]
for experiment in ("supervised", "multistart", "realtime"):
    eaos = [row[0] for row in results[experiment]["results"][1]]
    assert len(eaos) == 3 and all(0.1 < eao <= 1 for eao in eaos), (experiment, eaos)
print("The installed package ran the main job.")

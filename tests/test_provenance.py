"""No changed tracker or sequence shows its old scores."""

import json
import os
import shutil
from pathlib import Path

import pytest
from support import ROOT, box_rows, cli, clip, python, vot, write_otb

from sotkit.files import write_text
from sotkit.provenance import fingerprint
from sotkit.registry import find

PLUGIN = """
import importlib, pathlib, sotkit, helper
class Mine(sotkit.Tracker):
    def init(self, frame, box): self.box = box
    def update(self, frame):
        stored = float((pathlib.Path(__file__).parent / "nets" / "shift.txt").read_text())
        late = importlib.import_module("la" + "te").SHIFT
        return sotkit.Result(self.box.moved(helper.SHIFT + stored + late, 0))
@sotkit.hookimpl
def register_trackers(register): register("mine", Mine)
"""


def fingerprint_elsewhere(name):
    code = "from sotkit.provenance import *; from sotkit.registry import find\n"
    code += f"print(fingerprint(find({name!r})))"
    return python("-c", code, env=os.environ | {"PYTHONPATH": "site"}).stdout


def test_a_fingerprint_follows_options_and_the_content_of_files_and_folders(tmp_path):
    write_text(tmp_path / "sub/registry.toml", '[trackers.a]\nplugin = "moth-mask"\nweights = "w"')
    entry, seen = find("a", "sub/registry.toml"), set()
    assert entry.options().weights == tmp_path / "sub/w"
    for content in ("one", "two", "one"):
        write_text(tmp_path / "sub/w/deep/file", content)
        seen.add(fingerprint(entry))
    assert len(seen) == 2
    kcf = find("kcf")
    assert fingerprint(kcf, {"scale": False}) == fingerprint(kcf) != fingerprint(kcf, {"scale": 1})


def test_shipped_weights_count_and_training_code_does_not():
    for folder in ("sotkit", "sotkit/trackers", "sotkit/adapters"):
        uncached = shutil.ignore_patterns("__pycache__", "*.sotkit")
        shutil.copytree(ROOT / Path(folder).name, Path("site", folder), ignore=uncached)
    seen = [fingerprint_elsewhere("moth")]
    for name in ("moth/training/task.py", "moth/shipped.onnx", "components/hog.py"):
        with Path("site/sotkit/trackers", name).open("a") as file:
            file.write("# changed\n")
        seen.append(fingerprint_elsewhere("moth"))
    assert seen[0] == seen[1] and len(set(seen)) == 3


def test_eval_reruns_after_any_change_to_a_plugin_and_says_what_it_reuses():
    write_otb(Path("data"), "a")
    write_text(Path("site/mine-1.dist-info/METADATA"), "Name: mine\nVersion: 1\n")
    write_text(Path("site/mine-1.dist-info/entry_points.txt"), "[sotkit]\nmine = mine\n")
    write_text(Path("site/mine.py"), PLUGIN)
    parts = {"helper.py": "SHIFT = ", "late.py": "SHIFT = ", "nets/shift.txt": ""}
    for name, start in parts.items():
        write_text(Path("site", name), f"{start}0")

    def score(*options):
        environment = os.environ | {"PYTHONPATH": "site"}
        said = cli("eval", "data", "mine", *options, env=environment).stdout
        scores = json.loads(Path("evaluation/data/scores.json").read_text())
        return scores["trackers"]["mine"]["overall"]["success_score"], "Reused" in said

    seen = [score()]
    assert score() == (seen[0][0], True) and score("--force") == seen[0]
    for name, start in parts.items():
        write_text(Path("site", name), f"{start}-10")
        seen.append(score())
    assert len(set(seen)) == 4 and not any(reused for _, reused in seen)


@pytest.mark.parametrize("change", ["registry", "labels"])
def test_stock_vot_gives_new_scores_without_a_refresh(change):
    labels = write_otb(Path("data"), "Zoom", "zoom", 40) / "groundtruth_rect.txt"
    registry = Path("registry.toml")
    registry.write_text('[trackers.mine]\nplugin = "kcf"\n')
    cli("workspace", "new", "--sequences", "data")

    def overlap():
        vot("evaluate", "--workspace", "new", "mine")
        vot("analysis", "--workspace", "new", "mine", "--format", "json", "--name", "a")
        results = json.loads(Path("new/analysis/a.json").read_text())["results"]
        return results["unsupervised"]["results"][0][0][0]

    before = overlap()
    if change == "registry":
        registry.write_text(registry.read_text() + "scale = true\n")
        assert overlap() > before + 0.05
    else:
        boxes = clip("zoom", 40)[1]
        labels.write_text(box_rows([boxes[0], *(box.scaled(2) for box in boxes[1:])]))
        assert overlap() < before / 2
    assert list(Path("new/old-results").rglob("Zoom_001.bin"))


def test_data_sets_of_one_name_keep_their_own_reports():
    for parent in "pq":
        write_otb(Path(parent, "val"), f"in-{parent}")
        cli("eval", f"{parent}/val", "kcf")
    reports = [file.read_text() for file in sorted(Path("evaluation").glob("*/scores.json"))]
    assert ["in-q" in each for each in reports] == [True, False]


def test_an_unrelated_registry_breaks_nothing():
    Path("registry.toml").write_text('[[registry]]\nlocation = "somewhere"\n')
    assert "flow2s" in cli("list").stdout

"""Take VOT stacks through stock `vot evaluate` and `vot analysis`, on generated sequences of each
stack's kind, and print a row for each. Without names, all the toolkit's stacks.

VOT_PYTHON names the interpreter of a toolkit in another environment.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import cv2
import numpy as np

from sotkit.adapters.vot.demo import draw_pair
from sotkit.adapters.vot.stacks import official_stacks, read_yaml
from sotkit.regions import region_text

OFFLINE_VOT = Path(__file__).with_name("offline_vot.py")
LENGTH = 30


def kind_of(stack):
    """Its channels, and whether it has masks, an absent target and several objects."""
    name = stack.rpartition("/")[2]
    channels = {"tir": ["ir"], "depth": ["depth"], "rgbd": ["color", "depth"]}
    channels |= {"rgbtir": ["color", "ir"]}
    file = official_stacks().get(stack)
    experiments = read_yaml(file)["experiments"].values() if file else [{"multiobject": True}]
    several = any(each.get("multiobject") for each in experiments)
    masks = several or name in ("shortterm", "segmentation") and stack[3:7] not in ("2018", "2019")  # noqa: RUF021
    absent = several or any("average_tpr" in str(each) for each in experiments)
    return channels.get(name, ["color"]), masks, absent, several


def write_sequence(folder, channels, masks, absent, several):
    frames, first, second = zip(*list(draw_pair())[:LENGTH], strict=True)
    for channel in channels:
        (folder / channel).mkdir(parents=True)
        for number, frame in enumerate(frames, 1):
            # A sensor's readings fill a narrow band of 16 bits.
            deep = cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY).astype(np.uint16) + 7000
            cv2.imwrite(
                f"{folder}/{channel}/{number:08d}.png", frame if channel == "color" else deep
            )
    lines = [f"channels.{each}={each}/%08d.png\n" for each in channels]
    (folder / "sequence").write_text("".join([*lines, "fps=20\n"]))
    (folder / "evaluation.tag").write_text("1\n" * LENGTH)
    objects = {"_1": first, "_2": second} if several else {"": second if absent else first}
    if several:
        objects["__ignore"] = [None] * LENGTH
    for suffix, regions in objects.items():
        rows = [region_text(each if masks else each.box) if each else "0" for each in regions]
        (folder / f"groundtruth{suffix}.txt").write_text("\n".join(rows) + "\n")


def run_stack(stack, folder, tracker="moth"):
    """The results of each analysis, by experiment and the analysis's class."""

    vot_python = os.environ.get("VOT_PYTHON", sys.executable)

    def run(*command):
        done = subprocess.run([*map(str, command)], capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout + done.stderr

    write_sequence(folder / "data/pair", *kind_of(stack))
    workspace = folder / "workspace"
    options = ["--stack", stack, "--sequences", folder / "data"]
    run(sys.executable, "-m", "sotkit", "workspace", workspace, *options)
    said = run(vot_python, OFFLINE_VOT, "evaluate", "--workspace", workspace, tracker)
    assert "Evaluation concluded" in said, said
    report = ["--format", "json", "--name", "scores"]
    said = run(vot_python, OFFLINE_VOT, "analysis", "--workspace", workspace, tracker, *report)
    assert "Analysis successful" in said, said
    analysed = json.loads((workspace / "analysis/scores.json").read_text())["results"]
    return {
        name: {
            settings["type"].rpartition(".")[2]: results[0]
            for settings, results in zip(
                each["parameters"]["analyses"], each["results"], strict=True
            )
        }
        for name, each in analysed.items()
    }


if __name__ == "__main__":
    failed = False
    for name in sys.argv[1:] or official_stacks():
        with tempfile.TemporaryDirectory() as scratch:
            try:
                print(f"{name}: complete ({', '.join(run_stack(name, Path(scratch)))})", flush=True)
            except AssertionError as error:
                print(f"{name}: FAILED\n{str(error)[-1200:]}", flush=True)
                failed = True
    sys.exit(failed)

"""What the benchmarks share: reading sequences, naming trackers, and running on one thread."""

import os

# Before NumPy, OpenCV or torch load. Processes that a benchmark starts inherit these.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", OPENCV_FOR_THREADS_NUM="1")

import argparse
import time
from pathlib import Path

import numpy as np

import sotkit
from sotkit.datasets import find_dataset
from sotkit.images import read_image

BUILT_IN = ["moth", "mfokcf", "mfokcf-paper", "kcf", "goturn", "flow1s", "flow2s", "flow3s"]
# Frames, counted from 0, in which next to nothing of the target shows. Model-labelled.
HIDDEN = {"Jogging.1": (70, 77), "Jogging.2": (50, 57), "Lemming": (335, 360), "Coke": (255, 266)}


def hidden_frames(sequence):
    return range(*HIDDEN.get(sequence, (0, 0)))


def parser(description, trackers):
    arguments = argparse.ArgumentParser(description=description)
    arguments.add_argument("data", type=Path, help="a folder of labelled sequences")
    arguments.add_argument(
        "trackers", nargs="*", default=trackers, metavar="NAME[:OPTION=VALUE,...]"
    )
    return arguments


def parse_tracker(text):
    name, _, settings = text.partition(":")
    return name, dict(pair.split("=") for pair in settings.split(",") if pair)


def create(text):
    name, options = parse_tracker(text)
    return sotkit.create(name, **options)


def decoded(root, length=None):
    """Each sequence's name, frames and true boxes, with None where the target is absent."""
    for sequence in find_dataset(root).sequences:
        frames = [read_image(file) for file in sequence.frames[:length]]
        yield (
            sequence.name,
            frames,
            [each and sotkit.Box(*each) for each in _boxes(sequence)[:length]],
        )


def _boxes(sequence):
    return [None if np.isnan(row[0]) else row for row in sequence.labels.boxes.tolist()]


def processor():
    from sotkit.adapters.evaluation.outputs import machine

    flags = Path("/proc/cpuinfo").read_text()
    vectors = "AVX-512 VNNI" if "avx512_vnni" in flags else "no VNNI"
    return f"{os.cpu_count()} cores of an {machine()['processor']} with {vectors}"


def geometric_mean(values):
    return float(np.exp(np.mean(np.log(values))))


def print_table(header, rows):
    for row in (header, ["---"] * len(header), *rows):
        print_row(row)


def print_row(cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def timed(function, *arguments):
    start = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - start

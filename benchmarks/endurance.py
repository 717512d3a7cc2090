"""Resident memory over 50,000 frames, with a fresh start every 50. The clip has a jump in it."""

import argparse

import common
import psutil

from sotkit.adapters.vot.demo import draw

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trackers", nargs="*", default=["kcf", "mfokcf", "moth", "flow2s"])
    frames, boxes = zip(*draw("jump"), strict=True)
    common.print_table(["Tracker", "MB after 2,500 frames", "MB after 50,000"], [])
    for text in parser.parse_args().trackers:
        tracker, megabytes = common.create(text), []
        for start in range(1000):
            tracker.init(frames[25], boxes[25].scaled(0.7 + start % 40 / 60))
            for frame in frames[26:76]:
                tracker.update(frame)
            megabytes.append(psutil.Process().memory_info().rss / 1e6)
        common.print_row([text, round(megabytes[49]), round(megabytes[-1])])

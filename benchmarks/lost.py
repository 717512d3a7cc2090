"""Average overlap, and how often `lost` is true: while the target is absent, at an overlap under
0.1 or absent, and at one over 0.5. On the sequences as they are, and on scenarios.py's."""

import collections

import common
import numpy as np
import scenarios

SHIFTS = [(0, 0), (1, 1), (-1, 0)]


def run(tracker, frames, truths):
    """Overlap and `lost` for each labelled frame. The overlap with an absent target is NaN."""
    tracker.init(frames[0], truths[0])
    results = zip(map(tracker.update, frames[1:]), truths[1:], strict=True)
    return [
        (result.box.overlap(truth) if truth else np.nan, result.lost)
        for result, truth in results
        if truth is not False
    ]


def figures(runs):
    overlap, lost = np.concatenate(runs).T
    states = np.isnan(overlap), ~(overlap >= 0.1), overlap > 0.5
    mean = np.mean([np.nanmean(np.array(each)[:, 0]) for each in runs])
    return f"{mean:.3f}", *(f"{lost[each].mean():.1%}" if each.any() else "" for each in states)


def main():
    parser = common.parser(__doc__, ["kcf", "mfokcf", "moth", "flow3s"])
    parser.add_argument("--each", action="store_true", help="a row for each scenario")
    parser.add_argument("--starts", type=int, choices=range(1, 4), default=1)
    parser.add_argument("--as-filmed", action="store_true", help="without the scenarios")
    given = parser.parse_args()
    trackers = {text: common.create(text) for text in given.trackers}
    runs = collections.defaultdict(list)
    for _, frames, truths in common.decoded(given.data):
        for text, tracker in trackers.items():
            for shift in SHIFTS[: given.starts]:
                shifted = [truths[0].moved(*shift), *truths[1:]]
                runs[text, "as filmed"].append(run(tracker, frames, shifted))
    starts = () if given.as_filmed else common.decoded(given.data, scenarios.LENGTH)
    for name, case in scenarios.scenarios(starts):
        for text, tracker in trackers.items():
            key = name if given.each else "scenarios"
            runs[text, key].append(run(tracker, *zip(*case, strict=True)))
    header = ["Tracker", "Frames", "AO", "Absent", "Off or absent", "On the target"]
    common.print_table(header, [[*key, *figures(runs[key])] for key in sorted(runs)])


if __name__ == "__main__":
    main()

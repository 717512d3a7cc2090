#!/usr/bin/env bash
# Rewrite docs/timings.md. It takes a folder in OTB's layout, and needs `make peers` and a quiet machine.
set -euo pipefail
data=$(realpath "$1")
cd "$(dirname "$0")"
python=../.venv/bin/python
trackers=(moth mfokcf kcf goturn flow2s moth-mask sam2-window)
{
    echo "# Timings"
    echo
    echo "Written by \`benchmarks/timings.sh\` on $($python -c 'import common; print(common.processor())')."
    cat <<'END'

## Interfaces

Milliseconds for each 640x480 JPEG of the generated demo clip, decoding included. "TraX server" has its
requests queued; "both ends" adds the toolkit's client. `sotkit track` decodes on a second thread. A start
is from launch to the first tracked frame over TraX, with models already converted.

END
    $python interfaces.py "${trackers[@]}"
    cat <<'END'

## Sizes and threads

The median and the slowest update in milliseconds, by frame and target size, and the slowest while a
26 px target is gone. "Other forms" is the worst of grey, BGRA and PIL frames at 4K, in times of BGR. "Two
threads" is the speed-up of two trackers' updates, from the best of several rounds. The filters pass
Python's lock every few dozen microseconds, so they need cores that share a cache: where a write takes
200 ns to reach the other core, and not 25, they gain only 1.0 to 1.3.

END
    $python scaling.py "${trackers[@]}"
    cat <<'END'

## Whole commands

Whole processes on two cores. The video is 1080p H.264, and the runners evaluate `kcf` and `moth` on OTB.

END
    $python commands.py "$data"
} >../docs/timings.md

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
threads" is the speed-up of two trackers: a third of a filter's update is spent in Python, between
compiled steps so short that passing Python's lock costs about as much.

END
    $python scaling.py "${trackers[@]}"
    cat <<'END'

## Whole commands

Whole processes on two cores. The video is 1080p H.264, and the runners evaluate `kcf` and `moth` on OTB.

END
    $python commands.py "$data"
} >../docs/timings.md

#!/usr/bin/env bash
# vot-toolkit 0.9, from an environment of its own, evaluates a tracker in the checkout's .venv.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

python3 -m venv --without-pip "$scratch/newer"
"$checkout/.venv/bin/uv" pip install --quiet --python "$scratch/newer/bin/python" \
    vot-toolkit==0.9.0 "attributee<0.1.10"
VOT_PYTHON="$scratch/newer/bin/python" \
    "$checkout/.venv/bin/python" "$checkout/ci/check_stacks.py" vots2026/main davis2017val

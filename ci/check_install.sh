#!/usr/bin/env bash
# Install a wheel, an sdist or a git+ URL into a clean environment outside the checkout,
# add the example plugin, and run the main jobs there. PYTHON picks the interpreter.
# A second argument of lowest-direct takes the oldest dependencies that pyproject.toml allows.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

"${PYTHON:-python3}" -m venv --without-pip "$scratch/an env"
python="$scratch/an env/bin/python"
install() { "$checkout/.venv/bin/uv" pip install --quiet --python "$python" "$@"; }
install --resolution "${2:-highest}" -r "$checkout/pyproject.toml" "$1"
cp -r "$checkout/examples/template-tracker" "$scratch/plugin"
cd "$scratch"
"$python" -m sotkit workspace workspace
install --no-deps ./plugin
"$python" -m sotkit workspace workspace

"$python" "$checkout/ci/check_video.py"

vot() { "$python" "$checkout/ci/offline_vot.py" "$@" >>vot.log 2>&1; }
vot evaluate --workspace workspace flow2s moth template
vot analysis --workspace workspace flow2s moth template --format json --name scores
"$python" "$checkout/ci/check_results.py" workspace/analysis/scores.json || { cat vot.log; exit 1; }

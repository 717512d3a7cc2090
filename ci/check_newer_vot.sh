#!/usr/bin/env bash
# vot-toolkit 0.9, from an environment of its own, evaluates a tracker in the checkout's .venv.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
ours="$checkout/.venv/bin/python"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

python3 -m venv --without-pip newer
"$checkout/.venv/bin/uv" pip install --quiet --python newer/bin/python \
    vot-toolkit==0.9.0 "attributee<0.1.10"
"$ours" -c "from sotkit.adapters.vot.demo import write_sequences; write_sequences('demo')"
"$ours" -m sotkit workspace workspace --sequences demo
sed "/^protocol/a python = $ours" workspace/trackers.ini >workspace/own.ini
# 0.9 cannot run the supervised experiment.
cat >workspace/stack.yaml <<'END'
experiments:
  unsupervised: {type: unsupervised, analyses: [{type: average_accuracy}]}
END

vot() { newer/bin/python "$checkout/ci/offline_vot.py" "$@" >>vot.log 2>&1; }
vot evaluate --workspace workspace moth
vot analysis --workspace workspace moth --format json --name scores
"$ours" - <<'END' || { cat vot.log; exit 1; }
import json

with open("workspace/analysis/scores.json") as file:
    accuracy = json.load(file)["results"]["unsupervised"]["results"][0][0][0]
assert 0.6 < accuracy <= 1, accuracy
print("vot-toolkit 0.9 evaluated a tracker.")
END

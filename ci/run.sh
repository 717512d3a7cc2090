#!/usr/bin/env bash
# Everything that must pass, on a fresh Debian or Ubuntu machine.
set -euo pipefail
cd "$(dirname "$0")/.."

packages=(libgl1 libglib2.0-0 libsm6 make texlive-latex-base xdotool xvfb)
if ! dpkg -s "${packages[@]}" >/dev/null 2>&1; then
    as_root=$([ "$(id -u)" = 0 ] || echo sudo)
    $as_root apt-get update -qq
    $as_root apt-get install -y -qq --no-install-recommends "${packages[@]}" >/dev/null
fi

unset PYTHONDONTWRITEBYTECODE  # Hundreds of processes import the same modules.
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

make .venv/.developing
if [ -z "${SOTKIT_DATA:-}" ] && [ -f ../shared/data/unpack.py ]; then
    export SOTKIT_DATA="$scratch/data"
    .venv/bin/python ../shared/data/unpack.py "$SOTKIT_DATA" otb vot got10k results
    cp ../shared/data/reference.tsv "$SOTKIT_DATA"
fi
make test

.venv/bin/python -m build --outdir "$scratch/dist" . >/dev/null
bash ci/check_install.sh "$scratch"/dist/*.whl lowest-direct &
bash ci/check_install.sh "$scratch"/dist/*.whl highest
bash ci/check_newer_vot.sh
wait $!

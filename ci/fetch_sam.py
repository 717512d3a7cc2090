"""Download SAM 2.1 for the tests, which themselves reach no network. Without it, some skip."""

import os
import sys
from pathlib import Path

os.environ.setdefault("HF_HOME", str(Path(__file__).parent.parent / ".venv/huggingface"))

from sotkit import SotkitError
from sotkit.trackers.sam2.model import WEIGHTS

try:
    with WEIGHTS.fetched(keep=True):
        pass
except SotkitError as error:
    print(error, file=sys.stderr)

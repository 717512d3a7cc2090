"""`python -m sotkit.adapters.vot [NAME]` serves a tracker over TraX."""

import os
import sys
from pathlib import Path

from .server import serve

if __name__ == "__main__":
    if len(sys.argv) > 1:
        serve(sys.argv[1])
    elif name := os.environ.get("SOTKIT_TRACKER"):
        # The toolkit starts us in a temporary folder, and `paths = .` in a tracker list is the
        # one setting that it resolves against the list's own place. It arrives as PYTHONPATH.
        serve(name, Path(os.environ.get("PYTHONPATH", "")))
    else:
        sys.exit(__doc__)

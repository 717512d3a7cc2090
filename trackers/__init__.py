"""The built-in trackers. Each subpackage is a plugin like any other."""

import os

# ONNX Runtime's wheels otherwise store a device identifier and report usage to Microsoft.
# It reads this as it loads, so it is set before any module here can import it.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

"""Running an ONNX graph on the CPU."""

import os

import numpy as np

# ONNX Runtime's wheels otherwise store a device identifier and report usage to Microsoft. It reads
# the variable as it loads, and the call is for a program that has loaded it already.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

import onnxruntime

if os.environ["ORT_DISABLE_TELEMETRY"] != "0":
    onnxruntime.disable_telemetry_events()


class Session:
    """A graph as a function. Any number of threads may call it."""

    def __init__(self, graph: bytes, threads: int, spin: bool = True) -> None:
        """Graphs that take turns should not `spin`: their idle threads would hold the cores."""
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.log_severity_level = 3
        options.add_session_config_entry("session.force_spinning_stop", str(int(not spin)))
        self._session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
        self._names = [each.name for each in self._session.get_inputs()]
        self.notes: dict[str, str] = self._session.get_modelmeta().custom_metadata_map

    def __call__(self, *inputs: np.ndarray) -> list[np.ndarray]:
        return self._session.run(None, dict(zip(self._names, inputs, strict=True)))

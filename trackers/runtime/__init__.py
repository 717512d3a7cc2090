"""What runs the trackers: ONNX Runtime, torch, quantisation and numba."""

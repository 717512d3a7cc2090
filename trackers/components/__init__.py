"""The parts that trackers are composed of. None knows which tracker uses it."""

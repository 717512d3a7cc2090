"""The built-in trackers. Each subpackage is a plugin like any other."""

"""Bridges from sotkit trackers to benchmark toolkits and video files."""

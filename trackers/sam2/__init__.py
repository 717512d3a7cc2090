"""SAM 2.1 on a small window that follows the target, and the two trackers built on it."""

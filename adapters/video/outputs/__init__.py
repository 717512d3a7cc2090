"""What `sotkit track` writes. Each output takes steps as they come, so memory stays flat."""

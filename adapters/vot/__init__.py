"""The VOT toolkit: a TraX server, and workspaces that launch it."""

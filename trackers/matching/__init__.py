"""A small Siamese network that finds a target in a window, and its box."""

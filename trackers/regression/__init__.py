"""GOTURN and its optical-flow variants, after "Optical Flow in Deep Visual Tracking"."""

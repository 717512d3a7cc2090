"""`sotkit train label`: training data from plain videos, with sam2-window as the teacher."""

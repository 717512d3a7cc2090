"""`sotkit train`: from a recipe to the task that it names."""

"""moth, with the small Siamese network that it uses and the recipe that trains it."""

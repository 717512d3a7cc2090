"""Training the regression networks. Everything here needs the `torch` extra."""

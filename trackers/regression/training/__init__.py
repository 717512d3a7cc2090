"""Training the regression networks. The TOML files are the built-in recipes."""

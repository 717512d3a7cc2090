"""Training moth's matching network. The TOML file is its recipe."""

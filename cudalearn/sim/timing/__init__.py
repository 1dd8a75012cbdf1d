"""How long a launch would take on an H100. docs/estimates.md describes the model."""

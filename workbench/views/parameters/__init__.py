"""Views of a model's parameters."""

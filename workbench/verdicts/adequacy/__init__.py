"""Whether a model fits its data."""

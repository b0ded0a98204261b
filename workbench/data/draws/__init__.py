"""A sampler's saved draws."""

"""Plain PyMC models: a function that builds a `pm.Model` goes wherever a family does."""

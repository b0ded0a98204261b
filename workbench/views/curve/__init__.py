"""A measure against n, or against a swept key."""

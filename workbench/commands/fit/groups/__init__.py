"""A fit's groups against each other."""

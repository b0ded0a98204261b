"""Batches of arrays, and the numerical tools that work on them."""

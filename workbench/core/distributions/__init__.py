"""Batched distributions."""

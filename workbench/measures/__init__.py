"""Distances, scores and verdicts. No method scores itself."""

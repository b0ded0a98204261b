"""Samplers side by side, each held against the exact posterior."""

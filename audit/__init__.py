"""Simulates awkward data, and counts how often each of the workbench's claims holds."""

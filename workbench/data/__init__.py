"""Observations from files and from simulated truths."""

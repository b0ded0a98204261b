"""Runs a study's tasks, here or on other machines, and keeps what finishes."""

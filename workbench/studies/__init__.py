"""The kinds of experiment: their configs, tasks and measures."""

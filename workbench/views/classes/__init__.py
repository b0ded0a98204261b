"""Views of a classifier."""

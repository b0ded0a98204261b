"""Views of a model that is fitted by EM."""

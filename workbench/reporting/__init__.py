"""A results folder as a page, from its stored tables alone."""

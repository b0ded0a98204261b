"""`gof`: which family fits a column."""

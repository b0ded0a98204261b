"""`fit`: every method on one data set, or on its groups."""

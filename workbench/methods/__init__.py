"""The ways of estimating, each written once for every family."""

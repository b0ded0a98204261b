"""Priors and posteriors, and the ways in which a user states one."""

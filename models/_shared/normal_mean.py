"""A Gaussian's mean in a PyMC model, where the spread is known."""

from typing import Any


def standard_mean(given: Any) -> Any:
    """Adds the prior and the likelihood to the open model, and returns the mean, in units that
    leave its columns independent. Each is a normal with one precision for all the columns."""
    import pymc as pm

    mean = pm.Flat("standard_mean", shape=given.centre.shape)

    def log_normal(centre: Any, precision: Any) -> Any:
        # Expanded, the square loses its constant term, which could swamp the rest.
        each = mean * (centre - mean / 2)
        return precision * (each.sum(axis=1) if each.ndim > 1 else each)

    pm.Potential("prior", log_normal(given.prior_mean, given.prior_precision))
    pm.Potential("likelihood", log_normal(given.sample_mean, given.sample_precision))
    return mean

"""Distributions that textbooks name and PyMC lacks. Each is called as PyMC's own are."""

from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pymc.distributions.transforms import CholeskyCovTransform
from scipy import special, stats

from workbench.core.arrays.records import Array, Numeric


def PowerLaw(name: str, power: Numeric) -> Any:
    """The improper density ∝ x^power on x > 0."""
    return pm.CustomDist(
        name,
        logp=lambda x: pt.switch(x > 0, power * pt.log(x), -np.inf),
        support_point=lambda x, size: pt.ones_like(x),
        default_transform=pm.distributions.transforms.log,
        class_name="PowerLaw",
    )


def SymmetricDirichlet(name: str, alpha: Numeric, dims: tuple[str, ...]) -> Any:
    """Along the last of `dims`. Over a single category there is nothing to sample."""
    shape = [len(pm.modelcontext(None).coords[dim]) for dim in dims]
    if shape[-1] == 1:
        return pm.Deterministic(name, pt.ones(shape), dims=dims)
    return pm.Dirichlet(name, np.full(shape, alpha), dims=dims)


def InverseWishart(name: str, nu: Numeric, scale: Array, count: int = 0, dims: Any = None) -> Any:
    """One matrix, or `count` of them. With a small `nu` or a `scale` of zero, it is improper.

    `pm.Wishart` on the precision is no substitute: it rounds `nu` down to a whole number.
    """
    d = len(scale)
    proper, constant = nu > d - 1 and scale.any(), 0
    if proper:
        constant = nu * np.linalg.slogdet(scale / 2)[1] / 2 - special.multigammaln(nu / 2, d)

    def logp(x: Any, scale: Any) -> Any:
        root = pt.linalg.cholesky(x)
        log_determinant = 2 * pt.log(pt.diagonal(root, axis1=-2, axis2=-1)).sum(axis=-1)
        trace = pt.trace(pt.linalg.cho_solve((root, True), scale), axis1=-2, axis2=-1)
        return constant - ((nu + d + 1) * log_determinant + trace) / 2

    def random(_: Array, rng: np.random.Generator, size: Any) -> Array:
        shape = () if size is None else tuple(size)
        drawn = stats.invwishart(float(nu), scale).rvs(int(np.prod(shape)), rng)
        return np.reshape(drawn, (*shape, d, d))

    return pm.CustomDist(
        name,
        scale,
        logp=logp,
        random=random if proper else None,
        support_point=lambda x, *_: pt.zeros_like(x) + (scale if scale.any() else np.eye(d)),
        signature="(d,d)->(d,d)",
        default_transform=CholeskyCovTransform(d),
        shape=(count, d, d) if count else (d, d),
        dims=dims,
        class_name="InverseWishart",
    )

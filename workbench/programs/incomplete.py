"""Incomplete beta and gamma functions that JAX can differentiate twice in their shapes.

A censored, truncated or hurdle model calls them for its CDF. JAX has no such slopes of its own.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
from jax.scipy import special
from pytensor.graph.basic import Apply
from pytensor.graph.op import Op
from pytensor.graph.traversal import ancestors
from pytensor.link.jax.dispatch import jax_funcify
from pytensor.scalar import BetaInc, GammaInc, GammaIncC

STEP = 1e-4
"""For differences, as a share of the distance over which a shape changes the function."""


def _beta_density(a: Any, b: Any, x: Any) -> Any:
    return jnp.exp((a - 1) * jnp.log(x) + (b - 1) * jnp.log1p(-x) - special.betaln(a, b))


def _gamma_density(a: Any, x: Any) -> Any:
    return jnp.exp((a - 1) * jnp.log(x) - x - special.gammaln(a))


def _differentiable(function: Callable[..., Any], density: Callable[..., Any], top: float) -> Any:
    """Its arguments are the shapes, and then a point from 0 to `top`."""
    whole = jax.custom_jvp(function)

    def by_shape(place: int, *given: Any) -> Any:
        shape = given[place]
        step = jax.lax.stop_gradient(STEP * jnp.minimum(shape, jnp.sqrt(shape)))
        above, below = (
            whole(*given[:place], shape + move, *given[place + 1 :]) for move in (step, -step)
        )
        return (above - below) / (2 * step)

    def by_point(*given: Any) -> Any:
        inside = (given[-1] > 0) & (given[-1] < top)
        return jnp.where(inside, density(*given[:-1], jnp.where(inside, given[-1], 0.5)), 0)

    @partial(whole.defjvp, symbolic_zeros=True)
    def with_slope(given: tuple[Any, ...], changes: tuple[Any, ...]) -> tuple[Any, Any]:
        by_shapes = [partial(by_shape, place) for place in range(len(given) - 1)]
        slopes: list[Any] = [*by_shapes, by_point]
        return whole(*given), sum(
            change * slope(*given)
            for change, slope in zip(changes, slopes, strict=True)
            if not isinstance(change, jax.custom_derivatives.SymbolicZero)
        )

    return lambda *given: whole(*(each.astype(float) for each in jnp.broadcast_arrays(*given)))


FUNCTIONS = {
    BetaInc: _differentiable(special.betainc, _beta_density, 1),
    GammaInc: _differentiable(special.gammainc, _gamma_density, jnp.inf),
    GammaIncC: _differentiable(special.gammaincc, lambda *x: -_gamma_density(*x), jnp.inf),
}


class _Incomplete(Op):  # type: ignore[misc]
    """It exists only to be turned into JAX."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function

    def perform(self, *_: Any) -> None:
        raise NotImplementedError


jax_funcify.register(_Incomplete)(lambda op, **_: op.function)


def free_the_shapes(graph: Any, parameters: list[Any]) -> None:
    """Only where a shape depends on the parameters, since differences cost more calls."""
    for node in graph.toposort():
        function = FUNCTIONS.get(type(getattr(node.op, "scalar_op", None)))
        if function and set(ancestors(node.inputs[:-1])) & set(parameters):
            (result,) = node.outputs
            graph.replace(result, Apply(_Incomplete(function), node.inputs, [result.type()]).out)

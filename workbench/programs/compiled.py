"""A model's graphs as JAX functions, each compiled when it is first called.

Every function takes one data set's constants packed in a vector, and then a block of points.
"""

from collections.abc import Callable, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import pytensor
from pytensor.compile.mode import JAX
from pytensor.compile.ops import ViewOp
from pytensor.graph.fg import FunctionGraph
from pytensor.graph.traversal import ancestors
from pytensor.link.jax.dispatch import jax_funcify
from pytensor.scalar import Clip, GammaLn

from .incomplete import free_the_shapes
from .laws import Recipe, recipe_of
from .structure.function import PYTENSOR
from .structure.graphs import Graphs, quiet_pymc

type Traced = Callable[..., Any]

MOST_SEARCHED = 400
"""Parameters. A step of Newton's method costs the cube of their number."""
REWRITES = JAX.including("local_check_parameter_to_ninf_switch").excluding("inplace").optimizer

if jax.config.jax_compilation_cache_dir is None:  # beside PyTensor's own, for the next process
    jax.config.update(
        "jax_compilation_cache_dir", str(Path(pytensor.config.base_compiledir, "jax"))
    )
    jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
    jax.config.update("jax_compilation_cache_max_size", 2**27)

jax.config.update("jax_cpu_enable_async_dispatch", False)  # every answer is waited for at once

jit = partial(
    jax.jit,
    # The higher levels take half as long again to compile, and their code is no faster.
    compiler_options={"xla_backend_optimization_level": 1, "xla_cpu_prefer_vector_width": 512},
)


class _Barrier(ViewOp):  # type: ignore[misc]
    """Its input, which XLA must work out once."""


jax_funcify.register(_Barrier)(lambda op, **_: jax.lax.optimization_barrier)


def _does(node: Any, operation: type) -> bool:
    return bool(node) and isinstance(getattr(node.op, "scalar_op", None), operation)


def _log_gammas(densities: list[Any], coordinates: list[Any]) -> list[Any]:
    """Those that move with the parameters."""
    found = [each for each in ancestors(densities) if _does(each.owner, GammaLn)]
    return [each for each in found if set(ancestors([each])) & set(coordinates)]


def _steady_clips(graph: Any) -> None:
    """XLA may repeat a sum in several places, and round each differently. One that should be 0, as
    a point's distance from itself in a Gaussian process, is then clipped in only some terms of the
    gradient, which comes out wrong."""
    for node in graph.toposort():
        if _does(node, Clip):
            graph.change_node_input(node, 0, _Barrier()(node.inputs[0]))


def _unpacked(vector: Any, shapes: Sequence[tuple[int, ...]], like: Sequence[Any]) -> list[Any]:
    ends = np.cumsum([0, *(int(np.prod(shape)) for shape in shapes)])
    return [
        vector[start:end].reshape(shape).astype(variable.dtype)
        for start, end, shape, variable in zip(ends, ends[1:], shapes, like, strict=False)
    ]


def _packed(parts: Sequence[Any]) -> Any:
    return jnp.concatenate([jnp.ravel(part).astype(float) for part in parts])


def _for_blocks(function: Traced) -> Traced:
    return jit(jax.vmap(function, (None, 0)))


def _of_data_alone(graph: Any, given: Sequence[Any]) -> list[Any]:
    moving, found = set(given), dict[Any, Any]()
    for node in graph.toposort():
        if moving.intersection(node.inputs):
            moving.update(node.outputs)
            found |= {x: x for x in node.inputs if x.owner and x not in moving}
    return [each for each in found if getattr(each, "dtype", "").startswith("float")]


class Compiled:
    def __init__(self, graphs: Graphs) -> None:
        self.graphs, self.is_large = graphs, graphs.dimension > MOST_SEARCHED
        self._constrained = self._traced([*graphs.free, *graphs.derived], True)
        prior, likelihood = graphs.log_terms(True)
        self._log_prior = self._staged([prior], True)
        self._log_likelihood = self._staged(likelihood, True)
        gammas = _log_gammas([prior, *likelihood], graphs.coordinates)
        self._log_gammas = self._staged(gammas, True) if gammas else None

        packed = np.zeros(sum(int(np.prod(each.type.shape)) for each in graphs.inputs))
        self._blanks = packed, np.zeros(graphs.dimension)
        reported = jax.eval_shape(self._constrained, *self._blanks)
        terms, _ = jax.eval_shape(
            lambda data, x: (self._log_likelihood(data)(x), self._log_prior(data)(x)), *self._blanks
        )
        self.shapes = [each.shape for each in reported]
        """Of the free variables, and then of the derived ones."""
        self.terms = sum(each.size for each in terms)
        self.observed_shapes = [each.shape for each in terms[: len(graphs.observed)]]
        self._law_arguments: dict[int, Traced] = {}
        self.samplers: dict[Any, Traced] = {}

    def _traced(self, outputs: list[Any], unconstrained: bool) -> Traced:
        staged = self._staged(self.graphs.expressed(outputs, unconstrained), unconstrained)
        return lambda data, point: staged(data)(point)

    def _staged(self, outputs: list[Any], unconstrained: bool) -> Callable[[Any], Traced]:
        """From the data to a function of a point. What depends on the data alone is worked out at
        the first stage, as XLA would otherwise repeat it at every step of a loop."""
        graphs = self.graphs
        given = graphs.coordinates if unconstrained else graphs.values
        shapes = graphs.coordinate_shapes if unconstrained else self.shapes[: len(given)]
        count, input_shapes = len(graphs.inputs), [each.type.shape for each in graphs.inputs]
        with PYTENSOR, quiet_pymc():
            graph = FunctionGraph([*graphs.inputs, *given], outputs, clone=True)
            REWRITES.rewrite(graph)
            _steady_clips(graph)
            free_the_shapes(graph, graph.inputs[count:])
            early = _of_data_alone(graph, graph.inputs[count:])
            first = jax_funcify(FunctionGraph(graph.inputs[:count], early, clone=True))
            for variable in early:
                graph.add_input(stand_in := variable.type())
                if variable in graph.variables:
                    graph.replace(variable, stand_in)
            second = jax_funcify(graph)

        def staged(data: Any) -> Traced:
            inputs = _unpacked(data, input_shapes, graphs.inputs)
            worked_out = first(*inputs) if early else ()
            return lambda point: second(*inputs, *_unpacked(point, shapes, given), *worked_out)

        return staged

    # At positions

    def height_on(self, data: Any, with_prior: Any = True) -> Traced:
        """The log posterior of a position, unnormalised, or else its log-likelihood."""
        log_prior, log_likelihood = self._log_prior(data), self._log_likelihood(data)

        def height(position: Any) -> Any:
            likelihood = sum(jnp.sum(term) for term in log_likelihood(position))
            if with_prior is True:
                return likelihood + log_prior(position)[0]
            # The inner choice keeps an unwanted prior's infinite slope out of the gradient.
            (prior,) = log_prior(jnp.where(with_prior, position, 0))
            return likelihood + jnp.where(with_prior, prior, 0)

        return height

    def _rounding(self, data: Any, position: Any) -> Any:
        """A bound on a height's error. Densities subtract one log gamma from another, so with a
        huge shape or degrees of freedom they lose every digit, and can seem higher than any peak.
        Searches and integrals therefore take this off."""
        gammas = self._log_gammas(data)(position) if self._log_gammas else []
        # One that is infinite lies in a branch that is not taken, or spoils the height itself.
        sizes = sum(jnp.abs(x).sum(where=jnp.isfinite(x)) / max(x.size, 1) for x in gammas)
        return np.finfo(float).eps * max(self.terms, len(data)) * sizes

    @cached_property
    def heights(self) -> Traced:
        """The least that each can be, with a `side` of −1, or the most, with 1."""

        def at(data: Any, position: Any, with_prior: Any, side: Any) -> Any:
            height = self.height_on(data, with_prior)(position)
            return height + side * self._rounding(data, position)

        return jit(jax.vmap(at, (None, 0, None, None)))

    def with_gradient(self, function: Traced, forward: bool) -> Traced:
        """Reverse mode is the cheaper, but an infinity in a branch that is not taken, such as the
        limit of a row that is not censored, makes its gradient NaN."""
        if not forward:
            return jax.value_and_grad(function)
        gradient = jax.jacfwd(lambda x: (function(x),) * 2, has_aux=True)
        return lambda x: gradient(x)[::-1]

    @cached_property
    def slopes(self) -> Traced:
        """Each point's height, gradient and, unless the model is large, Hessian, side by side."""

        def at(data: Any, position: Any, with_prior: Any, forward: bool) -> Any:
            first = self.with_gradient(self.height_on(data, with_prior), forward)
            if self.is_large:
                return _packed(first(position))
            both = jax.jacfwd(lambda x: ((found := first(x))[1], found), has_aux=True)
            hessian, (height, gradient) = both(position)
            return _packed([height - self._rounding(data, position), gradient, hessian])

        return jit(
            lambda data, points, with_prior, forward: jax.vmap(
                partial(at, data, with_prior=with_prior, forward=forward)
            )(points),
            static_argnums=3,
        )

    @cached_property
    def columns(self) -> Traced:
        return _for_blocks(lambda data, position: _packed(self._constrained(data, position)))

    @cached_property
    def sensitivity(self) -> Traced:
        """The Jacobian of all that the observed variables' distributions are given."""
        given = [each for recipe in self.recipes for each in recipe.arguments()]
        function = self._traced(given, True)
        return jit(jax.jacfwd(lambda data, x: _packed(function(data, x)), argnums=1))

    # At the free variables' own values

    @cached_property
    def _log_terms(self) -> Traced:
        prior, likelihood = self.graphs.log_terms(False)
        staged = self._staged([prior, *likelihood], False)
        return lambda data, values: staged(data)(values)

    @cached_property
    def log_terms(self) -> Traced:
        """The log prior, and then each of the likelihood's variables, pointwise."""
        return _for_blocks(self._log_terms)

    @cached_property
    def log_parts(self) -> Traced:
        """The log prior and the log-likelihood."""

        log_terms = self._log_terms  # made before tracing, or its constants would be traced

        def at(data: Any, values: Any) -> Any:
            prior, *likelihood = log_terms(data, values)
            return _packed([prior, sum(map(jnp.sum, likelihood))])

        return _for_blocks(at)

    @cached_property
    def positions(self) -> Traced:
        function = self._traced(self.graphs.transformed(), False)
        return _for_blocks(lambda data, values: _packed(function(data, values)))

    @cached_property
    def completed(self) -> Traced:
        """The columns: the values, and then the derived ones."""
        function = self._traced(self.graphs.derived, False)
        return _for_blocks(lambda data, values: _packed([values, *function(data, values)]))

    @cached_property
    def recipes(self) -> list[Recipe]:
        return [recipe_of(rv) for rv in self.graphs.observed]

    def law_arguments(self, variable: int) -> Traced:
        """What an observed variable's recipe needs, at some of its entries."""
        if variable not in self._law_arguments:
            recipe, shape = self.recipes[variable], self.observed_shapes[variable]
            function = self._traced(recipe.arguments(), False)

            def at(data: Any, values: Any, places: Any) -> list[Any]:
                found = []
                for each, extra in zip(function(data, values), recipe.extra_axes(), strict=True):
                    own = jnp.shape(each)[jnp.ndim(each) - extra :]
                    whole = jnp.broadcast_to(each, (*np.maximum(shape or [1], 1), *own))
                    found.append(whole[places].astype(float))
                return found

            self._law_arguments[variable] = jit(jax.vmap(at, (None, 0, None)))
        return self._law_arguments[variable]

    @cached_property
    def is_one_law(self) -> bool:
        """Whether every observation has the same distribution."""
        if len(self.recipes) != 1:
            return False
        (recipe,) = self.recipes
        found = jax.eval_shape(self._traced(recipe.arguments(), True), *self._blanks)
        axes = zip(found, recipe.extra_axes(), strict=True)
        return all(np.prod(each.shape[: each.ndim - extra]) == 1 for each, extra in axes)

"""Sample many independent fits at once, as one vector-valued model in nutpie.

Three functions lean on more than PyTensor and nutpie promise: `_machine_code`, `_each_draw` and
`_raw_tables`. The tests hold the result to nutpie's own sampling of the same PyMC model.
"""

import ctypes
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import cache, partial
from itertools import count
from threading import Lock
from typing import Any

import numpy as np

from workbench.core import Array, Sampleable, Statistics
from workbench.core.arrays.chains import Chains
from workbench.core.arrays.records import blocks
from workbench.methods.method import Tuning
from workbench.text.progress import unwatched

from .model import Inputs, build_model

STACK_COORDINATES = 200
"""Wider stacks share more overhead but need more leapfrog steps; the two balance near here."""
WIDE = 100
"""From so many coordinates, `ALONG_A_NORMAL` saves steps. Among fewer it only loses ESS."""
ALONG_A_NORMAL = {
    "exact_normal_trajectory": True,
    "max_step_size": 0.95,
    "target_integration_time": 3.4,
}
"""nutpie follows exactly the normal that it fitted in warm-up, and takes leapfrog steps only for
what is left. A step is then an angle, and a path need go only about half a turn. Longer steps
would land each draw opposite the last, and explore the tails slowly."""
CELLS_AT_ONCE = 2**15
SAMPLER_STATISTICS = {
    "diverging": "diverging",
    "energy": "energy",
    "step_size": "step_size",
    "n_steps": "n_steps",
    "depth": "tree_depth",
}


type Bundles = tuple[tuple[str, ...], ...]
"""Inputs of one shape go as one array: Numba takes longer to unwrap ten than to find a gradient."""


def _bundles(inputs: Inputs) -> Bundles:
    shapes = dict.fromkeys(value.shape for value in inputs.values())
    return tuple(tuple(name for name in inputs if inputs[name].shape == each) for each in shapes)


@dataclass(frozen=True)
class Compiled:
    """Its functions take each bundle, of shape (inputs, fits, ...), and then a position."""

    log_density_and_gradient: Callable[..., tuple[float, Array]]
    constrain: Callable[..., tuple[Array, ...]]
    sizes: list[int]
    """Each free variable's coordinates in one fit. A position has all fits' first, and so on."""

    def constrained(self, given: list[Array], positions: Array) -> list[Array]:
        """Each parameter's values, of shape (draws, fits, ...).

        The model takes any number of fits, so many draws pass for one wide stack.
        """
        width = given[0].shape[1]
        variables = np.split(positions, np.cumsum(self.sizes)[:-1] * width, axis=1)
        copies = cache(lambda times: [np.concatenate([each] * times, axis=1) for each in given])
        parts = [
            self.constrain(
                *copies(draws.stop - draws.start),
                np.concatenate([variable[draws].ravel() for variable in variables]),
            )
            for draws in blocks(len(positions), CELLS_AT_ONCE // sum(each.size for each in given))
        ]
        joined = map(np.concatenate, zip(*parts, strict=True))
        return [each.reshape(len(positions), width, *each.shape[1:]) for each in joined]


_compiled: dict[Hashable, Compiled] = {}
_compiling = Lock()  # PyTensor is not thread-safe, and a Dask worker may have several threads


def compiled(family: Sampleable[Any, Any], inputs: Inputs) -> Compiled:
    """Compiled once in a process. PyTensor keeps Numba's machine code on disk for the next."""
    with _compiling:
        if (key := (family.compiled_as, _bundles(inputs))) not in _compiled:
            _compiled[key] = _compile(family, inputs)
    return _compiled[key]


def _compile(family: Sampleable[Any, Any], inputs: Inputs) -> Compiled:
    import pytensor
    import pytensor.tensor as pt
    from pytensor.graph.replace import graph_replace

    model, bundles = build_model(family, inputs), _bundles(inputs)
    variables = model.value_vars
    shapes = [tuple(map(int, rv.shape.eval(mode="FAST_COMPILE")[1:])) for rv in model.free_RVs]
    sizes = [int(np.prod(shape)) for shape in shapes]

    position = pt.vector("position")
    given = [pt.tensor(shape=(None,) * (1 + inputs[names[0]].ndim)) for names in bundles]
    width, starts = given[0].shape[1], np.cumsum([0, *sizes])
    swaps = {
        variable: position[start * width : (start + size) * width].reshape((width, *shape))
        for variable, start, size, shape in zip(variables, starts, sizes, shapes, strict=False)
    }
    for names, bundle in zip(bundles, given, strict=True):
        swaps |= {model[f"given_{name}"]: bundle[at] for at, name in enumerate(names)}

    log_density = model.logp()
    gradient = pt.concatenate([part.ravel() for part in pytensor.grad(log_density, variables)])
    reported = model.replace_rvs_by_values([model[p.name] for p in family.free_parameters])
    target, constrain = (
        _machine_code([*given, position], graph_replace(outputs, swaps, strict=False))
        for outputs in ([pt.scalar_from_tensor(log_density), gradient], reported)
    )
    return Compiled(target, constrain, sizes)


def _machine_code(arguments: list[Any], outputs: list[Any]) -> Any:
    """Numba's function itself. PyTensor's wrapper is slower, and two threads cannot share it."""
    import pytensor

    return pytensor.function(arguments, outputs, mode="NUMBA", on_unused_input="ignore").vm.jit_fn


def _each_draw(draws: int, tell: Callable[[], None]) -> Callable[[Array], dict[str, Array]]:
    """What nutpie calls on a chain's own thread after each of its draws, for values to store.

    That thread would build and free an interpreter state for every gradient, which triples the
    time. So one is claimed at the first draw and released at the last; a cancelled chain leaks it.
    """
    numbers, claims = count(1), []

    def after_draw(position: Array) -> dict[str, Array]:
        if (number := next(numbers)) == 1:
            claims.append(ctypes.pythonapi.PyGILState_Ensure())
        if number == draws:
            ctypes.pythonapi.PyGILState_Release(claims.pop())
        tell()
        return {}  # the positions are converted together, after thinning

    return after_draw


def _raw_tables(target: Any, **settings: Any) -> list[Any]:
    """Each chain's statistics and positions as an Arrow table, without the cost of a DataTree."""
    import nutpie

    # A blocking call would swallow Ctrl-C and return the draws made so far.
    sampler = nutpie.sample(
        target, **settings, store_unconstrained=True, return_raw_trace=True, blocking=False
    )
    try:
        return list(sampler.wait().get_arrow_trace()[1])
    except BaseException:
        sampler.cancel()
        raise


def sample_stack(
    family: Sampleable[Any, Any],
    inputs: Inputs,
    data: Statistics,
    tuning: Tuning,
    seed: int,
    reach: Callable[[float], None] = unwatched,
) -> tuple[Chains, dict[str, Array]]:
    """The draws, and the sampler's statistics of shape (chains, draws), which the stack shares.

    `reach` is told the share that is done.
    """
    import pyarrow as pa
    from nutpie.compiled_pyfunc import from_pyfunc

    model = compiled(family, inputs)
    given = [np.array([inputs[name] for name in names], float) for names in _bundles(inputs)]
    dimension = given[0].shape[1] * sum(model.sizes)
    length, done = tuning.tune + tuning.draws * tuning.thin, count(1)
    target = from_pyfunc(
        dimension,
        lambda: partial(model.log_density_and_gradient, *given),
        lambda *_: _each_draw(length, lambda: reach(next(done) / length / tuning.chains)),
        expanded_dtypes=[],
        expanded_shapes=[],
        expanded_names=[],
        make_initial_point_fn=lambda seed: np.random.default_rng(seed).uniform(-1, 1, dimension),
    )
    # A retry adapts in another way, and assumes nothing of the posterior's shape.
    along_a_normal = (
        dimension >= WIDE and tuning.adaptation == "diag" and family.is_nearly_normal(data).all()
    )
    tables = _raw_tables(
        target,
        chains=tuning.chains,
        draws=tuning.draws * tuning.thin,
        tune=tuning.tune,
        target_accept=tuning.target_accept,
        adaptation=tuning.adaptation,
        **(ALONG_A_NORMAL if along_a_normal else {}),
        seed=seed,
        cores=1,
        progress_bar=False,
    )

    def after_tuning(name: str, *shape: int) -> list[Array]:
        """Each chain's, of shape (draws, thin, *shape)."""
        columns = [pa.array(table.column(name)).slice(tuning.tune) for table in tables]
        flat = [(column.flatten() if shape else column).to_numpy(False) for column in columns]
        return [each.reshape(tuning.draws, tuning.thin, *shape) for each in flat]

    kept = [chain[:, -1] for chain in after_tuning("unconstrained_draw", dimension)]
    constrained = zip(
        family.free_parameters, model.constrained(given, np.vstack(kept)), strict=True
    )
    values = {
        parameter.name: draws.reshape(tuning.chains, tuning.draws, *draws.shape[1:])
        for parameter, draws in constrained
    }
    steps = {new: np.array(after_tuning(old)) for old, new in SAMPLER_STATISTICS.items()}
    statistics = {name: value[:, :, -1] for name, value in steps.items()}
    statistics["diverging"] = steps["diverging"].any(axis=2)
    return Chains.from_values(family.parameters, family.labelled(values, data)), statistics

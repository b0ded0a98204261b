"""Sample many independent fits at once, as one vector-valued model in nutpie."""

import ctypes
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import partial
from threading import Lock
from typing import Any

import numpy as np

from workbench.core import Array, Sampleable, Statistics
from workbench.core.arrays.chains import Chains
from workbench.core.arrays.records import blocks
from workbench.methods.method import Tuning

from .model import Inputs, build_model

CELLS_AT_ONCE = 2**15
SAMPLER_STATISTICS = {
    "diverging": "diverging",
    "energy": "energy",
    "step_size": "step_size",
    "n_steps": "n_steps",
    "depth": "tree_depth",
}


@dataclass(frozen=True)
class Compiled:
    log_density_and_gradient: Callable[..., tuple[Array, Array]]
    constrain: Callable[..., tuple[Array, ...]]
    sizes: list[int]
    """Each free variable's coordinates in one fit. A position has all fits' first, and so on."""

    def constrained(self, given: list[Array], positions: Array) -> list[Array]:
        """Each parameter's values, of shape (draws, fits, ...).

        The model takes any number of fits, so many draws pass for one wide stack.
        """
        width = len(given[0])
        variables = np.split(positions, np.cumsum(self.sizes)[:-1] * width, axis=1)
        at_once = min(max(CELLS_AT_ONCE // sum(each.size for each in given), 1), len(positions))
        copies = [np.concatenate([each] * at_once) for each in given]
        parts = [
            self.constrain(
                *(each[: (draws.stop - draws.start) * width] for each in copies),
                np.concatenate([variable[draws].ravel() for variable in variables]),
            )
            for draws in blocks(len(positions), at_once)
        ]
        joined = map(np.concatenate, zip(*parts, strict=True))
        return [each.reshape(len(positions), width, *each.shape[1:]) for each in joined]


_compiled: dict[Hashable, Compiled] = {}
_compiling = Lock()  # PyTensor is not thread-safe, and a Dask worker may have several threads


def compiled(family: Sampleable[Any, Any], inputs: Inputs) -> Compiled:
    """Compiled once in a process. PyTensor keeps Numba's machine code on disk for the next."""
    with _compiling:
        if (key := family.compiled_as) not in _compiled:
            _compiled[key] = _compile(family, inputs)
    return _compiled[key]


def _compile(family: Sampleable[Any, Any], inputs: Inputs) -> Compiled:
    import pytensor
    import pytensor.tensor as pt
    from pytensor.graph.replace import graph_replace

    model = build_model(family, inputs)
    variables = model.value_vars
    shapes = [tuple(map(int, rv.shape.eval(mode="FAST_COMPILE")[1:])) for rv in model.free_RVs]
    sizes = [int(np.prod(shape)) for shape in shapes]

    position = pt.vector("position")
    given = [model[f"given_{name}"] for name in inputs]
    arguments = [variable.type(name) for name, variable in zip(inputs, given, strict=True)]
    width = arguments[0].shape[0]
    starts = np.cumsum([0, *sizes])
    pieces = [
        position[start * width : (start + size) * width].reshape((width, *shape))
        for start, size, shape in zip(starts, sizes, shapes, strict=False)
    ]
    swaps = dict(zip(variables + given, pieces + arguments, strict=True))

    def jit(outputs: list[Any]) -> Any:
        graph = graph_replace(outputs, swaps, strict=False)
        function = pytensor.function(
            [*arguments, position], graph, mode="NUMBA", on_unused_input="ignore"
        )
        return function.vm.jit_fn

    log_density = model.logp()
    gradient = pt.concatenate([part.ravel() for part in pytensor.grad(log_density, variables)])
    reported = model.replace_rvs_by_values([model[p.name] for p in family.free_parameters])
    return Compiled(jit([log_density, gradient]), jit(reported), sizes)


def sample_stack(
    family: Sampleable[Any, Any], inputs: Inputs, data: Statistics, tuning: Tuning, seed: int
) -> tuple[Chains, dict[str, Array]]:
    """The draws, and the sampler's statistics of shape (chains, draws), which the stack shares."""
    import nutpie
    import pyarrow as pa
    from nutpie.compiled_pyfunc import from_pyfunc

    model = compiled(family, inputs)
    given = [np.array(value, float, order="C") for value in inputs.values()]
    dimension = len(given[0]) * sum(model.sizes)

    def log_density_for_this_thread() -> Callable[[Array], tuple[Array, Array]]:
        # nutpie's thread would otherwise build and free an interpreter state for every gradient,
        # which takes longer than the gradient. This claim, never released, keeps a single one.
        ctypes.pythonapi.PyGILState_Ensure()
        return partial(model.log_density_and_gradient, *given)

    # It is asked for no variables: the positions are converted below, after thinning.
    target = from_pyfunc(
        dimension,
        log_density_for_this_thread,
        lambda *_: lambda position: {},
        [],
        [],
        [],
        make_initial_point_fn=lambda seed: np.random.default_rng(seed).uniform(-1, 1, dimension),
    )
    # A blocking call would swallow Ctrl-C and return the draws made so far.
    sampler = nutpie.sample(
        target,
        chains=tuning.chains,
        draws=tuning.draws * tuning.thin,
        tune=tuning.tune,
        target_accept=tuning.target_accept,
        adaptation=tuning.adaptation,
        seed=seed,
        cores=1,
        progress_bar=False,
        store_unconstrained=True,
        return_raw_trace=True,
        blocking=False,
    )
    try:
        _, tables = sampler.wait().get_arrow_trace()
    except BaseException:
        sampler.cancel()
        raise

    def after_tuning(name: str, *shape: int) -> Array:
        """Of shape (chains, draws, thin, *shape)."""
        columns = [pa.array(table.column(name)).slice(tuning.tune) for table in tables]
        flat = [(column.flatten() if shape else column).to_numpy(False) for column in columns]
        return np.reshape(flat, (tuning.chains, tuning.draws, tuning.thin, *shape))

    positions = after_tuning("unconstrained_draw", dimension)[:, :, -1].reshape(-1, dimension)
    constrained = zip(family.free_parameters, model.constrained(given, positions), strict=True)
    values = {
        parameter.name: draws.reshape(tuning.chains, tuning.draws, *draws.shape[1:])
        for parameter, draws in constrained
    }
    steps = {new: after_tuning(old) for old, new in SAMPLER_STATISTICS.items()}
    statistics = {name: value[:, :, -1] for name, value in steps.items()}
    statistics["diverging"] = steps["diverging"].any(axis=2)
    return Chains.from_values(family.parameters, family.labelled(values, data)), statistics

"""Sample many independent fits at once, as one vector-valued model in nutpie."""

import ctypes
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from threading import Lock
from typing import Any

import numpy as np

from workbench.core import Array, Sampleable
from workbench.core.fit import Chains

from .model import Inputs, build_model

SAMPLER_STATISTICS = {
    "diverging": "diverging",
    "energy": "energy",
    "step_size": "step_size",
    "n_steps": "n_steps",
    "depth": "tree_depth",
}


@dataclass(frozen=True)
class Tuning:
    chains: int
    draws: int
    tune: int
    thin: int = 1
    target_accept: float = 0.8
    adaptation: str = "diag"


@dataclass(frozen=True)
class Compiled:
    log_density_and_gradient: Callable[..., tuple[Array, Array]]
    constrain: Callable[..., tuple[Array, ...]]
    coordinates_per_fit: int


_compiled: dict[Sampleable[Any, Any], Compiled] = {}
_compiling = Lock()  # PyTensor is not thread-safe, and a Dask worker may have several threads


def compiled(family: Sampleable[Any, Any], inputs: Inputs) -> Compiled:
    """Compiled once in a process. PyTensor keeps Numba's machine code on disk for the next."""
    with _compiling:
        if family not in _compiled:
            _compiled[family] = _compile(family, inputs)
    return _compiled[family]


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
    return Compiled(jit([log_density, gradient]), jit(reported), sum(sizes))


def sample_stack(
    family: Sampleable[Any, Any], inputs: Inputs, tuning: Tuning, seed: int
) -> tuple[Chains, dict[str, Array]]:
    """The draws, and the sampler's statistics of shape (chains, draws), which the stack shares."""
    import nutpie
    import pyarrow as pa
    from nutpie.compiled_pyfunc import from_pyfunc

    model = compiled(family, inputs)
    given = [np.array(value, float, order="C") for value in inputs.values()]
    dimension = len(given[0]) * model.coordinates_per_fit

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
    except KeyboardInterrupt:
        sampler.cancel()
        raise

    def after_tuning(name: str, *shape: int) -> Array:
        """Of shape (chains, draws, thin, *shape)."""
        columns = [pa.array(table.column(name)).slice(tuning.tune) for table in tables]
        flat = [(column.flatten() if shape else column).to_numpy(False) for column in columns]
        return np.reshape(flat, (tuning.chains, tuning.draws, tuning.thin, *shape))

    positions = after_tuning("unconstrained_draw", dimension)[:, :, -1].reshape(-1, dimension)
    constrained = zip(*(model.constrain(*given, position) for position in positions), strict=True)
    values = {
        parameter.name: np.reshape(draws, (tuning.chains, tuning.draws, *draws[0].shape))
        for parameter, draws in zip(family.free_parameters, constrained, strict=True)
    }
    steps = {new: after_tuning(old) for old, new in SAMPLER_STATISTICS.items()}
    statistics = {name: value[:, :, -1] for name, value in steps.items()}
    statistics["diverging"] = steps["diverging"].any(axis=2)
    return Chains.from_values(family.parameters, family.derive(values)), statistics

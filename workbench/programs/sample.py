"""The user's model on one data set, as functions of NumPy arrays."""

from collections import OrderedDict
from collections.abc import Callable, Hashable
from functools import cached_property, partial
from typing import Any, cast

import numpy as np

from workbench.core import Array, InputError, quietly
from workbench.core.arrays.records import blocks

from .compiled import Compiled, Traced
from .fitting import peaks
from .structure.function import PYTENSOR
from .structure.graphs import Graphs, quiet_pymc
from .structure.outline import outline_of
from .structure.reading import Reading

KEPT_COMPILATIONS = 64
CELLS_AT_ONCE = 2**17
LARGEST_BLOCK = 1000

_kept: OrderedDict[Hashable, Compiled | None] = OrderedDict()


def _compiled(model: Any, reading: Reading) -> tuple[Compiled, list[Array]]:
    """Shared by every model with this one's outline. If JAX needs to know the value of a constant
    that was left open, as for a slice, each data set has a compilation of its own."""
    for settled in (reading.settled, None):
        outline = outline_of(model, settled)
        key = outline.key, reading.data_potentials, reading.derived
        if key not in _kept:
            try:
                with quiet_pymc():
                    graphs = Graphs(model, outline, reading.data_potentials, reading.derived)
                    _kept[key] = Compiled(graphs)
            except Exception as error:
                if settled is None:
                    raise InputError(
                        f"{reading.name} cannot be compiled with JAX, which every method here "
                        f"uses. {type(error).__name__}: {str(error).partition(chr(10))[0]}"
                    ) from error
                _kept[key] = None
        _kept.move_to_end(key)
        if len(_kept) > KEPT_COMPILATIONS:
            _kept.popitem(last=False)
        if (compiled := _kept[key]) is not None:
            return compiled, list(outline.inputs.values())
    raise AssertionError


class Sample:
    """Methods take points on a last axis, with any leading ones."""

    def __init__(
        self,
        build: Callable[[], Any],
        reading: Reading,
        design: Array,
        swapped: tuple[Compiled, list[Array]] | None = None,
    ) -> None:
        self._build, self.reading = build, reading
        self.design = design
        """Its rows, without the columns that are observed."""
        with PYTENSOR:
            self.compiled, self.inputs = swapped or _compiled(self.model, reading)
        self.data = np.concatenate([np.empty(0), *(each.ravel() for each in self.inputs)])
        self._found: dict[Hashable, Any] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Sample, (self._build, self.reading, self.design)

    @cached_property
    def model(self) -> Any:
        return self._build()

    def once[R](self, work: Callable[..., R], *more: Hashable) -> R:
        """`work(self, *more)`, which is done only the first time."""
        if (key := (work, *more)) not in self._found:
            self._found[key] = work(self, *more)
        return cast(R, self._found[key])

    def in_blocks(self, function: Traced, points: Array, width: int, *more: Any) -> list[Array]:
        """JAX compiles anew for each number of points, so all go in blocks of one size, which
        depends on the `width` of a point's work."""
        flat = np.asarray(points, float).reshape(-1, points.shape[-1])
        size = int(np.clip(CELLS_AT_ONCE // max(width, 1), 4, LARGEST_BLOCK))
        filled = np.zeros((max(-(-len(flat) // size), 1) * size, flat.shape[1]))
        filled[: len(flat)], filled[len(flat) :] = flat, flat[:1] if len(flat) else 0
        found = [function(self.data, filled[part], *more) for part in blocks(len(filled), size)]
        each = zip(*found, strict=True) if isinstance(found[0], tuple | list) else [found]
        joined = [np.concatenate(parts)[: len(flat)] for parts in each]
        return [array.reshape(points.shape[:-1] + array.shape[1:]) for array in joined]

    def heights(self, positions: Array, with_prior: bool = True, side: int = -1) -> Array:
        """The least that rounding lets each log density be, or with a `side` of 1 the most."""
        return self.in_blocks(self.compiled.heights, positions, self._work, with_prior, side)[0]

    @property
    def _work(self) -> int:
        return 8 * max(self.compiled.terms, len(self.data) // 4, 32)

    def slopes(self, positions: Array, with_prior: bool = True) -> tuple[Array, Array, Array]:
        found = np.asarray(self.compiled.slopes(self.data, positions, with_prior, self.forward))
        count, size = positions.shape
        return found[:, 0], found[:, 1 : size + 1], found[:, size + 1 :].reshape(count, size, size)

    def columns(self, positions: Array) -> Array:
        """Every parameter's entries, derived ones too."""
        found = self.in_blocks(self.compiled.columns, positions, len(self.reading.shown))[0]
        return found[..., self.reading.shown]

    def values(self, positions: Array) -> Array:
        """The free parameters' entries."""
        return self.columns(positions)[..., : self.reading.free_entries]

    def completed(self, values: Array) -> Array:
        """The columns, from the free parameters' entries."""
        if not self.reading.derived:
            return values
        found = self.in_blocks(self.compiled.completed, values, len(self.reading.shown))[0]
        return found[..., self.reading.shown]

    def positions(self, values: Array) -> Array:
        return self.in_blocks(self.compiled.positions, values, values.shape[-1])[0]

    def log_parts(self, values: Array) -> tuple[Array, Array]:
        """The log prior and the log-likelihood."""
        found = self.in_blocks(self.compiled.log_parts, values, self._work)[0]
        return found[..., 0], found[..., 1]

    def pointwise(self, values: Array) -> dict[str, Array]:
        """The log-likelihood's terms, by the name of their observed variable or Potential."""
        found = self.in_blocks(self.compiled.log_terms, values, self._work)[1:]
        return dict(zip(self.compiled.graphs.term_names, found, strict=True))

    def simulate(self, values: Array, rng: np.random.Generator) -> tuple[Array, list[Array]]:
        """The free entries, drawn from the prior for each parameter that is NaN in `values`, and
        then the observed variables."""
        shapes = self.reading.shapes
        parts = np.split(values, np.cumsum([np.prod(s, dtype=int) for s in shapes.values()])[:-1])
        given = {
            name: part.reshape(shapes[name])
            for name, part in zip(shapes, parts, strict=True)
            if not np.isnan(part).all()
        }
        graphs, inputs = self._generating
        free, seen = graphs.simulate(inputs, given, rng)
        return np.concatenate([np.ravel(each) for each in free], dtype=float), seen

    @cached_property
    def _generating(self) -> tuple[Graphs, list[Array]]:
        if self.compiled.graphs.is_whole:
            return self.compiled.graphs, self.inputs
        with PYTENSOR, quiet_pymc():
            return Graphs(self.model, outline_of(self.model, None), (), ()), []

    @cached_property
    def forward(self) -> bool:
        """Whether gradients must be taken in forward mode."""
        if np.isinf(self.data).any():
            return True
        return bool(np.isfinite(self._at_start[0]) and np.isnan(self._at_start).any())

    @cached_property
    def _at_start(self) -> Array:
        points, forward = np.tile(self.reading.start, (peaks.STARTS, 1)), np.isinf(self.data).any()
        return np.asarray(self.compiled.slopes(self.data, points, True, bool(forward)))[0]

    @quietly
    def starts(self, with_prior: bool, rng: np.random.Generator) -> Array:
        """Around the model's initial point. Where the data are impossible there, as they are for
        a uniform distribution that is too short, around the nearest place where they are not."""
        slopes, centre = partial(self.slopes, with_prior=with_prior), self.reading.start
        starts = peaks.scattered(slopes, centre, self.compiled.terms, rng)
        if np.isfinite(slopes(starts)[0]).any():
            return starts
        reach = np.geomspace(0.1, 1e9, 2000)[:, None] ** rng.random((2000, len(centre)))
        tried = centre + reach * rng.standard_normal(reach.shape)
        possible = tried[np.isfinite(self.heights(tried, with_prior))]
        return np.resize(possible, starts.shape) if len(possible) else starts

    @cached_property
    def is_possible(self) -> bool:
        """Whether the posterior's density is positive anywhere that was tried."""
        if np.isfinite(self._at_start[0]) or self.compiled.is_large:
            return bool(np.isfinite(self._at_start[0]))
        return bool(np.isfinite(self.slopes(self.starts(True, np.random.default_rng(0)))[0]).any())

    def search(self, with_prior: bool) -> list[peaks.Climb]:
        """Every start's climb, highest first."""
        return self.once(Sample._search, with_prior)

    def _search(self, with_prior: bool) -> list[peaks.Climb]:
        rng = np.random.default_rng(0)
        slopes = partial(self.slopes, with_prior=with_prior)
        heights = partial(self.heights, with_prior=with_prior)
        return peaks.search(slopes, heights, self.starts(with_prior, rng), rng)

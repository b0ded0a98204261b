"""One fit's chains, by BlackJAX.

The chains advance together, in coordinates where the posterior is about a standard normal. There a
few leapfrog steps reach an independent point, so plain HMC does the work of NUTS at a fraction of
its cost. NUTS is kept for the fits that need it. The coordinates come from the curvature at a mode
and then from the warm-up's own draws, never from the exact posterior.
"""

from dataclasses import dataclass
from functools import partial
from itertools import zip_longest
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from blackjax.adaptation.step_size import dual_averaging_adaptation
from blackjax.mcmc import hmc, nuts

from workbench.core import Array, quietly
from workbench.core.arrays.records import blocks
from workbench.methods.method import Tuning
from workbench.programs.compiled import Compiled, Traced, jit
from workbench.programs.sample import Sample

from . import peaks

BLOCK = 1000
"""The most iterations in one call, so that any number of draws takes one compilation."""
DENSE_UP_TO = 150
QUARTER_TURN = 1.7
"""A trajectory of about π / 2 takes a standard normal to an independent point."""
LONG_PATH = 2.9
CAREFUL = 0.95
"""Where the curvature at the mode misjudged the posterior, it is far from normal. Trajectories are
then longer, and steps small enough to be accepted this often."""
MISJUDGED = 1.25
MOST_STEPS = 64
NEAR_ENOUGH = 0.01
"""To a mode, in log density."""
NEGLIGIBLE_PEAK = 12
"""A mode this far below the best, in log mass, starts no chain."""
STATISTICS = ("diverging", "energy", "n_steps")


def _iterate(compiled: Compiled, use_nuts: bool, forward: bool) -> Traced:
    kernel = (nuts if use_nuts else hmc).build_kernel()

    def run(data: Any, centre: Any, factor: Any, start: Any, settings: Any, bits: Any) -> Any:
        step_size, target, path, adapting, count = settings
        count, (chains, size) = count.astype(int), start.shape
        keys = jax.random.wrap_key_data(bits[:, 1:], impl="threefry2x32")
        lengths = bits[:, 0] / 2.0**31 - 1
        unmoved = compiled.height_on(data)
        adaptation, adapt, settled = dual_averaging_adaptation(target)

        def height(z: Any) -> Any:
            # A matrix product would be a library call, and keep XLA from making one loop of it.
            moved = (factor * z).sum(axis=1) if factor.ndim == 2 else factor * z
            return unmoved(centre + moved)

        def along(point: Any, direction: Any) -> Any:
            value, gradient = compiled.with_gradient(height, forward)(point[0])
            return value, jnp.sum(gradient * direction[0])

        density: Any = height
        if forward:
            (density := jax.custom_jvp(height)).defjvp(along)

        def step(at: Any, carried: Any) -> Any:
            state, tuned, record = carried
            # Varying both keeps a trajectory from returning to where it began.
            stride = jnp.where(adapting, jnp.exp(tuned.log_step_size), step_size)
            steps = jnp.round(path * (1 + lengths[at, 0] / 2) / stride).clip(1, MOST_STEPS)
            more = () if use_nuts else (steps.astype(int),)
            stride *= 1 if use_nuts else 1 + lengths[at, 1] / 5
            state, info = jax.vmap(
                lambda key, each: kernel(key, each, density, stride, jnp.ones(size), *more)
            )(keys[at], state)
            facts = [info.is_divergent, info.energy, info.num_integration_steps]
            row = jnp.column_stack([state.position, *facts])
            return state, adapt(tuned, info.acceptance_rate.mean()), record.at[at].set(row)

        state = jax.vmap(partial(hmc.init, logdensity_fn=density))(start)
        record = jnp.zeros((BLOCK, chains, size + len(STATISTICS)))
        _, tuned, record = jax.lax.fori_loop(0, count, step, (state, adaptation(step_size), record))
        return record, settled(tuned)

    return jit(run)


@dataclass
class _Chains:
    iterate: Traced
    data: Array
    centre: Array
    factor: Array
    """A matrix, or for a large model its diagonal."""
    points: Array
    step_size: float
    target: float
    rng: np.random.Generator
    path: float = QUARTER_TURN

    def advance(self, count: int, adapting: bool) -> Array:
        """Of shape (count, chains, coordinates and statistics)."""
        parts = []
        for part in blocks(count, BLOCK):
            length = part.stop - part.start
            settings = np.array([self.step_size, self.target, self.path, adapting, length])
            bits = self.rng.integers(2**32, size=(BLOCK, len(self.points) + 1, 2), dtype=np.uint32)
            record, tuned = self.iterate(
                self.data, self.centre, self.factor, self.points, settings, bits
            )
            parts.append(np.asarray(record)[:length])
            self.points = parts[-1][-1, :, : len(self.centre)]
            self.step_size = float(tuned) if adapting else self.step_size
        return np.concatenate(parts) if parts[1:] else parts[0]

    def positions(self, points: Array) -> Array:
        dense = self.factor.ndim == 2
        return self.centre + (points @ self.factor.T if dense else points * self.factor)

    @quietly
    def reshape(self, record: Array) -> float:
        """Move to the coordinates that the warm-up's draws suggest. Returns the largest factor by
        which a scale changed. Whatever chance could explain is left as it is."""
        size, seen = len(self.centre), record[len(record) // 5 :, :, : len(self.centre)]
        # Within chains, so that one on another mode does not stretch the others' steps.
        offsets = (seen - seen.mean(axis=0)).reshape(-1, size)
        noise = 3 / len(offsets)
        logs = np.log(offsets.std(axis=0).clip(1e-3))
        scale = np.exp(logs * logs**2 / (logs**2 + noise))
        change, root = np.abs(np.log(scale)).max(), scale
        if self.factor.ndim == 2:
            scaled = offsets / np.exp(logs)
            between = scaled.T @ scaled / len(scaled) * (1 - np.eye(size))
            trust = max(1 - noise * size * (size - 1) / max(np.sum(between**2), 1e-300), 0)
            spreads, axes = np.linalg.eigh(np.eye(size) + trust * between)
            spreads = np.sqrt(spreads.clip(1e-6))
            change, root = (
                max(change, np.abs(np.log(spreads)).max()),
                scale[:, None] * axes * spreads,
            )
            root = root @ axes.T
        dense = root.ndim == 2
        self.points = np.linalg.solve(root, self.points.T).T if dense else self.points / root
        self.factor = self.factor @ root if dense else self.factor * root
        return float(np.exp(change))


@quietly
def _beginning(sample: Sample, chains: int, rng: np.random.Generator) -> tuple[Array, Array, Array]:
    """A centre, a factor, and each chain's first point. Chains start on the modes that separate
    searches find, so that R-hat can see when those differ."""
    if sample.compiled.is_large:
        centre = sample.reading.start
        return centre, np.full(len(centre), 0.3), rng.uniform(-2, 2, (chains, len(centre)))
    starts = sample.starts(True, rng)
    climbs = peaks.climb(sample.slopes, starts, NEAR_ENOUGH, 60)
    if climbs and (factor := climbs[0].factor) is not None:
        more = peaks.further_climbs(sample.slopes, sample.heights, climbs[0], factor, NEAR_ENOUGH)
        climbs = [each for pair in zip_longest(climbs, more) for each in pair if each]
    modes = [(each, each.factor) for each in climbs if each.factor is not None]
    size = starts.shape[1]
    if modes:
        masses = np.array([each.height + np.linalg.slogdet(factor)[1] for each, factor in modes])
        best, factor = modes[masses.argmax()]
        kept = masses > masses.max() - NEGLIGIBLE_PEAK
        centre, places = best.position, np.array([each.position for each, _ in modes])[kept]
    else:
        # A hierarchy's density has no mode: it rises without end down the neck of a funnel.
        ends = [each for each in climbs if each.stopped]
        centre = starts[0]
        curvature = np.abs(np.diag(sample.slopes(starts)[2][0]))
        factor, places = np.diag(np.nan_to_num(curvature**-0.5, nan=1).clip(max=1)), centre[None]
        if ends and np.diag(found := peaks.frame(sample.heights, ends[0])).min() > 1e-7:
            centre, factor, places = ends[0].position, found, ends[0].position[None]
    if size > DENSE_UP_TO:
        factor = np.diag(np.linalg.norm(np.linalg.inv(factor), axis=0) ** -1)
    points = np.resize(np.linalg.solve(factor, (places - centre).T).T, (chains, size))
    spread = points + rng.uniform(-2, 2, points.shape)
    for _ in range(20):
        tried = np.resize(
            centre + spread @ factor.T, (-(-chains // peaks.STARTS), peaks.STARTS, size)
        )
        found = np.concatenate([sample.slopes(each)[0] for each in tried])[:chains]
        if not (lost := ~(found > np.nanmax(found) - 10 * size - NEGLIGIBLE_PEAK)).any():
            break
        spread[lost] = (spread[lost] + points[lost]) / 2
    return centre, factor if size <= DENSE_UP_TO else np.diag(factor), spread


def draw(
    sample: Sample, tuning: Tuning, retries: int, rng: np.random.Generator
) -> tuple[Array, dict[str, Array]]:
    """The columns, in a row for each draw, chain after chain; and the sampler's statistics."""
    compiled, kind = sample.compiled, (retries > 1, sample.forward)
    if kind not in compiled.samplers:
        compiled.samplers[kind] = _iterate(compiled, *kind)
    centre, factor, points = _beginning(sample, tuning.chains, rng)
    size = len(centre)
    chains = _Chains(
        compiled.samplers[kind], sample.data, centre, factor, points, 0.5, tuning.target_accept, rng
    )
    if retries:
        chains.path, chains.target = 1.5 * LONG_PATH, max(chains.target, 0.98)
    # The warm-up ends early once the coordinates have stopped changing.
    window = tuning.tune // 8
    for windows in (2, 2, 3) if window >= 5 else ():
        change = chains.reshape(chains.advance(windows * window, True))
        if change > MISJUDGED:
            chains.path, chains.target = max(chains.path, LONG_PATH), max(chains.target, CAREFUL)
        if change < 2 and not retries:
            break
    if tuning.tune:
        chains.advance(window if window >= 5 else tuning.tune, True)
    record = chains.advance(tuning.draws * tuning.thin, False)
    record = record.reshape(tuning.draws, tuning.thin, tuning.chains, -1).transpose(2, 0, 1, 3)
    statistics = {
        "diverging": record[..., size].any(axis=2),
        "energy": record[:, :, -1, size + 1],
        "step_size": np.full(record.shape[:2], chains.step_size),
        "n_steps": record[:, :, -1, size + 2].astype(int),
    }
    return sample.columns(chains.positions(record[:, :, -1, :size].reshape(-1, size))), statistics

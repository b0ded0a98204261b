"""Mistakes that a check may not see, because they hardly change the posterior."""

from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np

from workbench.core import Array, Belief, Solvable, Statistics, Values, quietly
from workbench.core.parameters import column_names, to_columns

DRAWS = 4000


class Change(NamedTuple):
    """The largest over the columns, in posterior standard deviations and as a share of them."""

    shift: float
    spread: float


@quietly
def mistake_changes(
    family: Solvable[Any, Any],
    prior: Belief,
    data: Statistics,
    columns: Collection[str],
    rng: np.random.Generator,
) -> dict[str, Change]:
    """How far two common mistakes would change these columns of the posterior."""
    posterior, free = family.posterior(prior, data), family.free_parameters
    laws = posterior.marginals()
    shown = [p for p in family.parameters if any(column in columns for column in p.columns)]
    checked = [column in columns for column in column_names(shown)]

    def scores(values: Values) -> Array:
        each = {p.name: laws[p.name].normal_scores(values[p.name]) for p in shown}
        return to_columns(shown, each)[..., checked]

    changes, by_preset = {}, []
    for preset in family.presets().values():
        if (other := family.posterior(preset.for_data(data), data)).proper()[0]:
            marginals = other.marginals()
            low, middle, high = (
                scores({p.name: marginals[p.name].quantiles_at(np.array(z)) for p in shown})
                for z in (-1.0, 0.0, 1.0)
            )
            by_preset.append((np.abs(middle).max(), np.abs((high - low) / 2 - 1).max()))
    # The prior in use may be the only preset, and then there is no other to mistake it for.
    if np.max(by_preset, initial=0) > 1e-9:
        changes["a wrong prior"] = Change(*np.max(by_preset, axis=0).tolist())

    # Without the Jacobian of the usual log or logit transform, the density gains this factor.
    values = family.labelled(posterior.sample(rng, DRAWS), data)
    gaps = [values[p.name] - p.lower for p in free if np.isfinite(p.lower)]
    gaps += [p.upper - values[p.name] for p in free if np.isfinite(p.upper) and not p.simplex]
    if gaps:
        log_factor = -sum(np.log(gap.clip(1e-300)).reshape(DRAWS, -1).sum(axis=1) for gap in gaps)
        tilt, z = (log_factor - np.mean(log_factor)) / DRAWS, scores(values)[:, 0]
        first_order = (float(np.abs(tilt @ moment).max()) for moment in (z, z**2 / 2))
        changes["a lost Jacobian"] = Change(*first_order)
    return changes

"""Mistakes that a check cannot see, because the data swamp them."""

from typing import Any

import numpy as np

from workbench.core import Belief, Exact, Statistics, quietly
from workbench.core.parameters import to_columns

DRAWS = 4000


@quietly
def mistake_shifts(
    family: Exact[Any, Any], prior: Belief, data: Statistics, rng: np.random.Generator
) -> dict[str, float]:
    """How far two common mistakes would move the posterior, in its standard deviations."""
    posterior, free = family.posterior(prior, data), family.free_parameters
    laws = posterior.marginals()

    def scores(values: dict[str, Any]) -> Any:
        return to_columns(free, {p.name: laws[p.name].normal_scores(values[p.name]) for p in free})

    shifts = {}
    if prior.proper()[0] or len(family.presets()) > 1:
        others = [
            family.posterior(preset.for_data(data), data) for preset in family.presets().values()
        ]
        medians = [
            {k: v.ppf(0.5) for k, v in o.marginals().items()} for o in others if o.proper()[0]
        ]
        if moved := max((float(np.abs(scores(median)).max()) for median in medians), default=0):
            shifts["a wrong prior"] = moved * (moved > 1e-9)

    # Without the Jacobian of the usual log or logit transform, the density gains this factor.
    values = posterior.sample(rng, DRAWS)
    gaps = [values[p.name] - p.lower for p in free if np.isfinite(p.lower)]
    gaps += [p.upper - values[p.name] for p in free if np.isfinite(p.upper) and not p.simplex]
    if gaps:
        log_factor = -sum(np.log(gap.clip(1e-300)).reshape(DRAWS, -1).sum(axis=1) for gap in gaps)
        first_order = (log_factor - np.mean(log_factor)) @ scores(values)[:, 0] / DRAWS
        shifts["a lost Jacobian"] = float(np.abs(first_order).max())
    return {mistake: shift for mistake, shift in shifts.items() if shift}

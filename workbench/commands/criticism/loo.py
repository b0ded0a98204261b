"""How well a fit predicts each observation that is left out of it, by ArviZ's PSIS."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from workbench.commands.fit.group import FittedGroup, file_order
from workbench.core import Array, Family, InputError, Values, limits, quietly
from workbench.core.arrays.records import concatenate, repeat, take
from workbench.methods.bayes import BAYES
from workbench.methods.mcmc.sampling import MCMC
from workbench.methods.method import Method, Problem

FEWEST_DRAWS = 1000
MOST_REFITS = 50


@dataclass(frozen=True)
class LeftOut:
    """Each field has an entry for each row of the data, which stands for `weight` observations."""

    outcome: Array
    discrete: Array
    censored: Array
    weight: Array
    elpd: Array
    p_loo: Array
    pareto_k: Array
    refitted: Array
    """Where the Pareto k was too high, and the exact posterior of the other rows was used."""
    doubtful: Array
    """Where it was too high, and nothing could be done."""

    def total(self, terms: Array) -> tuple[float, float]:
        """With its standard error."""
        n, total = self.weight.sum(), self.weight @ terms
        spread = self.weight @ (terms - total / n) ** 2
        return float(total), float(np.sqrt(spread * n / (n - 1))) if n > 1 else np.nan


def left_out(groups: list[FittedGroup]) -> LeftOut:
    found, order = concatenate([_of_group(g) for g in groups]), file_order(groups, repeated=False)
    return take(found, order) if order is not None and len(order) == len(found.elpd) else found


def _method(group: FittedGroup) -> Method[Any]:
    """Exact draws are independent, and no chain can have missed a part of them."""
    if group.request.prior is None:
        raise InputError("It has no posterior, which LOO needs.")
    exact = BAYES.applies(group.family) and group.status(BAYES)
    method = BAYES if exact and (exact == "ok" or not group.analysis.asked(MCMC)) else MCMC
    if (outcome := group.fit(method).status[group.index]).name != "ok":
        raise InputError(f"Its draws would give no sound score. {outcome.reason}")
    return method


@quietly
def _of_group(group: FittedGroup) -> LeftOut:
    from arviz_stats.base import array_stats

    family, sample, method = group.family, group.sample, _method(group)
    if is_reduced := isinstance(family, Family):  # rows that are alike have one score
        rows, places = np.unique(sample.observations, axis=0, return_inverse=True)
    else:
        rows, places = group.rows, sample.weights.cumsum().astype(int) - 1
    limits.require_at_most(
        len(rows), limits.POINTWISE // FEWEST_DRAWS, "For LOO, the number of distinct rows", ""
    )
    outcomes = family.outcomes(rows)
    if family.likelihood_potentials:
        raise InputError("Its likelihood has a Potential, which need not be a distribution.")

    tuning = group.analysis.problem.tuning
    wanted = max(tuning.draws, 1000) if method == BAYES else tuning.draws
    draws = group.draws(method, min(wanted, limits.POINTWISE // len(rows) // tuning.chains))
    logs = _by_row(group.in_blocks(lambda v: family.pointwise(v, rows), draws.values, rows), 1)
    logs = logs.sum(axis=-1).T.reshape(-1, draws.chains, len(draws) // draws.chains)
    efficiency = 1.0
    if method == MCMC:
        efficiency = min(
            np.nanmean(group.fit(method).numbers["ess_bulk"][group.index]) / len(draws), 1
        )

    # An observation whose likelihood is the same at every draw has no tail to fit.
    elpd, k, p_loo = logs[:, 0, 0].copy(), np.zeros(len(logs)), np.zeros(len(logs))
    if (varies := np.ptp(logs, axis=(1, 2)) > 1e-12).any():
        elpd[varies], k[varies], p_loo[varies] = array_stats.loo(logs[varies], r_eff=efficiency)
    high = ~(k <= min(1 - 1 / np.log10(len(draws)), 0.7))
    exact, refitted = elpd.copy(), np.zeros(len(elpd), bool)
    if is_reduced and method == BAYES and high.sum() <= MOST_REFITS:
        # In a small sample the rest may have no posterior, and a low k does not rule that out.
        refitted, tried = high, high | (sample.weights.sum() <= family.dimension + 1)
        if tried.any():
            exact[tried] = _exactly(group, rows, np.bincount(places.ravel(), sample.weights), tried)
        p_loo[high] += elpd[high] - exact[high]
        elpd[high] = exact[high]
    if not np.isfinite(exact).all():
        raise InputError("With one observation left out, the rest give it no finite score.")

    censored = {name: np.zeros(value.shape, bool) for name, value in outcomes.items()}
    found = LeftOut(
        _by_row(outcomes, 0),
        _by_row({k: np.full(v.shape, group.is_discrete(k)) for k, v in outcomes.items()}, 0),
        _by_row(censored | family.censored(rows), 0),
        *(np.ones(len(elpd)), elpd, p_loo, k, refitted, high & ~refitted),
    )
    if len(elpd) != len(rows):
        return found
    return replace(take(found, places.ravel()), weight=sample.weights)


def _by_row(variables: Values, axis: int) -> Array:
    """Observed variables side by side on a last axis, since a row is left out as a whole."""
    flat = [v if v.ndim > axis else v[..., None] for v in variables.values()]
    if len({each.shape[axis] for each in flat}) > 1:
        raise InputError("Its observed variables differ in length, so they form no rows.")
    return np.concatenate([each.reshape(*each.shape[: axis + 1], -1) for each in flat], axis=-1)


def _exactly(group: FittedGroup, rows: Array, weights: Array, which: Array) -> Array:
    """One refit for each of these rows, in a batch, under the prior that all the rows had."""
    family, places = group.family, np.flatnonzero(which)
    others = weights - (np.arange(len(rows)) == places[:, None])
    data = family.statistics(np.broadcast_to(rows, (len(places), *rows.shape)), others)
    law = Problem(family, data, repeat(group.prior, len(places))).solved(BAYES).predictive
    if family.beside:
        return family.log_scores(law, rows[places]).diagonal()
    return law.logpdf(rows[places])

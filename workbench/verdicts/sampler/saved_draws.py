"""The sampler check for draws from outside, which may be rounded and may lack some columns."""

import zlib
from dataclasses import dataclass
from typing import Any

import numpy as np

from workbench.core import Array, Belief, Parametric, Values, quietly
from workbench.core.arrays.chains import Sorted
from workbench.core.arrays.randomness import stream
from workbench.core.arrays.records import take

from .check import MOST_LUMPED, Scored, by_chain, judge, pivot_scores
from .check_outcome import Check
from .rounding import float_cells, repeats, saved_cells, unround
from .scores import kolmogorov_distance, normal_scores

MOST_BLUR = 0.02
"""The share of a column's variance that rounding may leave unknown in a check that passes."""
MOST_JOINT_BLUR = 0.2
"""The same for a pivot, over the root of the number of draws. Unrounding restores each column's
law but not their joint one, and this keeps the harm under a third of a Monte Carlo error."""


@dataclass(frozen=True)
class SavedCheck:
    check: Check
    columns: list[str]
    unchecked: list[str]
    """Free parameters, or entries of them, that the draws neither hold nor imply."""


@quietly
def check_saved(
    family: Parametric[Any], posterior: Belief, saved: dict[str, Array], alpha: float
) -> SavedCheck:
    """`saved` holds draws of shape (chains, draws) for some of the family's columns."""
    # Under one seed for all draws, its luck would raise or lower the level of every check alike.
    rng = stream(zlib.crc32(b"".join(each.tobytes() for each in saved.values())), "unrounding")
    marginals = posterior.marginals()
    chains = len(next(iter(saved.values())))
    # Draws are unrounded twice. How far the two results differ is what rounding has lost.
    twins: dict[str, Array] = {}
    scores, facts = [], []
    for parameter in family.parameters:
        for at, column in enumerate(parameter.columns):
            if column not in saved:
                continue
            law = take(marginals[parameter.name].flat(), np.s_[at : at + 1])
            draws, bounds = saved[column].ravel(), (parameter.lower, parameter.upper)
            if cells := saved_cells(draws, bounds):
                twins[column] = np.array([unround(law, draws, cells, rng) for _ in range(2)])
            else:
                cells, twins[column] = float_cells(draws), np.array([draws, draws])
            (found, ascending, lumped), (other, _, _) = (
                normal_scores(law, Sorted.of(twin[None])) for twin in twins[column]
            )
            coarse = lumped[0] > MOST_LUMPED or _blur(found, other)[0] > MOST_BLUR
            scores.append(found[None])
            distance = kolmogorov_distance(ascending)[0]
            facts.append((*bounds, repeats(law, draws, cells), distance, coarse))
    lower, upper, copies, distances, too_coarse = np.transpose(facts)

    versions = [_values(family, {k: v[twin] for k, v in twins.items()}) for twin in range(2)]
    lacking = [p for p in family.free_parameters if p.name not in versions[0]]
    joined = by_chain(scores, chains)
    pivots, sharp = joined[:, :0], np.ones(0, bool)
    if not lacking and (parts := [pivot_scores(posterior, v, {})[1] for v in versions])[0]:
        pivots, others = (np.concatenate(part, axis=1) for part in parts)
        sharp = _blur(pivots, others)[0] <= MOST_JOINT_BLUR / np.sqrt(pivots.shape[-1])
        pivots = by_chain([pivots], chains)[:, sharp]
    scored = Scored(
        np.array([[saved[column] for column in twins]]),
        np.column_stack([lower, upper]),
        joined,
        pivots,
        0,
        copies[None],
        np.array([distances.max()]),
        lumped=np.array([too_coarse.any() or (len(sharp) > 1 and not sharp.all())]),
        joint_lumped=np.array([too_coarse.any()]),
    )
    return SavedCheck(
        judge(scored, alpha),
        [_free_name(family, column, twins) for column in twins],
        [column for p in lacking for column in p.columns if column not in saved],
    )


def _blur(scores: Array, others: Array) -> Array:
    """Half the mean squared difference. A score that only one of the two has counts as unknown."""
    one_only = np.isnan(scores) != np.isnan(others)
    return np.asarray((np.nan_to_num(scores - others) ** 2 / 2 + one_only).mean(axis=-1))


def _values(family: Parametric[Any], columns: dict[str, Array]) -> Values:
    """The parameters that these columns give whole or imply, as a belief takes them."""
    given = {
        p.name: np.stack([columns[c] for c in p.columns], axis=-1)[:, None]
        if p.labels
        else columns[p.name][:, None]
        for p in family.parameters
        if all(column in columns for column in p.columns)
    }
    return family.from_derived(given) | given


def _free_name(family: Parametric[Any], column: str, columns: dict[str, Array]) -> str:
    """A number that stands in for a free one has the same scores, and is listed as that one."""
    alone = _values(family, {column: columns[column][0]})
    stands_for = [p.name for p in family.free_parameters if p.name in alone and not p.labels]
    return next((name for name in stands_for if name not in columns), column)

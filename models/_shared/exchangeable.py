"""Models whose components, or states, can trade labels without changing the likelihood."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import Any, Self, cast

import numpy as np

from workbench.core import Array, Setup, Values, quietly
from workbench.core.arrays.records import take
from workbench.core.iterative import Iterative
from workbench.core.samples import Observed, Rows


class Exchangeable(Iterative):
    """The ML estimate's components are put in order of their means. Any other values, a draw or
    the truth alike, are then labelled so that each component is most like the estimate's.

    That rule depends on the data and the values alone, so calibration holds under it.
    """

    @abstractmethod
    def means(self, values: Values) -> Array:
        """Of shape (..., components): what they are ordered by."""

    @abstractmethod
    def permuted(self, values: Values, order: Array) -> Values:
        """With component `order[..., k]` in place k."""

    @abstractmethod
    def mismatch(self, estimate: Values, values: Values, sample: Rows) -> Array:
        """Of shape (batch, k, j): minus the log-likelihood that is expected of the rows of the
        estimate's component k, were they put down to component j of `values`."""

    def as_numbered(self, given: Mapping[str, Any]) -> Values:
        """A user's values, checked, in the user's order."""
        return self.read_free(given)

    def read_values(self, given: Mapping[str, Any]) -> Values:
        return self.derive(self.as_numbered(given))

    @classmethod
    def build_given(cls, setup: Setup) -> tuple[Self, Values]:
        family = cast(Self, cls.build_truth(setup.unfixed(), setup.fixed))
        return family, family.as_numbered(setup.fixed)

    def derive(self, values: Values) -> Values:
        return self.permuted(values, self.means(values).argsort(axis=-1))

    @quietly
    def labelled(self, values: Values, data: Observed) -> Values:
        values = self.derive(values)
        *draws, fits, size = self.means(values).shape
        flat = {
            name: value.reshape(-1, fits, *value.shape[len(draws) + 1 :])
            for name, value in values.items()
        }
        orders = np.tile(np.arange(size), (int(np.prod(draws)), len(data.n), 1))
        for fit, sample in enumerate(data.samples):
            if (climb := self.climb(sample)) and np.isfinite(climb.log_likelihoods[-1]):
                own = take(flat, np.s_[:, fit % fits])
                orders[:, fit] = cheapest(self.mismatch(self.derive(climb.path[-1]), own, sample))
        each = {
            name: np.broadcast_to(value, (*draws, len(data.n), *value.shape[len(draws) + 1 :]))
            for name, value in values.items()
        }
        return self.permuted(each, orders.reshape(*draws, len(data.n), size))


def cheapest(costs: Array) -> Array:
    """For each square matrix, the column to give each row so that the total is least."""
    from scipy.optimize import linear_sum_assignment

    # An impossible pairing must not swamp the digits of the possible ones.
    finite = np.isfinite(costs)
    worst = np.abs(costs).sum(axis=(1, 2), where=finite, keepdims=True)
    costs = np.where(finite, costs, 2 * worst + 1)
    orders = costs.argmin(axis=-1)
    for at in np.flatnonzero((np.diff(np.sort(orders)) == 0).any(axis=-1)):
        orders[at] = linear_sum_assignment(costs[at])[1]
    return orders

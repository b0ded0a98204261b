"""Parzen windows: the average of a small bump about each observation."""

from dataclasses import dataclass

import numpy as np

from workbench.core import Array, InputError, Parameter, Setup, quietly
from workbench.core.density import Density, Smoothed

from ._shared.windows import NO_SPREAD, box_windows, gaussian_windows, robust_spread

WIDEST = 2.5
"""The largest multiple of Scott's width that cross-validation tries."""
OUTLYING = 0.01
"""No row's density counts as less than this share of a typical row's."""
MOST_PROBES = 300
MOST_NEIGHBOURS = 2000


@dataclass(frozen=True)
class Parzen(Density):
    """A smooth density, from a window about each observation."""

    name = "parzen"

    window: str
    rule: str
    """`cv`, `scott`, `fixed`, or `h1` for a width of h₁ / √n."""
    width: float = 0
    """A Gaussian window's sd, or a box's side."""

    @classmethod
    def with_options(cls, setup: Setup) -> "Parzen":
        setup.allow(options=("window", "width", "h1"))
        window = setup.choice_option("window", ("gaussian", "box"))
        if "h1" in setup.options and "width" in setup.options:
            raise InputError("Give width or h1, not both.")
        key, rule = ("h1", "h1") if "h1" in setup.options else ("width", "fixed")
        if key == "width" and isinstance(setup.options.get("width", "cv"), str):
            return cls(window, setup.choice_option("width", ("cv", "scott")))
        return cls(window, rule, float(Parameter(key, lower=0).read(setup.options[key])[0]))

    def rule_in_words(self) -> str:
        widths = {
            "cv": "a cross-validated width",
            "scott": "Scott's width",
            "fixed": f"width {self.width:g}",
            "h1": f"width {self.width:g} / √n",
        }
        return f"{self.window} windows of {widths[self.rule]}"

    def width_power(self, columns: int) -> float | None:
        return {"fixed": None, "h1": -1 / 2}.get(self.rule, -1 / (columns + 4))

    def estimate(self, rows: Array) -> Smoothed | str:
        n, columns = rows.shape
        if self.rule in ("fixed", "h1"):
            widths = np.full(columns, self.width / (np.sqrt(n) if self.rule == "h1" else 1))
        elif np.ptp(rows, axis=0).all():
            spreads = _cross_validated(rows) if self.rule == "cv" else rows.std(axis=0, ddof=1)
            widths = spreads * n ** (-1 / (columns + 4))
            widths *= np.sqrt(12) if self.window == "box" else 1  # the side of a box with that sd
        else:
            return NO_SPREAD
        return Smoothed(
            (box_windows if self.window == "box" else gaussian_windows)(rows, widths),
            {"width": widths},
        )


@quietly
def _cross_validated(rows: Array) -> Array:
    """The spreads that give Scott's rule the best leave-one-out likelihood.

    A value's copies are left out with it, or ties would drive the width to zero. A floor under the
    density keeps a lone outlier from widening every window to reach it. A large sample is stood
    in for by a random part, since the answer hardly depends on n.
    """
    from scipy.spatial.distance import cdist

    ordered = rows[np.lexsort(rows.T)]
    some = ordered[np.random.default_rng(0).permutation(len(rows))[:MOST_NEIGHBOURS]]
    (n, columns), spreads = some.shape, robust_spread(rows)
    units = (some - ordered[len(rows) // 2]) / spreads * n ** (1 / (columns + 4))
    squares = cdist(units[:MOST_PROBES], units, "sqeuclidean").astype(np.float32)
    squares[squares == 0] = np.inf
    squares.sort()
    nearest = float(np.median(squares[:, 0])) ** 0.5
    if not np.isfinite(nearest):
        return spreads
    neighbours = max(min(round(n**0.5), np.isfinite(squares).sum(axis=1).min()), 1)
    reach = float(np.median(squares[:, neighbours - 1])) ** 0.5
    floor = OUTLYING * neighbours / reach**columns

    def score(factor: float) -> float:
        sums = np.exp(squares * np.float32(-0.5 / factor**2)).sum(axis=1, dtype=float)
        return float(np.log(sums / factor**columns + floor).mean())

    coarse = np.geomspace(min(nearest, WIDEST) / 2, WIDEST, 12)
    best, step = max(coarse, key=score), coarse[1] / coarse[0]
    return spreads * max(np.geomspace(best / step, min(best * step, WIDEST), 11), key=score)

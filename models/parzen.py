"""Parzen windows: the average of a small bump about each observation."""

from dataclasses import dataclass

import numpy as np

from workbench.core import Array, InputError, Parameter, Setup, quietly
from workbench.core.density import Density, Smoothed

from ._windows import NO_SPREAD, box_windows, gaussian_windows

FACTORS = np.geomspace(0.04, 2.5, 25)
"""The multiples of Scott's width that cross-validation tries."""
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
    def build(cls, setup: Setup) -> "Parzen":
        setup.allow(options=("window", "width", "h1"))
        window = setup.choice_option("window", ("gaussian", "box"))
        if "h1" in setup.options and "width" in setup.options:
            raise InputError("Give width or h1, not both.")
        key, rule = ("h1", "h1") if "h1" in setup.options else ("width", "fixed")
        if key == "width" and isinstance(setup.options.get("width", "cv"), str):
            return cls(window, setup.choice_option("width", ("cv", "scott")))
        return cls(window, rule, float(Parameter(key, lower=0).read(setup.options[key])[0]))

    def describe(self) -> str:
        widths = {
            "cv": "a cross-validated width",
            "scott": "Scott's width",
            "fixed": f"width {self.width:g}",
            "h1": f"width {self.width:g} / √n",
        }
        return f"{self.window} windows of {widths[self.rule]}"

    def estimate(self, rows: Array) -> Smoothed | str:
        n, columns = rows.shape
        if self.rule in ("fixed", "h1"):
            widths = np.full(columns, self.width / (np.sqrt(n) if self.rule == "h1" else 1))
        elif np.ptp(rows, axis=0).all():
            widths = rows.std(axis=0, ddof=1) * n ** (-1 / (columns + 4))
            widths *= _cross_validated_factor(rows) if self.rule == "cv" else 1
            widths *= np.sqrt(12) if self.window == "box" else 1  # the side of a box with that sd
        else:
            return NO_SPREAD
        return Smoothed(
            (box_windows if self.window == "box" else gaussian_windows)(rows, widths),
            {"width": widths},
        )


@quietly
def _cross_validated_factor(rows: Array) -> float:
    """The multiple of Scott's width with the best leave-one-out likelihood.

    A value's copies are left out with it, or ties would drive the width to zero. A large sample
    is stood in for by a random part, since the multiple hardly depends on n.
    """
    from scipy.spatial.distance import cdist

    ordered = rows[np.lexsort(rows.T)]
    some = ordered[np.random.default_rng(0).permutation(len(rows))[:MOST_NEIGHBOURS]]
    n, columns = some.shape
    units = (some - some[0]) / rows.std(axis=0, ddof=1) / n ** (-1 / (columns + 4))
    squares = cdist(units[:MOST_PROBES], units, "sqeuclidean")
    squares[squares == 0] = np.inf
    nearest = squares.min(axis=1)
    beyond = (squares - nearest[:, None])[np.isfinite(nearest)].astype(np.float32)

    def score(factor: float) -> float:
        logs = np.log(np.exp(beyond * np.float32(-0.5 / factor**2)).sum(axis=1)) - nearest[
            np.isfinite(nearest)
        ] / (2 * factor**2)
        return float(logs.mean() - columns * np.log(factor)) if len(logs) else -abs(np.log(factor))

    return float(max(FACTORS, key=score))

"""One panel of a parameter's posterior."""

from typing import Any

import numpy as np

from workbench.store.tables.curves import Curve, Curves
from workbench.text.wording import percent
from workbench.views.canvas import Axes
from workbench.views.looks import DATA, TRUTH, density_ceiling, line_look, method_look
from workbench.views.marks import draw_within, set_height

PRIOR: dict[str, Any] = {"color": TRUTH, "linestyle": (0, (1, 1.2)), "linewidth": 1.8}
ON_AXIS: dict[str, Any] = {"linestyle": "", "markersize": 6, "clip_on": False, "zorder": 6}


def interval_of(curves: Curves) -> tuple[float, float] | None:
    return next(((each.x[0], each.x[-1]) for each in curves.where(view="interval")), None)


def drawable(curves: Curves) -> Curves:
    """Without a mark that is undefined or infinite, or a prior that has no known marginal."""
    return Curves(c for c in curves if np.isfinite(c.y if c.series == "prior" else c.x).any())


def draw_posterior(ax: Axes, curves: Curves, level: float = 0.95) -> None:
    """Takes the curves of one parameter at one size."""
    curves = drawable(curves)
    own = curves.where(view="posterior")
    found, peak = own.by_series(), density_ceiling(own.where(series="bayes") or own) / 1.08
    for curve in curves.where(view="ingredients"):
        if curve.series == "prior":
            draw_within(ax, curve.x, curve.y, label="prior", **PRIOR)
        else:
            draw_within(ax, curve.x, peak * curve.y, label="likelihood", **line_look("ml"))
    if "bayes" in found:
        ax.plot(*found["bayes"].xy, label="posterior", **line_look("bayes", linewidth=2.2))
    for interval in curves.where(view="interval"):
        if interval.series in found:
            _shade(ax, found[interval.series], interval, level)
    for series, curve in found.items():
        if series == "truth":
            ax.axvline(curve.x[0], ymax=0.88, color=DATA, linewidth=1, label="truth")
        elif series == "ml":
            ax.plot(curve.x, [0], label="ML estimate", **method_look("ml", **ON_AXIS))
        elif series != "bayes":
            outline = line_look("mcmc", linestyle="-", linewidth=0.9, zorder=2.4)
            ax.plot(*curve.xy, label="MCMC draws" if series == "mcmc" else "draws", **outline)
    set_height(ax, 1.1 * density_ceiling(own))
    ax.locator_params(axis="x", nbins=5 if len(ax.figure.axes) > 2 else 7)


def _shade(ax: Axes, density: Curve, interval: Curve, level: float) -> None:
    (low, mean, high), style = interval.x, method_look(interval.series, **ON_AXIS)
    low, high = max(low, density.x[0]), min(high, density.x[-1])
    inside = (low < density.x) & (density.x < high)
    first, last = np.interp([low, high], *density.xy)
    x, y = [low, *density.x[inside], high], [first, *density.y[inside], last]
    label = f"{percent(level, 6)} interval"
    ax.fill_between(x, y, color=style["color"], alpha=0.2, linewidth=0, label=label)
    if density.x[0] <= mean <= density.x[-1]:
        style |= {"zorder": 6.1, "markersize": 5}
        ax.plot(mean, 0, label="posterior mean", **style)

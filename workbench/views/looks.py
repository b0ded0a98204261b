"""Colours, dashes and labels, the same in every figure."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from workbench.store.manifest import CaseRecord
from workbench.store.tables.curves import Curve

# Okabe and Ito's colours, which stay apart for colour-blind readers; the dashes do so in grey.
COLOURS = ["#0072B2", "#D55E00", "#009E73"]
"""Of Bayes, ML and MCMC, and of nothing else."""
CLASS_COLOURS = [
    "#DDA520", "#882255", "#9C8ADE", "#667722", "#E78AC3", "#8C510A", "#444444", "#AA4499",
]  # fmt: skip
"""For whatever is not a method: classes, components, priors, cases and families."""
DASHES: list[Any] = ["-", (0, (5, 1.5)), (0, (1, 1.2)), (0, (5, 1.5, 1, 1.5))]
MARKERS = "os^DvPX*"
# Later ones lie on top, with gaps through which the earlier ones show. MCMC's beads are wider than
# the exact line that they follow, and far enough apart that the two colours do not blend.
METHOD_LOOKS: dict[str, dict[str, Any]] = {
    "bayes": {"color": COLOURS[0], "linestyle": "-", "marker": "o", "zorder": 2.5},
    "ml": {"color": COLOURS[1], "linestyle": (0, (3.5, 2)), "marker": "s", "zorder": 2.52},
    "mcmc": {
        "color": COLOURS[2],
        "linestyle": (0, (1, 3)),
        "marker": "^",
        "zorder": 2.51,
        "linewidth": 3.2,
    },
    "density": {
        "color": "#332288",
        "linestyle": "-",
        "marker": "v",
        "zorder": 2.54,
        "linewidth": 1.3,
    },
}
SAMPLERS = ["nuts", "advi", "metropolis", "slice", "smc", "numpyro", "blackjax", "hmc"]
TRUTH = "#777777"
DATA = "#222222"
THEORY: dict[str, Any] = {
    "color": "#222222",
    "linewidth": 0.8,
    "linestyle": (0, (4, 3)),
    "zorder": 5,
}
HOLLOW: dict[str, Any] = {"linestyle": "", "markerfacecolor": "none", "markersize": 11}
"""For MCMC's points, where they lie on Bayes's."""


def other_colour(position: int) -> str:
    return CLASS_COLOURS[position % len(CLASS_COLOURS)]


def other_look(position: int, **changes: Any) -> dict[str, Any]:
    """For the nth of several things that are not methods."""
    return {
        "color": other_colour(position),
        "linestyle": DASHES[position % len(DASHES)],
        "marker": MARKERS[position % len(MARKERS)],
        "zorder": 2.5 + position / 100,  # dashes over solid lines, so that both show
    } | changes


def method_look(method: str, among: Sequence[str] = (), **changes: Any) -> dict[str, Any]:
    """The same for a method in every figure. One that the workbench does not know takes a look
    that no other `among` has."""
    if method in METHOD_LOOKS:
        return METHOD_LOOKS[method] | changes
    if method == "nutpie":  # the sampler behind MCMC
        return METHOD_LOOKS["mcmc"] | {"linestyle": "-", "linewidth": 1.8} | changes
    if method in SAMPLERS:
        return other_look(SAMPLERS.index(method), **changes)
    known = [*METHOD_LOOKS, "nutpie", *SAMPLERS]
    taken = {SAMPLERS.index(name) for name in among if name in SAMPLERS}
    free = [at for at in range(len(among) + 1) if at not in taken]
    strangers = [name for name in [*among, method] if name not in known]
    return other_look(free[strangers.index(method)], **changes)


def line_look(method: str, **changes: Any) -> dict[str, Any]:
    return method_look(method, marker="", **changes)


def literal(text: str, most: int = 200) -> str:
    """Text that Matplotlib shows as written: a `$` would start mathematics."""
    text = "".join(c if c.isprintable() or c == "\n" else " " for c in text)
    return (text if len(text) <= most else text[: most - 1] + "…").replace("$", r"\$")


def axis_label(record: CaseRecord, parameter: str) -> str:
    words = record.words(parameter)
    has_room = record.unit and "," not in record.unit and len(words + record.unit) < 28
    return literal(f"{words}, for {record.unit}" if has_room else words, 40)


def value_label(record: CaseRecord) -> str:
    return literal(record.unit.partition(", ")[0] or record.predicted.removeprefix("the "), 40)


def column_label(record: CaseRecord) -> str:
    return literal(record.unit or "value", 30)


def coordinate_labels(record: CaseRecord) -> list[str]:
    return [
        f"column {name}" if name.isdigit() else literal(name, 30) for name in record.coordinates
    ]


def density_ceiling(curves: Iterable[Curve]) -> float:
    """A height that shows each curve's body, though one may rise without limit at an end."""
    tops = [
        min(y[np.isfinite(y)].max(), (1.5 if len(y) > 60 else 1e9) * body.max())
        for y in (curve.y for curve in curves)
        for inner in [y[max(2, len(y) // 40) : -max(2, len(y) // 40)]]
        if len(body := inner[np.isfinite(inner)])
    ]
    return 1.08 * max(tops, default=0) or 1

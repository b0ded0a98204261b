"""Colours, dashes and labels, the same in every figure."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from workbench.store.manifest import CaseRecord
from workbench.store.tables.curves import Curve

# Okabe and Ito's colours, which stay apart for colour-blind readers; the dashes do so in grey.
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#333333", "#882255"]
# Apart from the methods' colours, which boundaries and densities keep.
CLASS_COLOURS = [
    "#E69F00", "#882255", "#56B4E9", "#999933", "#CC79A7", "#44AA99", "#332288", "#888888",
]  # fmt: skip
DASHES: list[Any] = ["-", (0, (5, 1.5)), (0, (1, 1.2)), (0, (5, 1.5, 1, 1.5))]
MARKERS = "os^DvPX*"
ORDER = ["bayes", "ml", "mcmc"]
SAMPLER_ORDER = [
    "nuts",
    "advi",
    "nutpie",
    "metropolis",
    "slice",
    "smc",
    "numpyro",
    "blackjax",
    "hmc",
]
TRUTH = "#777777"
THEORY: dict[str, Any] = {
    "color": "#222222",
    "linewidth": 0.8,
    "linestyle": (0, (4, 3)),
    "zorder": 5,
}


def look(position: int) -> dict[str, Any]:
    return {
        "color": COLOURS[position % len(COLOURS)],
        "linestyle": DASHES[position % len(DASHES)],
        "marker": MARKERS[position % len(MARKERS)],
        "zorder": 2.5 + position / 100,  # dashes over solid lines, so that both show
    }


def method_look(method: str, among: Sequence[str] = (), **changes: Any) -> dict[str, Any]:
    """The same for a method in every figure. One that the workbench does not know takes a look
    that no other `among` has."""
    known = {name: at for order in (ORDER, SAMPLER_ORDER) for at, name in enumerate(order)}
    if method == "density":  # dashes would hide how rough such an estimate is
        return look(4) | {"color": "#332288", "linewidth": 1.3} | changes
    if method in known:
        return look(known[method]) | changes
    taken = {known[name] for name in among if name in known}
    free = [at for at in range(len(among) + 1) if at not in taken]
    return (
        look(free[[name for name in [*among, method] if name not in known].index(method)]) | changes
    )


def line_look(method: str, **changes: Any) -> dict[str, Any]:
    return method_look(method, marker="", **changes)


def literal(text: str, most: int = 200) -> str:
    """Text that Matplotlib shows as written: a `$` would start mathematics."""
    text = "".join(c if c.isprintable() or c == "\n" else " " for c in text)
    return (text if len(text) <= most else text[: most - 1] + "…").replace("$", r"\$")


def axis_label(record: CaseRecord, parameter: str) -> str:
    return literal(
        f"{parameter}, for {record.unit}"
        if record.unit and "," not in record.unit and len(parameter + record.unit) < 28
        else parameter,
        34,
    )


def coordinate_labels(record: CaseRecord) -> list[str]:
    return [
        f"column {name}" if name.isdigit() else literal(name, 30) for name in record.coordinates
    ]


def density_ceiling(curves: Iterable[Curve]) -> float:
    """A height that shows each curve's body, though one may rise without limit at an end."""
    tops = [
        min(y[np.isfinite(y)].max(), (1.5 if len(y) > 60 else 1e9) * body.max())
        for y in (curve.y for curve in curves)
        if len(body := y[2:-2][np.isfinite(y[2:-2])])
    ]
    return 1.08 * max(tops, default=0) or 1

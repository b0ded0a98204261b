"""The histogram, CDF and Q–Q plots of a goodness-of-fit result."""

from functools import partial
from typing import Any

import polars as pl
from matplotlib.figure import Figure

from workbench.store.manifest import CaseRecord

from .density_views import by_series, density_ceiling
from .gof_text import finding
from .style import THEORY, Drawing, add_legend, literal, look, wrapped_grid


def drawings(
    document: dict[str, Any], pictured: list[tuple[CaseRecord, pl.DataFrame]]
) -> list[Drawing]:
    caption = (
        "Each candidate at its ML estimate. A family that fits follows the diagonal of the Q–Q "
        "plot."
    )
    return [Drawing("gof", finding(document), caption, partial(_figure, *pictured[0]))]


def _figure(record: CaseRecord, curves: pl.DataFrame) -> Figure:
    figure, (density, cdf, quantiles) = wrapped_grid(3)
    found = {view: by_series(curves.filter(view=view)) for view in ("density", "cdf", "quantiles")}
    if "data" in found["density"]:
        density.fill(*found["density"]["data"], color="#d5d5d5", linewidth=0, label="data")
    cdf.step(*found["cdf"]["data"], where="post", color="#999999", linewidth=2.5)
    for position, name in enumerate(found["quantiles"]):
        line: dict[str, Any] = look(position) | {"marker": ""}
        marks: dict[str, Any] = look(position) | {"linestyle": "", "markersize": 2.5}
        density.plot(*found["density"][name], label=literal(name), **line)
        cdf.plot(*found["cdf"][name], **line)
        quantiles.plot(*found["quantiles"][name], **marks)
    ends = found["cdf"]["data"][0][[0, -1]]
    quantiles.plot(ends, ends, **THEORY)
    unit = literal(record.unit or "value", 30)
    density.set(
        xlabel=unit, ylabel="density", ylim=(0, density_ceiling(list(found["density"].values())))
    )
    cdf.set(xlabel=unit, ylabel="share at or below")
    quantiles.set(xlabel="the model's quantile", ylabel=unit)
    add_legend(figure)
    return figure

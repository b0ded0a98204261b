"""The histogram, CDF and Q–Q plots of a goodness-of-fit result."""

from functools import partial

from workbench.store.case_result import CaseResult
from workbench.store.manifest import CaseRecord
from workbench.store.tables.curves import Curves
from workbench.views.canvas import Drawing, Figure, add_legend, wrapped_grid
from workbench.views.looks import THEORY, density_ceiling, literal, other_look
from workbench.views.predictive.cdf import draw_gap

from .text import Ranking, finding


def gof_drawing(result: Ranking, case: CaseResult) -> Drawing:
    caption = (
        "Each candidate at its ML estimate. A family that fits follows the diagonal of the Q–Q "
        "plot; quantiles far beyond the data are off its edge."
    )
    return Drawing("gof", finding(result), caption, partial(_figure, case.record, case.curves))


def _figure(record: CaseRecord, curves: Curves) -> Figure:
    figure, (density, cdf, quantiles) = wrapped_grid(3)
    found = {
        view: {c.series: c.xy for c in curves.where(view=view)}
        for view in ("density", "cdf", "quantiles")
    }
    if "data" in found["density"]:
        density.fill(*found["density"]["data"], color="#d5d5d5", linewidth=0, label="data")
    cdf.step(*found["cdf"]["data"], where="post", color="#999999", linewidth=2.5)
    for position, name in enumerate(found["quantiles"]):
        line = other_look(position, marker="")
        marks = other_look(position, linestyle="", markersize=2.5 if position else 5.5)
        density.plot(*found["density"][name], label=literal(name), **line)
        cdf.plot(*found["cdf"][name], **line)
        quantiles.plot(*found["quantiles"][name], **marks)
    ends = found["cdf"]["data"][0][[0, -1]]
    quantiles.plot(ends, ends, label="a perfect fit", **THEORY)
    # The data set the range, or one family's wild quantiles would flatten the rest.
    margin = 0.25 * (ends[1] - ends[0])
    quantiles.set_xlim(ends[0] - margin, ends[1] + margin)
    unit = literal(record.unit or "value", 30)
    density.set(
        xlabel=unit, ylabel="density", ylim=(0, density_ceiling(curves.where(view="density")))
    )
    cdf.set(xlabel=unit, ylabel="share at or below")
    for gap, fitted in zip(curves.where(view="gap"), density.lines, strict=False):
        # A shorter gap goes on top, since two may be at one place.
        draw_gap(cdf, gap, color=fitted.get_color(), zorder=7 - abs(gap.y[1] - gap.y[0]))
        cdf.set_title("Bars mark each KS gap")
    quantiles.set(xlabel="the model's quantile", ylabel=unit)
    add_legend(figure)
    return figure

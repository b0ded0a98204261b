"""The histogram, CDF and Q–Q plots of a goodness-of-fit result."""

from functools import partial

import numpy as np

from workbench.commands.outputs.report import Report
from workbench.core import quietly
from workbench.core.arrays.records import evenly_spaced
from workbench.store.case_result import CaseResult
from workbench.store.manifest import CaseRecord
from workbench.store.tables.curves import Curves
from workbench.views.canvas import Drawing, Figure, wrapped_grid
from workbench.views.looks import THEORY, column_label, density_ceiling, literal, other_look
from workbench.views.predictive.cdf import draw_gap, largest_gap

from .command import GofResult
from .text import finding

POINTS = 300


class GofReport(Report[GofResult]):
    @quietly
    def pictured(self) -> list[tuple[CaseRecord, Curves]]:
        values, n, curves = self.result._ascending, self.result.n, Curves()
        ranks = np.array(evenly_spaced(n, POINTS))
        margin, (distinct, counts) = np.ptp(values) / 20, np.unique(values, return_counts=True)
        x = np.linspace(values[0] - margin, values[-1] + margin, POINTS)
        curves.add_data_histogram(n, "density", values, np.ones(n), whole=not (values % 1).any())
        curves.add(
            n, "cdf", "", "data", np.append(values[0], values[ranks]), np.append(0, (ranks + 1) / n)
        )
        for candidate in self.result.models:
            if (law := candidate.distribution) is not None:
                points = np.unique(x.round()) if law.discrete else x
                curves.add(n, "density", "", candidate.model, points, law.pdf(points))
                curves.add(n, "cdf", "", candidate.model, x, law.cdf(x))
                gap = largest_gap(law, distinct, counts.cumsum() / n, self.result.step)
                curves.add(n, "gap", "", candidate.model, *gap)
                curves.add(
                    n, "quantiles", "", candidate.model, law.ppf((ranks + 0.5) / n), values[ranks]
                )
        record = CaseRecord(
            source=self.result.data["origin"],
            sizes=[n],
            unit=self.result.data["unit"],
        )
        return [(record, curves)]

    def drawings(self, cases: list[CaseResult]) -> list[Drawing]:
        caption = (
            "Each candidate at its ML estimate. A family that fits follows the diagonal of the Q–Q "
            "plot; quantiles far beyond the data are off its edge."
        )
        draw = partial(_figure, cases[0].record, cases[0].curves)
        return [Drawing("gof", finding(self.result), caption, draw)]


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
    unit = column_label(record)
    density.set(
        xlabel=unit, ylabel="density", ylim=(0, density_ceiling(curves.where(view="density")))
    )
    cdf.set(xlabel=unit, ylabel="share at or below")
    for gap, fitted in zip(curves.where(view="gap"), density.lines, strict=False):
        # A shorter gap goes on top, since two may be at one place.
        draw_gap(cdf, gap, color=fitted.get_color(), zorder=7 - abs(gap.y[1] - gap.y[0]))
        cdf.set_title("Bars mark each KS gap")
    quantiles.set(xlabel="the model's quantile", ylabel=unit)
    return figure

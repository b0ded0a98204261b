"""The figures of a single fit."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl
from matplotlib.figure import Figure
from scipy.special import ndtri

from workbench.store.manifest import CaseRecord

from .blocks import Document
from .density_views import axis_label, by_series, density_ceiling, line_look, posterior_figure
from .fit_text import METHODS, misfits_shape
from .predictive_views import predictive_figure
from .search_views import search_drawings
from .style import THEORY, TRUTH, Drawing, add_legend, literal, look, method_look, wrapped_grid
from .wording import as_float, method_name, number, percent, span

MOST_PARAMETERS = 6
MOST_GROUPS = 40


def drawings(document: Document, pictured: list[tuple[CaseRecord, pl.DataFrame]]) -> list[Drawing]:
    groups = document.get("groups")
    found = [_forest(document)] if groups else []
    for record, curves in pictured:
        group = record.labels.get("group")
        found += _of_one(
            groups[group] if groups else document, record, curves, f" ({group})" if groups else ""
        )
    return found


def _of_one(
    document: Document, record: CaseRecord, curves: pl.DataFrame, suffix: str
) -> list[Drawing]:
    def parameters(view: str) -> list[str]:
        drawn = curves.filter(pl.col("y").is_not_nan(), view=view)["parameter"]
        return drawn.unique(maintain_order=True).to_list()[:MOST_PARAMETERS]

    drawings, level = [], percent(record.level, 6)
    if "predictive" in curves["view"]:
        title = "The data, and what each method predicts"
        if (agreement := document["agreement"]) and agreement["total_variation"] is not None:
            title = (
                "The plug-in and Bayesian predictives are "
                f"{number(agreement['total_variation'], 2)} apart"
            )
        title = (
            f"The {document['model']} model misfits these data"
            if misfits_shape(document)
            else title
        )
        caption = (
            "The data, under each method's distribution for the next observation. Distance is "
            "total variation."
        )
        drawings.append(
            Drawing(
                "predictive",
                title + suffix,
                caption,
                partial(predictive_figure, record, curves, record.sizes),
            )
        )
    drawings += [
        replace(each, title=each.title + suffix) for each in search_drawings(record, curves)
    ]
    if shown := parameters("posterior"):
        summary = (document.get("bayes") or document["mcmc"])["parameters"][shown[0]]
        title = f"With {level} probability, {shown[0]} lies in {span(summary)}{suffix}"
        caption = "Each parameter's marginal posterior."
        drawings.append(
            Drawing(
                "posterior",
                title,
                caption,
                partial(posterior_figure, record, curves, shown, record.sizes),
            )
        )
    if shown := parameters("priors"):
        means = [each["parameters"][shown[0]]["estimate"] for each in document["priors"]]
        known = sorted(float(mean) for mean in means if mean is not None)
        ends = " to ".join(dict.fromkeys(map(number, known[:1] + known[-1:]))) or "undefined"
        title = f"Across the priors, the estimate of {shown[0]} is {ends}"
        caption = "The exact posterior under each prior. A thin line is the prior, if it is proper."
        draw = partial(_priors_figure, record, curves, shown)
        drawings.append(Drawing("priors", title + suffix, caption, draw))
    if shown := parameters("profile"):
        peak = number(document["ml"]["parameters"][shown[0]]["estimate"], 6)
        caption = (
            "The log-likelihood below its peak, with the other parameters at their best for each "
            "value."
        )
        title = f"The likelihood peaks at {shown[0]} = {peak}{suffix}"
        drawings.append(
            Drawing("profile", title, caption, partial(_profile_figure, record, curves, shown))
        )
    return drawings


def _priors_figure(record: CaseRecord, curves: pl.DataFrame, parameters: list[str]) -> Figure:
    figure, axes = wrapped_grid(len(parameters))
    for ax, parameter in zip(axes, parameters, strict=True):
        after, before, marks = (
            by_series(curves.filter(view=view, parameter=parameter))
            for view in ("priors", "before", "posterior")
        )
        for position, (name, curve) in enumerate(after.items()):
            # The second look is ML's.
            style: dict[str, Any] = look(position + bool(position)) | {"marker": ""}
            ax.plot(*curve, label=literal(name, 40), **style)
            if name in before:
                ax.plot(*before[name], color=style["color"], linewidth=0.7)
        if before:
            ax.plot([], [], color=TRUTH, linewidth=0.7, label="thin: the prior")
        if "ml" in marks:
            ax.axvline(marks["ml"][0][0], label="ML estimate", **line_look("ml"))
        top = density_ceiling(list(after.values()))
        ax.set(xlabel=axis_label(record, parameter), ylabel="density", ylim=(0, top))
        ax.locator_params(nbins=5)
    add_legend(figure)
    return figure


def _profile_figure(record: CaseRecord, curves: pl.DataFrame, parameters: list[str]) -> Figure:
    figure, axes = wrapped_grid(len(parameters))
    drop = ndtri((1 + record.level) / 2) ** 2 / 2
    for ax, parameter in zip(axes, parameters, strict=True):
        x, y = by_series(curves.filter(view="profile", parameter=parameter))["ml"]
        ax.plot(x, y, label="profile log-likelihood", **line_look("ml"))
        ax.axhline(-drop, label=f"{percent(record.level, 6)} likelihood-ratio cut", **THEORY)
        ax.set(
            xlabel=axis_label(record, parameter),
            ylabel="log-likelihood − its peak",
            ylim=(-2.6 * drop, 0.15 * drop),
        )
        ax.locator_params(axis="x", nbins=5)
    add_legend(figure)
    return figure


def _forest(document: Document) -> Drawing:
    title = "Each group's estimates"
    decision = document.get("decision", {})
    if decision.get("winner") and decision["parameter"] in _forest_parameters(document):
        extreme = "lowest" if decision["lower_is_better"] else "highest"
        title += f": {decision['winner']} has the {extreme} {decision['parameter']}"
    caption = (
        f"Estimates with {percent(document['level'], 6)} intervals. Two intervals can overlap "
        "although the difference is clear."
    )
    return Drawing("forest", title, caption, partial(_forest_figure, document))


def _forest_parameters(document: Document) -> list[str]:
    first = next(iter(document["groups"].values()))
    return list(next(first[method] for method in METHODS if method in first)["parameters"])[:3]


def _forest_figure(document: Document) -> Figure:
    winner = document.get("decision", {}).get("winner")
    shown = sorted(document["groups"], key=lambda name: name != winner)[:MOST_GROUPS]
    groups = {name: group for name, group in document["groups"].items() if name in shown}
    first = next(iter(groups.values()))
    methods = [method for method in METHODS if method in first]
    parameters = _forest_parameters(document)
    figure, axes = wrapped_grid(len(parameters), sharey=True)
    figure.set_figheight(1.8 + 0.5 * len(groups))
    unit = document["data"]["unit"]
    for ax, parameter in zip(axes, parameters, strict=True):
        for position, method in enumerate(methods):
            summaries = [group[method]["parameters"][parameter] for group in groups.values()]
            estimate, lower, upper = (
                [as_float(s[key]) for s in summaries] for key in ("estimate", "lower", "upper")
            )
            rows = np.arange(len(groups)) + (position - (len(methods) - 1) / 2) * 0.22
            style = method_look(method)
            ax.hlines(rows, lower, upper, color=style["color"])
            ax.plot(
                estimate,
                rows,
                label=method_name(method),
                **method_look(method, linestyle="", markersize=6),
            )
        ax.set_yticks(range(len(groups)), [literal(name, 30) for name in groups])
        ax.set(
            xlabel=literal(f"{parameter}, for {unit}" if unit else parameter, 34),
            ylim=(len(groups) - 0.4, -0.6),
        )
        ax.locator_params(axis="x", nbins=4)
        ax.grid(True, axis="x")
    add_legend(figure)
    return figure

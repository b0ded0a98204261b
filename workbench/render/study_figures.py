"""Which figures a study gets: those that its config lists, or its kind's defaults."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from workbench.store.stored import Stored
from workbench.studies.config import FigureTable

from .class_views import class_figure
from .curve_view import curve_drawings
from .density_views import plane_figure, posterior_figure, samplers_figure, steps_figure
from .predictive_views import predictive_figure, predictive_grid
from .sampler_findings import calibration_of
from .search_views import search_drawings
from .series import CaseView, case_views
from .style import Drawing
from .wording import distinguishing, method_name, number

MOST_PICTURED_CASES = 4
DEFAULT_VIEWS = {
    "convergence": ["posterior", "predictive"],
    "samplers": ["posterior"],
    "calibration": ["ranks"],
    "classification": ["regions", "classes"],
}
DEFAULT_CURVES = {
    "convergence": [
        "tv_to_bayes",
        "kl",
        "estimation_error",
        "ise",
        "log_loss",
        "test_error",
        "agree",
        "estimate",
        "squared_error",
        "covered",
        "tv_to_normal",
        "ks_to_bayes",
    ],
    "samplers": ["ks_to_bayes", "ess_per_second"],
    "classification": ["error", "log_loss"],
    "timing": ["learning_seconds", "deciding_seconds"],
}


def study_drawings(stored: Stored, specs: list[FigureTable]) -> list[Drawing]:
    views, kind = case_views(stored), stored.manifest.kind
    priors = len({view.record.labels["prior"] for view in views}) > len(
        {view.record.labels.get("model") for view in views}
    )
    specs = specs or [
        *(FigureTable.read({"view": view}) for view in DEFAULT_VIEWS.get(kind, [])),
        *(
            FigureTable(view="curve", measure=m, compare="prior" if priors else None)
            for m in DEFAULT_CURVES.get(kind, [])
        ),
    ]
    drawings: list[Drawing] = []
    for spec in specs:
        chosen = [view for view in views if spec.where.items() <= view.record.labels.items()]
        if spec.view == "curve":
            drawings += curve_drawings(chosen, spec) if chosen else []
            continue
        if spec.view in ("classes", "regions"):
            drawings += _classes(stored, chosen, spec)
            continue
        if spec.view == "predictive" and spec.compare and chosen:
            drawings.append(_predictive_grid(stored, chosen[:6], spec))
            continue
        for view in chosen[:MOST_PICTURED_CASES]:
            for drawing in (
                _ranks(stored, view, spec)
                if spec.view == "ranks"
                else _densities(stored, view, spec)
            ):
                title = spec.title or drawing.title
                title += f" ({view.name})" if len(chosen) > 1 else ""
                drawings.append(
                    replace(drawing, title=title, caption=spec.caption or drawing.caption)
                )
    return drawings


def _spread_sizes(stored_sizes: list[int], most: int) -> list[int]:
    """A few sizes, close enough that the last posterior is more than a line beside the first."""
    sizes = [n for n in stored_sizes if n <= 120 * max(stored_sizes[0], 3)] or stored_sizes
    sizes = sizes if len(sizes) >= most else stored_sizes[:most]
    return [sizes[at] for at in np.unique(np.linspace(0, len(sizes) - 1, most).round().astype(int))]


def _densities(stored: Stored, view: CaseView, spec: FigureTable) -> Iterator[Drawing]:
    if spec.view in ("em", "peaks", "hidden"):
        own = stored.curves(view.index).filter(pl.col("view").is_in([spec.view, "predictive"]))
        for n in spec.sizes or view.record.sizes[-1:]:
            yield from search_drawings(view.record, own.filter(n=n))
        return
    record, curves = view.record, stored.curves(view.index).filter(view=spec.view)
    if spec.methods:
        curves = curves.filter(
            pl.col("series").is_in(
                [*spec.methods, "truth", "data", "before", "likelihood", "after"]
            )
        )
    drawn = curves.filter(pl.col("y").is_not_nan())["n"].unique().sort().to_list()
    if not drawn or curves["series"].is_in(["truth", "data"]).all():
        return
    sizes = [n for n in spec.sizes if n in drawn] or (
        drawn[:6] if spec.view == "steps" else _spread_sizes(drawn, 4)
    )
    parameters = [
        p for p in spec.parameters or record.free_columns[:3] if p in curves["parameter"]
    ] or record.free_columns[:1]
    one_sample = "One growing sample: replicate 0."
    match spec.view:
        case "posterior" if stored.manifest.kind == "samplers":
            n, parameter = sizes[0], parameters[-1]
            methods = spec.methods or view.methods
            errors = {
                m: s.mean[record.sizes.index(n)]
                for m in methods
                if (s := view.series(m, "ks_to_bayes"))
            }
            title = (
                f"At n = {n:,}, {method_name(max(errors, key=lambda m: errors[m]))} strays "
                "furthest from the exact posterior"
            )
            draw = partial(
                samplers_figure, record, stored.curves(view.index).filter(n=n), parameter, methods
            )
            yield Drawing(
                "posterior", title, f"Each sampler's draws of {parameter}, for replicate 0.", draw
            )
        case "posterior":
            if not parameters:
                return
            title = f"The posterior at n = {sizes[0]:,}"
            width = view.series("bayes", "width", parameters[0]) or view.series(
                "mcmc", "width", parameters[0]
            )
            if width and len(sizes) > 1:
                first, last = (width.median[record.sizes.index(n)] for n in (sizes[0], sizes[-1]))
                change = (
                    f"sharpens: typically {number(first / last, 2)} times narrower"
                    if last < first
                    else "is no narrower"
                )
                title = f"The posterior {change} at n = {sizes[-1]:,} than at n = {sizes[0]:,}"
            caption = f"{one_sample} Each row shares its horizontal axis."
            yield Drawing(
                "posterior",
                title,
                caption,
                partial(posterior_figure, record, curves, parameters, sizes),
            )
        case "predictive":
            title = "Predictions for the next observation"
            if gap := view.series("ml", "tv_to_bayes"):
                known = [(n, g) for n in sizes if np.isfinite(g := gap.mean[record.sizes.index(n)])]
                ends = [
                    f"{number(g, 2)} at n = {n:,}" for n, g in dict.fromkeys(known[:1] + known[-1:])
                ]
                title = (
                    f"On average, the plug-in differs from Bayes by {' and '.join(ends)}"
                    if ends
                    else title
                )
            caption = (
                f"{one_sample} The title gives the total variation between the two, averaged over "
                "replicates."
            )
            yield Drawing(
                "predictive", title, caption, partial(predictive_figure, record, curves, sizes)
            )
        case "steps":
            caption = (
                "Each column's posterior is the next one's prior. The likelihood is that of the "
                "new observations alone, scaled to its peak."
            )
            yield Drawing(
                "steps",
                "Prior × likelihood gives the posterior, step by step",
                caption,
                partial(steps_figure, record, curves, sizes),
            )
        case "plane":
            yield Drawing(
                "plane",
                "The joint posterior contracts as n grows",
                one_sample,
                partial(plane_figure, record, curves, sizes),
            )


def _predictive_grid(stored: Stored, views: list[CaseView], spec: FigureTable) -> Drawing:
    names = distinguishing([view.record.labels for view in views])
    cases = [
        (name, view.record, stored.curves(view.index))
        for name, view in zip(names, views, strict=True)
    ]
    draw = partial(predictive_grid, cases, spec.sizes or _spread_sizes(views[0].record.sizes, 4))
    return Drawing(
        "predictive",
        spec.title or "Each estimate as n grows",
        spec.caption or "One growing sample: replicate 0.",
        draw,
    )


def _classes(stored: Stored, views: list[CaseView], spec: FigureTable) -> Iterator[Drawing]:
    """A panel for each case and size."""
    panels = []
    for view, name in zip(
        views, distinguishing([view.record.labels for view in views]), strict=True
    ):
        curves = stored.curves(view.index).filter(view=spec.view)
        if spec.methods:
            curves = curves.filter(pl.col("series").is_in([*spec.methods, "truth", "data"]))
        sizes = (
            spec.sizes or curves.filter(pl.col("series") != "data")["n"].unique().sort().to_list()
        )
        panels += [
            (
                ", ".join(filter(None, [name, f"n = {n:,}" if len(sizes) > 1 or not name else ""])),
                curves.filter(n=n),
            )
            for n in sizes
        ]
    if panels:
        record = views[0].record
        title = (
            "Decision boundaries"
            if spec.view == "regions"
            else f"Class densities of {record.coordinates[0]}"
        )
        hidden = len(record.coordinates) > 1 + (spec.view == "regions")
        caption = "Replicate 0's training rows, and what each method learns from them." + (
            " The other features are integrated out." if hidden else ""
        )
        yield Drawing(
            spec.view,
            spec.title or title,
            spec.caption or caption,
            partial(class_figure, spec.view, record, panels[:9]),
        )


def _ranks(stored: Stored, view: CaseView, spec: FigureTable) -> Iterator[Drawing]:
    from .arviz_views import ranks_figure

    fits = stored.fits(view.index)
    caption = (
        "ArviZ's rank ECDF less the uniform one. A right sampler stays near zero: a hump means a "
        "shift and an S a wrong spread. The p-values on the panels are ArviZ's, each on its own."
    )
    for method in spec.methods or view.methods:
        for n in spec.sizes or view.record.sizes[:MOST_PICTURED_CASES]:
            own = fits.filter(method=method, n=n)
            found = calibration_of(own, view.record.alpha)
            doubt = "may not be" if found.suspect else "look like"
            claim = "are not" if found.verdict == "fail" else doubt
            title = f"At n = {n:,}, the ranks under {method_name(method)} {claim} a right sampler's"
            yield Drawing("ranks", title, caption, partial(ranks_figure, own))

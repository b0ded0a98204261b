"""The figures of a single fit."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from workbench.store.case_result import CaseResult
from workbench.store.manifest import CaseRecord
from workbench.text.wording import method_name, number, percent, span
from workbench.views.canvas import Drawing, Figure, wrapped_grid
from workbench.views.looks import TRUTH, axis_label, literal, method_look
from workbench.views.view import VIEWS, FigureTable

from .answers import Fitted
from .chosen_figures import ON_REQUEST
from .text.agreement import misfits_shape

MOST_PARAMETERS = 6
MOST_GROUPS = 40


def fit_drawings(result: Fitted, cases: list[CaseResult]) -> Iterator[Drawing]:
    if result.groups and not result.is_evaluation:
        yield _forest(result, cases[0].record)
    for case in cases:
        group = case.record.labels.get("group")
        for spec in _figures(result.groups[group] if group else result, case):
            for drawing in VIEWS[spec.view].drawings([case], spec):
                yield replace(drawing, title=drawing.title + f" ({group})" * bool(group))


def _predictive(result: Fitted, case: CaseResult) -> FigureTable:
    table, drawn = partial(FigureTable, view="predictive"), case.curves.where(view="predictive")
    has_data = bool(drawn.where(series="data") or case.curves.where(view="sample"))
    has_rates, predicted = bool(case.curves.where(view="rates")), case.record.predicted
    if drawn.by_series().keys() <= {"data"}:
        return table(title="The data alone", caption="No method has a density to draw.")
    if result.given:
        title = "The data, and the given model" if has_data else "What the given model predicts"
        return table(title=title, caption="Nothing is fitted to the data.")
    if has_rates and result.prediction and (exposure := result.prediction.exposure):
        predicted += f", with an exposure of {number(exposure)}"
    title, caption = f"What each method predicts for {predicted}", "Each method's distribution."
    if has_data:
        title = "The data, and what each method predicts"
        caption = f"The data, under each method's distribution for {predicted}."
    if has_rates or not result.n:
        return table(title=title, caption=caption)
    if misfits_shape(result):
        return table(title=f"The {result.model} model misfits these data", caption=caption)
    if result.agreement and np.isfinite(distance := result.agreement.total_variation):
        caption += f" ML's and Bayes's differ by at most {number(distance, 2)} in any chance."
        return table(caption=caption)
    return table(title=title, caption=caption)


def _figures(result: Fitted, case: CaseResult) -> Iterator[FigureTable]:
    """The views that were stored, each titled with what this fit found."""

    named = case.record.named

    def parameters(view: str) -> tuple[str, ...]:
        return tuple(case.curves.where(view=view).drawn().parameters()[:MOST_PARAMETERS])

    yield FigureTable(view="rates")
    yield _predictive(result, case)
    yield FigureTable(view="ppc")
    yield from (FigureTable(view=view) for view in ("em", "responsibilities", "hidden", "states"))
    if (shown := parameters("posterior")) and (answer := result.bayes or result.mcmc):
        ends = span(answer.parameters[shown[0]])
        title = f"With {percent(result.level, 6)} probability, {named(shown[0])} lies in {ends}"
        caption = (
            "Each parameter's marginal posterior. A likelihood is scaled to its height, with the "
            "other parameters at their best."
        )
        if not result.n:
            title, caption = f"Under the prior, w{title[1:]}", "With no data, it is the posterior."
        yield FigureTable(view="posterior", title=title, caption=caption, parameters=shown)
    if shown := parameters("priors"):
        means = [each.parameters[shown[0]].estimate for each in result.priors]
        ends = " to ".join(dict.fromkeys(number(end.reduce(means)) for end in (np.fmin, np.fmax)))
        title = f"Across the priors, the estimate of {named(shown[0])} is {ends}"
        yield FigureTable(view="priors", title=title, parameters=shown)
    if (shown := parameters("profile")) and result.ml:
        peak = number(result.ml.parameters[shown[0]].estimate, 6)
        title = f"The likelihood peaks where {named(shown[0])} is {peak}"
        yield FigureTable(view="profile", title=title, parameters=shown)
    yield from (FigureTable(view=view) for view in ON_REQUEST if case.curves.where(view=view))


def _forest(result: Fitted, record: CaseRecord) -> Drawing:
    title = "Each group's estimates"
    decision = result.decision
    if decision and decision.winner and decision.parameter in _forest_parameters(result):
        extreme = "lowest" if decision.lower_is_better else "highest"
        title += f": {decision.winner} has the {extreme} {record.words(decision.parameter)}"
    caption = (
        f"Estimates with {percent(result.level, 6)} intervals. Two intervals can overlap "
        "although the difference is clear."
    )
    return Drawing("forest", title, caption, partial(_forest_figure, result, record))


def _forest_parameters(result: Fitted) -> list[str]:
    first = next(iter(result.groups.values()))
    return list(next(iter(first.answers.values())).parameters)[:3]


def _forest_figure(result: Fitted, record: CaseRecord) -> Figure:
    winner = result.decision and result.decision.winner
    shown = sorted(result.groups, key=lambda name: name != winner)[:MOST_GROUPS]
    groups = {name: group for name, group in result.groups.items() if name in shown}
    first = next(iter(groups.values()))
    methods = list(first.answers)
    parameters = _forest_parameters(result)
    figure, axes = wrapped_grid(len(parameters), sharey=True)
    figure.set_figheight(1.8 + 0.5 * len(groups))
    for ax, parameter in zip(axes, parameters, strict=True):
        for position, method in enumerate(methods):
            summaries = [group.answers[method].parameters[parameter] for group in groups.values()]
            estimate, lower, upper = np.transpose(
                [(s.estimate, s.lower, s.upper) for s in summaries]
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
            xlabel=axis_label(record, parameter),
            ylim=(len(groups) - 0.4, -0.6),
        )
        ax.locator_params(axis="x", nbins=4)
        ax.grid(True, axis="x")
    axes[0].plot([], [], color=TRUTH, label=f"{percent(result.level, 6)} interval")
    return figure

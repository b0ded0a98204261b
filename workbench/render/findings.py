"""A study's verdict in plain words, computed from its summary."""

from collections.abc import Iterator
from itertools import groupby

import numpy as np

from workbench.core import Array, counted, wilson
from workbench.measures.agreement import SHARE_OF_REPLICATES, agreement_size
from workbench.store.stored import Stored

from .blocks import Block, Heading, Paragraph
from .class_findings import class_findings, timing_findings
from .model_findings import model_findings
from .sampler_findings import calibration_findings, sampler_findings, sampler_health
from .series import CaseView, Series, case_views
from .wording import joined, method_name, number, percent, sizes_text

MOST_CASES = 12
CLEAR = 2.0
"""A difference is called only when it is this many Monte Carlo errors from none."""
WASHED_OUT = 0.1
"""In posterior standard deviations."""


def findings(stored: Stored) -> list[Block]:
    views, kind = case_views(stored), stored.manifest.kind
    blocks: list[Block] = [*_prior_findings(views), *model_findings(views)]
    for view in views[:MOST_CASES]:
        blocks += [Heading(view.name)] if view.name else []
        if kind == "samplers":
            blocks += sampler_findings(view)
        elif kind in ("classification", "timing"):
            blocks += timing_findings(view) if kind == "timing" else class_findings(view)
        elif kind == "calibration":
            blocks += calibration_findings(view, stored.fits(view.index))
        else:
            blocks += [
                *_agreement(view),
                *_wrong_model(view),
                *_better_predictor(view),
                *sampler_health(view),
                *_undefined(view),
            ]
    if len(views) > MOST_CASES:
        blocks.append(
            Paragraph(f"{len(views) - MOST_CASES} more cases are in summary.csv.", "note")
        )
    return blocks


def _agreement(view: CaseView) -> Iterator[Block]:
    agree, distance, outside = (
        view.series("ml", name) for name in ("agree", "tv_to_bayes", "outside_99")
    )
    if not (agree and distance and outside):
        yield from _one_method(view)
        return
    low, high = wilson(agree.mean * agree.count, agree.count.astype(float), 0.95)
    size, latest, earliest = (agreement_size(agree.n, shares) for shares in (agree.mean, low, high))
    largest = f"{agree.n[-1]:,}"
    if size is None:
        yield Paragraph(
            f"ML and Bayes do not yet agree at n = {largest}, the largest size.", "verdict"
        )
        share = (
            f"There, {percent(agree.mean[-1])} of replicates agree, and {SHARE_OF_REPLICATES:.0%} "
            f"are needed. "
            if agree.count[-1] > 1
            else ""
        )
    else:
        yield Paragraph(f"ML and Bayes agree from n = {size:,}.", "verdict")
        doubt = f"{earliest:,} to {f'{latest:,}' if latest else f'beyond {largest}'}"
        doubt = "does not change that size" if earliest == latest else f"allows {doubt}"
        share = (
            f"From there on, at least {SHARE_OF_REPLICATES:.0%} of replicates agree (Monte Carlo "
            f"error {doubt}). "
        )
    known = np.flatnonzero(np.isfinite(distance.mean))
    if not len(known):
        return
    first, last = known[0], known[-1]
    text = (
        f"{share}The two predictives are {number(distance.mean[first], 2)} apart in total "
        f"variation at n = {distance.n[first]:,}"
    )
    text += (
        f" and {number(distance.mean[last], 2)} at n = {distance.n[last]:,}" if last > first else ""
    )
    text += (
        f"; the tolerance is {view.record.tolerance:g}. At n = {distance.n[first]:,}, Bayes puts "
    )
    text += f"{percent(outside.mean[first], 2)} outside the plug-in's 99% region."
    if size is None and distance.mean[last] <= view.record.tolerance:
        text += (
            " Close predictives are not enough: the posterior must also be narrow, and small "
            "probabilities must match."
        )
    yield Paragraph(text)
    if size is not None and (width := view.series("bayes", "width", view.record.columns[0])):
        yield Paragraph(
            f"At n = {size:,} the {percent(view.record.level, 6)} interval for "
            f"{view.record.columns[0]} is {number(width.mean[width.n == size][0], 2)} wide on "
            "average. Whether that is narrow enough depends on your purpose, not on their "
            "agreeing."
        )


def _wrong_model(view: CaseView) -> Iterator[Block]:
    method, record = view.methods[min(1, len(view.methods) - 1)], view.record
    if not record.model_error or not (rest := view.series(method, "estimation_error")):
        return
    yield Paragraph(
        f"The model is wrong: no n takes the loss below {number(record.model_error)} nats.",
        "verdict",
    )
    text = (
        f"That is model error. At n = {rest.n[-1]:,}, estimation adds only "
        f"{number(rest.mean[-1], 2)} for {method_name(method)}."
    )
    coverage = {
        column: found
        for column in record.free_columns[:MOST_CASES]
        if (found := view.series(method, "covered", column)) and np.isfinite(found.mean[-1])
    }
    if coverage:
        worst = max(coverage, key=lambda column: abs(coverage[column].mean[-1] - record.level))
        text += (
            f" Its {percent(record.level, 6)} interval for {worst} covers the nearest model's "
            f"value in {percent(coverage[worst].mean[-1], 2)} of replicates."
        )
    yield Paragraph(text)


def _one_method(view: CaseView) -> Iterator[Block]:
    """With nothing to agree with, say how the first method improves."""
    method, column = view.methods[0], next(iter(view.record.columns), "")
    error = view.series(method, "squared_error", column)
    choices = [
        (error, 0.5, f"root-mean-square error in {column}"),
        (view.series(method, "ise"), 1, "integrated squared error"),
        (view.series(method, "log_loss"), 1, "held-out log loss"),
    ]
    for series, power, name in choices:
        if series:
            places = dict.fromkeys((0, len(series.n) - 1))
            ends = [
                f"{number(series.mean[at] ** power, 2)} at n = {series.n[at]:,}" for at in places
            ]
            owner = f"{method_name(method)}'s" if column else "The"
            yield Paragraph(f"{owner} {name} is {joined(ends)}.", "verdict" if column else "plain")
            return


def winners(gap: Series, wins: Series) -> Array:
    """+1 where Bayes predicts better, −1 where ML does, and 0 where the replicates cannot tell.

    The mean paired difference decides. Where it has no Monte Carlo error, the win rate does.
    """
    with np.errstate(all="ignore"):
        by_rate = (wins.mean - 0.5) * 2 * np.sqrt(wins.defined)
        strength = np.where(np.isfinite(gap.mcse), gap.mean / gap.mcse, by_rate)
    return np.where(
        np.isinf(gap.mean),
        np.sign(gap.mean),
        np.sign(np.nan_to_num(strength)) * (np.abs(strength) > CLEAR),
    )


def _better_predictor(view: CaseView) -> Iterator[Block]:
    gap, wins = view.series("ml", "loss_gap"), view.series("ml", "bayes_wins")
    if not (gap and wins) or gap.count[0] < 2:
        return
    winner = winners(gap, wins)
    outcomes = {
        1: "Bayes predicts better at",
        -1: "ML predicts better at",
        0: "Neither predicts measurably better at",
    }
    defined = gap.defined > 0
    sentences = [
        f"{words} {sizes_text(found, gap.n)}."
        for side, words in outcomes.items()
        if (found := (winner == side) & defined).any()
    ]
    if gap.infinite.any():
        worst = int(np.argmax(gap.infinite))
        sentences.append(
            "The plug-in called something impossible that is not, and so scored an infinite loss, "
            f"in some replicates at {sizes_text(gap.infinite > 0, gap.n)} ({gap.infinite[worst]:,} "
            f"of {gap.count[worst]:,} at n = {gap.n[worst]:,}, where Bayes won "
            f"{percent(wins.mean[worst])})."
        )
    for curve in view.record.theory:
        endless = np.array([value is None for value in curve.values]) & defined
        if (curve.method, curve.measure) == ("ml", "kl") and endless.any():
            sentences.append(
                f"Theory makes the plug-in's mean loss infinite at {sizes_text(endless, gap.n)}, "
                "though each replicate's is finite."
            )
    yield Paragraph(" ".join(sentences))


def _undefined(view: CaseView) -> Iterator[Block]:
    for method in view.methods[:2] if view.record.columns else ():
        lower = view.series(
            method, "estimate" if method == "ml" else "lower", view.record.columns[0]
        )
        if lower and lower.undefined.any():
            cause = (
                "the data do not determine an estimate"
                if method == "ml"
                else "the posterior is improper"
            )
            yield Paragraph(
                f"{method_name(method)} is undefined in {counted(lower.undefined.sum(), 'fit')}, "
                f"at {sizes_text(lower.undefined > 0, lower.n)}, because {cause}. Means "
                "leave them out.",
                "note",
            )


def _prior_findings(views: list[CaseView]) -> Iterator[Block]:
    def others(view: CaseView) -> list[str]:
        return [value for key, value in view.record.labels.items() if key != "prior"]

    for labels, group in [(k, list(g)) for k, g in groupby(views, others)][:MOST_CASES]:
        if len(group) < 2 or "bayes" not in group[0].methods:
            continue
        gaps = []
        for column in group[0].record.free_columns[:MOST_CASES]:
            means, sds = (
                np.array(
                    [
                        found.mean
                        for view in group
                        if (found := view.series("bayes", measure, column))
                    ]
                )
                for measure in ("estimate", "sd")
            )
            with np.errstate(all="ignore"):
                gaps.append(np.ptp(means, axis=0) / sds.min(axis=0))
        gap, sizes = np.max(gaps, axis=0), np.array(group[0].record.sizes)
        size = agreement_size(sizes, (gap < WASHED_OUT).astype(float))
        subject = f"For {', '.join(labels)}, the" if labels else "The"
        outcome = (
            f"stops mattering from n = {size:,}"
            if size is not None
            else f"still matters at n = {sizes[-1]:,}"
        )
        yield Paragraph(f"{subject} choice of prior {outcome}.", "verdict")
        if len(known := np.flatnonzero(np.isfinite(gap))):
            yield Paragraph(
                f"The priors' average estimates are up to {number(gap[known[0]], 2)} posterior sd "
                f"apart at n = {sizes[known[0]]:,} and {number(gap[known[-1]], 2)} at n = "
                f"{sizes[known[-1]]:,}; under {WASHED_OUT} counts as not mattering."
            )

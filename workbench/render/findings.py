"""A study's verdict in plain words, computed from its summary."""

from collections.abc import Iterator
from itertools import groupby

import numpy as np

from workbench.core import Array, counted, wilson
from workbench.measures.agreement import SHARE_OF_REPLICATES, agreement_size
from workbench.measures.differences import CLEAR, ROUNDING, WASHED_OUT, clear_sign, prior_gaps
from workbench.store.stored import SAMPLER_KINDS, Stored

from .blocks import Block, Heading, Paragraph
from .class_findings import class_findings, timing_findings
from .model_findings import model_findings
from .sampler_findings import calibration_findings, sampler_findings, sampler_health
from .series import CaseView, Series, case_views
from .wording import joined, method_name, number, percent, sizes_text

MOST_CASES = 12
MOST_REASONS = 2


def findings(stored: Stored) -> list[Block]:
    views, kind = case_views(stored), stored.manifest.kind
    blocks: list[Block] = [*_prior_findings(stored, views), *model_findings(views)]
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
                *_undefined(stored, view),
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
            if agree.count[-1] > 1
            else "That is for this one sample. "
        )
    known = np.flatnonzero(np.isfinite(distance.mean))
    if not len(known):
        return
    first, last = known[0], known[-1]
    text = (
        f"{share}The two predictives average {number(distance.mean[first], 2)} apart in total "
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
            " A small average is not enough: to agree, a sample must itself be within the "
            "tolerance, its posterior must be narrow, and small probabilities must match."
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
        f"The model is wrong: as n grows, the loss tends to {number(record.model_error)} nats, "
        "not to 0.",
        "verdict",
    )
    # A Bayesian predictive is no member of the model, so it can beat the nearest one.
    text = (
        f"That is model error. At n = {rest.n[-1]:,}, {method_name(method)}'s mean loss is "
        f"{number(abs(rest.mean[-1]), 2)} {'below' if rest.mean[-1] < 0 else 'above'} it."
        if np.isfinite(rest.mean[-1])
        else "That is model error."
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
    by_rate = np.nan_to_num((wins.mean - 0.5) * 2 * np.sqrt(wins.defined))
    winner = np.where(
        _has_no_error(gap),
        np.sign(by_rate) * (np.abs(by_rate) > CLEAR),
        clear_sign(gap.mean, gap.mcse, gap.defined),
    )
    return np.where(np.abs(gap.mean) < ROUNDING, 0, winner)


def _has_no_error(gap: Series) -> Array:
    return ~np.isfinite(gap.mcse) & ~np.isinf(gap.mean)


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
    if (by_rate := _has_no_error(gap) & (winner != 0)).any():
        sentences.append(
            f"At {sizes_text(by_rate, gap.n)} that means in most samples, since the mean "
            "difference has no Monte Carlo error."
        )
    if (infinite := gap.infinite * (gap.mean == np.inf)).any():
        worst = int(np.argmax(infinite))
        sentences.append(
            "The plug-in called something impossible that is not, and so scored an infinite loss, "
            f"in some replicates at {sizes_text(infinite > 0, gap.n)} ({infinite[worst]:,} "
            f"of {gap.count[worst]:,} at n = {gap.n[worst]:,}, where Bayes won "
            f"{percent(wins.mean[worst])})."
        )
    for curve in view.record.theory:
        endless = np.array([value is None for value in curve.values])
        endless &= defined & (gap.infinite == 0)
        if (curve.method, curve.measure) == ("ml", "kl") and endless.any():
            sentences.append(
                f"Theory makes the plug-in's mean loss infinite at {sizes_text(endless, gap.n)}, "
                "though each replicate's is finite."
            )
    if sentences:
        yield Paragraph(" ".join(sentences))


def _undefined(stored: Stored, view: CaseView) -> Iterator[Block]:
    for method in view.methods if view.record.columns else ():
        measure, column = "estimate" if method == "ml" else "lower", view.record.columns[0]
        if not (found := view.series(method, measure, column)) or not found.undefined.any():
            continue
        fits = stored.fits_of(view.index, method, ["reason", key := f"{measure}:{column}"])
        reasons = fits.filter(fits[key].is_nan())["reason"].unique(maintain_order=True)
        yield Paragraph(
            " ".join(
                [
                    f"{method_name(method)} is undefined in "
                    f"{counted(found.undefined.sum(), 'fit')}, at "
                    f"{sizes_text(found.undefined > 0, found.n)}, which its means leave out.",
                    *filter(None, reasons[:MOST_REASONS]),
                ]
            ),
            "note",
        )


def _prior_findings(stored: Stored, views: list[CaseView]) -> Iterator[Block]:
    def others(view: CaseView) -> list[str]:
        return [value for key, value in view.record.labels.items() if key != "prior"]

    if stored.manifest.kind in SAMPLER_KINDS:
        return
    for labels, group in [(k, list(g)) for k, g in groupby(views, others)][:MOST_CASES]:
        columns = group[0].record.columns
        if len(group) < 2 or "bayes" not in group[0].methods or not columns:
            continue
        means, sds = ([f"{measure}:{name}" for name in columns] for measure in ("estimate", "sd"))
        fits = [stored.fits_of(view.index, "bayes", means + sds) for view in group]
        gaps = prior_gaps(
            fits[0]["n"].to_numpy(),
            *(np.array([table[names].to_numpy() for table in fits]) for names in (means, sds)),
        )
        sizes = gaps.sizes
        if (size := agreement_size(sizes, (gaps.largest < WASHED_OUT).astype(float))) is not None:
            outcome = f"stops mattering from n = {size:,}"
        elif np.isnan(gaps.largest[-1]):
            outcome = f"cannot be judged at n = {sizes[-1]:,}, where no posterior has an sd"
        else:
            outcome = f"still matters at n = {sizes[-1]:,}"
        subject = f"For {', '.join(labels)}, the" if labels else "The"
        yield Paragraph(f"{subject} choice of prior {outcome}.", "verdict")
        if len(known := np.flatnonzero(np.isfinite(gaps.means))):
            ends = [
                f"{number(gaps.means[at])} at n = {sizes[at]:,}"
                for at in dict.fromkeys(known[[0, -1]])
            ]
            last = known[-1]
            spread = (
                f"Their sds there differ by {percent(gaps.sds[last], 2)}."
                if np.isfinite(gaps.sds[last])
                else "There, only some of them give a finite sd."
            )
            yield Paragraph(
                "On the same sample, the average gap between the priors' estimates, in posterior "
                f"sds, is {joined(ends)}. {spread} The prior counts as not mattering under "
                f"{WASHED_OUT} and {WASHED_OUT:.0%}, for every parameter."
            )

"""A study's verdict in plain words, computed from its summary."""

from collections.abc import Iterator

import numpy as np

from workbench.core import Array, counted, wilson
from workbench.store.case_result import CaseResult, Series
from workbench.studies.samplers.findings import sampler_health
from workbench.studies.tables import MOST_CASES
from workbench.text.blocks import Block, Paragraph
from workbench.text.wording import joined, method_name, number, percent, sizes_text
from workbench.verdicts.agreement.criteria import SHARE_OF_REPLICATES, agreement_size
from workbench.verdicts.agreement.differences import CLEAR, ROUNDING, clear_sign
from workbench.verdicts.groups.decision import needed

from .answer import sample_answer

MOST_REASONS = 2


def convergence_findings(case: CaseResult) -> Iterator[Block]:
    for part in (
        sample_answer,
        _agreement,
        _ahead,
        _arms,
        _wrong_model,
        _better_predictor,
        sampler_health,
        _undefined,
    ):
        yield from part(case)


def _agreement(case: CaseResult) -> Iterator[Block]:
    agree, distance, outside = (
        case.series("ml", name) for name in ("agree", "tv_to_bayes", "outside_99")
    )
    if not (agree and distance and outside):
        yield from _one_method(case)
        return
    if not (distance.defined > 0).any():
        both = "both answers" if "bayes" in case.methods else "an ML answer and converged chains"
        yield Paragraph(f"ML and Bayes cannot be compared: no sample has {both}.", "verdict")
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
        f"{share}The largest gap between their chances of any event (the total variation) averages "
        f"{number(distance.mean[first], 2)} at n = {distance.n[first]:,}"
    )
    text += (
        f" and {number(distance.mean[last], 2)} at n = {distance.n[last]:,}" if last > first else ""
    )
    text += f"; the tolerance is {case.record.tolerance:g}."
    if outside.mean[first] > 0.01:
        text += (
            f" At n = {distance.n[first]:,}, Bayes gives an average chance of "
            f"{percent(outside.mean[first], 2)} to values outside ML's 99% region."
        )
    if "bayes" not in case.methods:
        text += (
            " MCMC stands in for an exact posterior, in the samples where it converged, and its "
            "Monte Carlo error is allowed for."
        )
    if size is None and distance.mean[last] <= case.record.tolerance:
        text += (
            " A small average is not enough: to agree, a sample must itself be within the "
            "tolerance, its posterior must be narrow, and small probabilities must match."
        )
    yield Paragraph(text)
    if size is not None and (width := case.series("bayes", "width", case.record.columns[0])):
        yield Paragraph(
            f"At n = {size:,} the {percent(case.record.level, 6)} interval for "
            f"{case.record.named(case.record.columns[0])} is "
            f"{number(width.mean[width.n == size][0], 2)} wide on average. Whether that is narrow "
            "enough depends on your purpose, not on their agreeing."
        )


def _ahead(case: CaseResult) -> Iterator[Block]:
    if agree := case.series("ml", "agree_next"):
        size = agreement_size(agree.n, agree.mean)
        outcome = f"do not yet agree at n = {agree.n[-1]:,}"
        outcome = outcome if size is None else f"agree from n = {size:,}"
        yield Paragraph(f"On the counts in the next batch, ML and Bayes {outcome}.", "verdict")


def _arms(case: CaseResult) -> Iterator[Block]:
    method = case.methods[min(1, len(case.methods) - 1)]
    best, clear = (case.series(method, name) for name in ("probability_best", "clearly_best"))
    if best and clear and np.isfinite(best.mean[-1]):
        yield Paragraph(
            f"With {best.n[-1]:,} in each arm, {method_name(method)} gives the first arm a mean "
            f"probability of {number(best.mean[-1])} of being best. That probability reaches "
            f"{needed(case.record.level):.10g} in {percent(clear.mean[-1])} of replicates.",
            "verdict",
        )


def _wrong_model(case: CaseResult) -> Iterator[Block]:
    method, record = case.methods[min(1, len(case.methods) - 1)], case.record
    if not record.model_error or not (rest := case.series(method, "estimation_error")):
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
        if (found := case.series(method, "covered", column)) and np.isfinite(found.mean[-1])
    }
    if coverage:
        worst = max(coverage, key=lambda column: abs(coverage[column].mean[-1] - record.level))
        text += (
            f" Its {percent(record.level, 6)} interval for {record.named(worst)} covers the "
            f"nearest model's value in {percent(coverage[worst].mean[-1], 2)} of replicates."
        )
    yield Paragraph(text)


def _one_method(case: CaseResult) -> Iterator[Block]:
    """With nothing to agree with, say how the first method improves."""
    method, column = case.methods[0], next(iter(case.record.columns), "")
    error = case.series(method, "squared_error", column)
    choices = [
        (error, 0.5, f"root-mean-square error in {case.record.named(column)}"),
        (case.series(method, "ise"), 1, "integrated squared error"),
        (case.series(method, "log_loss"), 1, "held-out log loss"),
    ]
    for series, power, name in choices:
        if series:
            places = dict.fromkeys((0, len(series.n) - 1))
            ends = [
                f"{number(series.mean[at] ** power, 2)} at n = {series.n[at]:,}" for at in places
            ]
            owner = f"{method_name(method)}'s" if column else "The"
            yield Paragraph(f"{owner} {name} is {joined(ends)}.", "plain" if column else "verdict")
            break
    narrowing, columns = case.record.width_power, len(case.record.coordinates) or 1
    if narrowing and columns * narrowing <= -1:
        yield Paragraph(
            f"It does not converge: in {counted(columns, 'dimension')}, a window that narrows this "
            "fast holds no more points as n grows, so the noise stays.",
            "verdict",
        )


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


def _better_predictor(case: CaseResult) -> Iterator[Block]:
    gap, wins = case.series("ml", "loss_gap"), case.series("ml", "bayes_wins")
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
            "ML called something impossible that is not, and so scored an infinite loss, "
            f"in some replicates at {sizes_text(infinite > 0, gap.n)} ({infinite[worst]:,} "
            f"of {gap.count[worst]:,} at n = {gap.n[worst]:,}, where Bayes won "
            f"{percent(wins.mean[worst])})."
        )
    for curve in case.record.theory:
        endless = np.array([value is None for value in curve.values])
        endless &= defined & (gap.infinite == 0)
        if (curve.method, curve.measure) == ("ml", "kl") and endless.any():
            sentences.append(
                f"Theory makes ML's mean loss infinite at {sizes_text(endless, gap.n)}, "
                "though each replicate's is finite."
            )
    if sentences:
        yield Paragraph(" ".join(sentences))


def _undefined(case: CaseResult) -> Iterator[Block]:
    sizes = np.array(case.record.sizes)
    for method in case.methods:
        measure = "estimate" if method == "ml" else "lower"
        if not (columns := [f"{measure}:{name}" for name in case.undefined_in(method, measure)]):
            continue
        fits = case.fits(method, ["reason", *columns])
        missing = np.isnan([fits[column] for column in columns])
        lacking = missing.any(axis=0)
        is_whole = len(columns) == len(case.record.columns) and missing[:, lacking].all()
        extent = "undefined" if is_whole else "wholly or partly undefined"
        text = (
            f"{method_name(method)} is {extent} in {counted(int(lacking.sum()), 'fit')}, at "
            f"{sizes_text(np.isin(sizes, fits['n'][lacking]), sizes)}. Means leave out what is "
            "undefined."
        )
        reasons = list(dict.fromkeys(filter(None, fits["reason"][lacking])))
        yield Paragraph(" ".join([text, *reasons[:MOST_REASONS]]), "note")

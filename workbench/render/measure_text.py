"""What each measure is called, and the finding that its curves show."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from workbench.core import quietly
from workbench.measures.agreement import agreement_size

from .series import CaseView, Series
from .wording import joined, method_name, number, percent


@dataclass(frozen=True)
class MeasureText:
    axis: str
    subject: str
    caption: str = ""
    log: bool = False
    rate: tuple[str, float] | None = None
    """The power of n at which theory says that it falls."""
    who: str = ""
    """The legend's name for a curve that belongs to no one method."""
    from_zero: bool = False
    sweep_rate: tuple[str, float] | None = None
    """The same as `rate`, against the number of features."""


@dataclass(frozen=True)
class Line:
    view: CaseView
    method: str
    parameter: str
    label: str
    series: Series
    style: dict[str, Any]


MEASURES = {
    "estimate": MeasureText(
        "mean estimate",
        "The estimate",
        "The ML estimate or the posterior mean, averaged over replicates.",
    ),
    "bias": MeasureText(
        "bias", "The bias", "The estimate less the truth, averaged over replicates."
    ),
    "variance": MeasureText(
        "variance of the estimate",
        "The estimate's variance",
        "The variance of the estimate across replicates.",
        True,
    ),
    "squared_error": MeasureText(
        "mean squared error",
        "Squared error",
        "The mean squared distance from the estimate to the truth.",
        True,
    ),
    "covered": MeasureText(
        "share covering the truth", "Coverage", "How often the interval holds the true value."
    ),
    "width": MeasureText(
        "interval width",
        "The interval's width",
        "The interval's width, averaged over replicates.",
        True,
        ("1/√n", -0.5),
    ),
    "kl": MeasureText(
        "KL from the truth (nats)",
        "The loss in prediction",
        "KL divergence from the true distribution to each method's predictive.",
        True,
    ),
    "estimation_error": MeasureText(
        "loss above the model's best",
        "Estimation error",
        "The part of the loss that more data remove.",
        True,
    ),
    "ks_to_truth": MeasureText(
        "largest gap between CDFs",
        "The distance from the true CDF",
        "The Kolmogorov distance from each method's predictive to the truth.",
        True,
    ),
    "error": MeasureText("error", "The error", "On new rows; with a loss matrix, the mean loss."),
    "error_gap": MeasureText(
        "ML's error − Bayes's",
        "Bayes's lead",
        "Paired on the same samples.",
        who="ML against Bayes",
    ),
    "learning_seconds": MeasureText(
        "seconds to learn",
        "Learning time",
        "The least of three goes. Theory says O(d² n); fixed costs rule while that is small.",
        True,
        ("n", 1),
        sweep_rate=("d²", 2),
    ),
    "deciding_seconds": MeasureText(
        "seconds a row",
        "Classification time",
        "The least of three goes. Theory says O(d²), whatever n was.",
        True,
        ("1", 0),
        sweep_rate=("d²", 2),
    ),
    "ise": MeasureText(
        "integrated squared error",
        "The density's squared error",
        "Integrated between the truth's 0.1% and 99.9% points in each column.",
        True,
    ),
    "train_error": MeasureText(
        "mean squared error", "Training error", "On the points that were fitted.", True
    ),
    "test_error": MeasureText(
        "mean squared error", "Test error", "On new points, from the truth or held out.", True
    ),
    "log_loss": MeasureText(
        "held-out log loss (nats)",
        "Held-out loss",
        "Minus the mean log density that each predictive gives to rows that it was not fitted to.",
    ),
    "loss_gap": MeasureText(
        "ML's loss − Bayes's (nats)",
        "Bayes's lead",
        "Paired on the same samples. Above zero, Bayes predicts better.",
        who="ML against Bayes",
    ),
    "bayes_wins": MeasureText(
        "share won by Bayes",
        "Bayes's win rate",
        "How often Bayes has the smaller loss on the same sample.",
        who="ML against Bayes",
    ),
    "tv_to_bayes": MeasureText(
        "total variation",
        "The distance between the plug-in and Bayesian predictives",
        "Total variation from each method's predictive to the exact Bayesian one. MCMC's is only "
        "sampling noise.",
        True,
        ("1/n", -1),
    ),
    "gap_to_bayes": MeasureText(
        "|ML − posterior mean|",
        "The gap between the ML estimate and the posterior mean",
        "",
        True,
        ("1/n", -1),
        "ML against Bayes",
    ),
    "tv_to_normal": MeasureText(
        "total variation",
        "The posterior's distance from the normal at the ML estimate",
        "Total variation between the joint posterior and its large-sample normal. It is undefined "
        "where ML is on the boundary.",
        True,
        ("1/√n", -0.5),
    ),
    "ks_to_bayes": MeasureText(
        "Kolmogorov distance",
        "The distance from the draws to the exact posterior",
        "The largest gap between a marginal's CDF and that of the draws. For a right sampler it "
        "reflects only the number of draws.",
        from_zero=True,
    ),
    "agree": MeasureText(
        "share that agree",
        "Agreement",
        "The share of replicates in which ML and Bayes meet every condition for agreeing.",
        who="ML and Bayes",
    ),
    "outside_99": MeasureText(
        "probability",
        "Bayes's probability outside the plug-in's 99% region",
        "Above 0.01, the plug-in is the more confident of the two.",
        True,
    ),
    "boundary": MeasureText(
        "share of samples",
        "The boundary",
        "The share of samples whose ML estimate is on the boundary.",
    ),
    "ess_per_second": MeasureText(
        "bulk ESS per second",
        "Speed",
        "The worst parameter's bulk ESS, over the time for warm-up and sampling. SMC's and ADVI's "
        "times include compiling.",
        True,
    ),
    "check_passed": MeasureText("share that pass", "The share of fits that pass their check"),
}


def describe_measure(measure: str) -> MeasureText:
    plain = measure.replace("_", " ")
    return MEASURES.get(measure, MeasureText(plain, f"The {plain}"))


@quietly
def curve_title(measure: str, lines: list[Line]) -> str:
    """The finding, worked out from the curves that the figure shows."""
    text, first = describe_measure(measure), lines[0].series
    lines = [line for line in lines if np.array_equal(line.series.n, first.n)]
    means = np.array([line.series.mean for line in lines])
    largest = f"n = {first.n[-1]:,}"
    if measure == "agree":
        sizes = [agreement_size(first.n, shares) for shares in means]
        if None in sizes:
            return f"ML and Bayes do not {'always ' * any(sizes)}agree by {largest}"
        return (
            "Nine samples in ten agree from n = "
            f"{max(filter(None, sizes), default=0):,}{' at the latest' * (len(set(sizes)) > 1)}"
        )
    if measure == "boundary":
        ends = [f"{percent(first.mean[at], 2)} of samples at n = {first.n[at]:,}" for at in (0, -1)]
        return f"ML calls something impossible in {' and '.join(dict.fromkeys(ends))}"
    if measure == "covered":
        ends = [percent(each(means[:, -1]), 2) for each in (np.fmin.reduce, np.fmax.reduce)]
        level = percent(lines[0].view.record.level, 6)
        return (
            f"At {largest}, {level} intervals cover the truth {' to '.join(dict.fromkeys(ends))} "
            "of the time"
        )
    if measure in ("ks_to_bayes", "ess_per_second") and len({line.method for line in lines}) > 1:
        top = lines[int(np.nanargmax(np.nanmean(means, axis=1)))]
        feat = (
            "is furthest from the exact posterior, on average"
            if measure == "ks_to_bayes"
            else "gives the most effective draws per second"
        )
        return f"{method_name(top.method)} {feat}"
    if measure == "ks_to_bayes":
        return (
            f"On average, MCMC's draws are within {number(np.nanmax(means), 2)} of the exact "
            "posterior at every n"
        )
    floors = sorted({line.view.record.model_error for line in lines})
    if measure == "kl" and floors[-1]:
        return (
            "More data cannot take the loss below the model error of "
            f"{joined([number(floor, 2) for floor in floors if floor][:4])} nats"
        )
    judged = [line for line in lines if line.method == "ml"] if measure == "tv_to_bayes" else lines
    slopes = [slope[0] for line in judged if (slope := line.series.slope())]
    if text.log and slopes and max(slopes) < -0.2:
        fitted = " to ".join(
            dict.fromkeys(f"{s:.2f}".replace("-", "−") for s in (max(slopes), min(slopes)))
        )
        return f"{text.subject} falls with n (log–log slope {fitted})"
    if measure.endswith("_seconds") and slopes:
        return f"{text.subject} against n has a log–log slope of {max(slopes):.2f}"
    if measure == "estimate" and len(lines) > 1:
        gaps = np.fmax.reduce(
            [
                np.abs(a.series.mean - b.series.mean)
                for a in lines
                for b in lines
                if a.parameter == b.parameter and a.view.record.source == b.view.record.source
            ],
            axis=0,
            initial=0,
        )
        if gaps[-1] < gaps[:-1].max(initial=0) / 4:
            return "The estimates come together as n grows"
    known = np.flatnonzero(np.isfinite(first.mean))
    if not len(known):
        return f"{text.subject} is infinite at every size"
    ends = [
        f"{number(first.mean[at])} at n = {first.n[at]:,}" for at in dict.fromkeys(known[[0, -1]])
    ]
    whose = (
        f" ({', '.join(filter(None, [lines[0].label, lines[0].parameter]))})"
        if len(lines) > 1
        else ""
    )
    return f"{text.subject}{whose} is {' and '.join(ends)}"


@quietly
def sweep_title(measure: str, lines: list[Line], key: str) -> str:
    if measure.endswith("_seconds"):
        x, y = np.log(lines[-1].series.n[-2:]), np.log(lines[-1].series.mean[-2:])
        return (
            f"{describe_measure(measure).subject} reaches a log–log slope of "
            f"{np.ptp(y) / np.ptp(x):.1f} in the number of features"
        )
    first = [
        line for line in lines if line.view.record.labels["n"] == lines[0].view.record.labels["n"]
    ]
    best = [
        f"{line.series.n[np.nan_to_num(line.series.mean, nan=np.inf).argmin()]:g} for {line.label}"
        for line in first[:4]
    ]
    subject = describe_measure(measure).subject
    return (
        f"At n = {first[0].view.record.labels['n']}, {subject[0].lower()}{subject[1:]} is least at "
        f"{key.rpartition('.')[2]} = {joined(best)}"
    )

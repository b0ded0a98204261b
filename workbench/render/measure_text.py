"""What each measure is called."""

from dataclasses import dataclass, replace
from fractions import Fraction

from workbench.store.manifest import CaseRecord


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
    rate_for: str = ""
    """The one method that `rate` is true of, if it is not true of all."""

    @property
    def is_share(self) -> bool:
        return self.axis.startswith("share")


MEASURES = {
    "estimate": MeasureText(
        "mean estimate",
        "The mean estimate",
        "The ML estimate or the posterior mean, averaged over replicates.",
    ),
    "bias": MeasureText(
        "bias",
        "The bias",
        "The estimate less the truth, or under a wrong model less the nearest "
        "model's value, averaged over replicates.",
    ),
    "variance": MeasureText(
        "variance of the estimate",
        "The estimate's variance",
        "The variance of the estimate across replicates. The Cramér–Rao bound holds only for an "
        "unbiased estimate.",
        True,
    ),
    "squared_error": MeasureText(
        "mean squared error",
        "Squared error",
        "The mean squared distance from the estimate to the truth, or under a wrong model to the "
        "nearest model's value.",
        True,
    ),
    "covered": MeasureText(
        "share covering the truth",
        "Coverage",
        "How often the interval holds the true value, or under a wrong model the nearest model's.",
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
        "The loss, less that of the best fit that the model allows.",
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
        "The least of three goes. For Gaussian classes theory says O(d² n); fixed costs rule while "
        "that is small.",
        True,
        ("n", 1),
        sweep_rate=("d²", 2),
    ),
    "deciding_seconds": MeasureText(
        "seconds a row",
        "Classification time",
        "The least of three goes. For Gaussian classes theory says O(d²), whatever n was.",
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
        "Total variation from each method's predictive to the exact Bayesian one. A right "
        "sampler's is only sampling noise.",
        True,
        ("1/n", -1),
        rate_for="ml",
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


BANDWIDTH = MeasureText(
    "bandwidth",
    "The bandwidth",
    "A Gaussian window's sd, or the side of a box or a bin, averaged over replicates; for several "
    "columns, their geometric mean. The theory for a cross-validated one assumes a smooth density.",
    True,
)


def describe_measure(measure: str, method: str, record: CaseRecord) -> MeasureText:
    """What the measure means for this method in this case, with only the rates that hold there."""
    plain = measure.replace("_", " ")
    text = MEASURES.get(measure, MeasureText(plain, f"The {plain}"))
    if method == "density" and measure == "width":
        if not (power := record.width_power):
            return BANDWIDTH
        return replace(BANDWIDTH, rate=(f"n^(−{Fraction(-power).limit_denominator()})", power))
    if method == "density" or text.rate_for not in ("", method):
        return replace(text, rate=None, sweep_rate=None)
    return text

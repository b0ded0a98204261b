"""What a study says of itself is true of its numbers."""

import re

import numpy as np
import pytest
from scipy import stats
from support import rows, study

import workbench
from workbench.verdicts.agreement.differences import clear_sign, prior_gaps


def said(results):
    return " ".join(block.text for block in results.blocks() if hasattr(block, "text"))


def drawn(results, measure, **keys):
    figure = results.plot({"view": "curve", "measure": measure} | keys)
    labels = [line.get_label() for ax in figure.axes for line in ax.lines]
    return " ".join(figure.get_suptitle().split()), figure.axes[0].get_ylabel(), labels


def test_gaps_between_priors_do_not_cancel():
    priors = {"flat": "uniform", "sure": {"alpha": 50, "beta": 50}}
    results = study(
        sizes=[5, 100],
        replicates=2000,
        methods=["bayes"],
        model={"family": "beta-bernoulli", "priors": priors},
        truth={"p": 0.5},
    )
    assert results.verdict[0] == "The choice of prior still matters at n = 100."
    gaps = re.search(r"is (\S+) at n = 5 and (\S+) at n = 100", said(results)).groups()
    for n, gap in zip((5, 100), gaps, strict=True):
        k = np.arange(n + 1)
        flat, sure = (stats.beta(a + k, a + n - k) for a in (1, 50))
        each = abs(flat.mean() - sure.mean()) / np.minimum(flat.std(), sure.std())
        assert float(gap) == pytest.approx(stats.binom.pmf(k, n, 0.5) @ each, rel=0.07)


def test_a_prior_that_changes_only_the_spread_matters():
    gaps = prior_gaps(np.array([5]), np.zeros((2, 1, 1)), np.array([[[1.0]], [[3.0]]]))
    assert (gaps.means[0], gaps.largest[0]) == (0, 2)


def test_few_replicates_name_no_more_false_winners_than_many():
    noise = np.random.default_rng(0).normal(size=(20_000, 3))
    called = clear_sign(noise.mean(axis=1), stats.sem(noise, axis=1), np.full(len(noise), 3))
    assert np.abs(called).mean() == pytest.approx(2 * stats.norm.sf(2), abs=0.007)


@pytest.mark.parametrize(
    ("family", "options", "power"),
    [
        ("parzen", {"width": "scott"}, "1/5"),
        ("parzen", {"h1": 2}, "1/2"),
        ("parzen", {"width": 0.3}, None),
        ("histogram", {}, "1/3"),
    ],
)
def test_a_bandwidth_has_its_own_name_and_rate(family, options, power):
    results = study(
        sizes=[100, 300, 1000],
        replicates=3,
        methods=None,
        model={"family": family, "options": options},
        truth={"scipy": "norm"},
    )
    title, axis, labels = drawn(results, "width")
    assert title.startswith("The bandwidth")
    assert axis == "bandwidth"
    assert [each for each in labels if "theory" in each] == [f"theory: ∝ n^(−{power})"] * bool(
        power
    )


def test_bayes_may_beat_the_nearest_wrong_model():
    results = study(sizes=[30], replicates=60, truth={"scipy": "t", "df": 2.1})
    assert re.search(r"Bayes's mean loss is \S+ below it", said(results))


def test_equal_models_are_too_close_to_call():
    twins = {name: {"family": "gaussian", "methods": ["ml"]} for name in "AB"}
    config = {"sizes": [10], "replicates": 5, "models": twins, "truth": {"scipy": "norm"}}
    assert "cannot tell which" in workbench.run(config, "out", jobs=1, report=False).verdict[0]


def test_rows_in_order_are_one_sample():
    data = {"values": [(7 * i) % 23 for i in range(40)], "shuffle": False}
    results = study(truth=None, data=data, replicates=20)
    assert set(results.summary["count"]) == {1}
    assert results.summary["mcse"].isna().all()
    assert "predicts" not in said(results)


def test_every_fit_with_an_undefined_parameter_is_counted():
    truth = {"transition": [[0.9, 0.1], [0.5, 0.5]]}
    results = study(model={"family": "markov-chain"}, truth=truth, sizes=[3], replicates=50)
    count = (results.fits().query("method == 'ml'").status == "undefined").sum()
    assert (
        count > rows(results, "ml", "estimate", results.manifest.cases[0].columns[0]).undefined[3]
    )
    assert f"ML is wholly or partly undefined in {count} fits, at n = 3." in said(results)


def test_a_range_has_two_ends_and_counts_are_whole():
    assert re.search(r"from (\S+) to \1 by ML", said(study(sizes=[1])))
    counts = study("counts", model={"family": "gamma-poisson"}, truth={"rate": 3})
    low, high = stats.poisson(3).interval(0.95)
    assert f"The true range is {low:.0f} to {high:.0f}." in said(counts)


def test_a_sweep_on_real_data_is_judged_by_held_out_loss():
    results = study(
        model={"family": "parzen"},
        methods=None,
        truth=None,
        data={"values": stats.norm.ppf(np.linspace(0.01, 0.99, 50)).tolist()},
        sweep={"model.options.width": [0.01, 0.5, 0.51]},
        replicates=1,
    )
    assert "held-out loss is least with width = 0.5" in results.verdict[0]
    assert "Monte Carlo" not in results.verdict[0]  # one replicate has no such error

"""Counts with an exposure, and waiting times that may be censored."""

import inspect

import numpy as np
import pytest
from pytest import approx
from scipy import integrate, stats
from support import ERRORS, exact, rows, study, three_ways, write

import workbench
from workbench.cli.options import DATA_OPTIONS
from workbench.data.selection import Selection

COUNTS = {"k": [0, 3, 1, 7, 2], "t": [0.5, 4, 2.5, 9, 1]}
WAITS = {"t": [2.0, 5, 1.5, 8, 8, 0.5], "seen": [1, 0, 1, 0, 1, 1]}
PRIOR = {"shape": 2, "rate": 3}


def exposed(data=COUNTS, fit=exact, **options):
    return fit(data, "gamma-poisson", column="k", exposure="t", **options)


def censored(data=WAITS, fit=exact, **options):
    return fit(data, "gamma-exponential", column="t", event="seen", **options)


def test_gehan_has_its_published_rates(published):
    result = workbench.fit(
        published / "gehan.csv", "gamma-exponential", column="time", event="cens", by="treat"
    )
    for name, rate in [("6-MP", 9 / 359), ("control", 21 / 182)]:
        group = result.groups[name]
        assert group.ml.parameters["rate"].estimate == approx(rate)
        assert group.bayes.parameters["rate"].estimate == approx(rate)
        assert (group.mcmc.check, group.misfit) == ("pass", None)
    assert result.comparisons[0].methods["ml"].ratio.estimate == approx(4.6, abs=0.005)
    assert result.decision.winner == "6-MP"


def test_ships_has_its_published_rate_and_is_overdispersed(published):
    given = {"column": "incidents", "exposure": "service"}
    result = three_ways(published / "ships.csv", "gamma-poisson", **given)
    assert result.ml.parameters["rate"].estimate == approx(356 / 163_574)
    assert result.misfit_causes == ["overdispersion"]
    assert "Left out 6 rows with no exposure" in str(result)


def count_likelihood(rate):
    return stats.poisson(rate * np.array(COUNTS["t"])).pmf(COUNTS["k"]).prod()


def wait_likelihood(rate):
    law = stats.expon(scale=1 / rate)
    return np.where(WAITS["seen"], law.pdf(WAITS["t"]), law.sf(WAITS["t"])).prod()


@pytest.mark.parametrize(
    ("fit", "likelihood"), [(exposed, count_likelihood), (censored, wait_likelihood)]
)
def test_all_three_ways_match_numerical_integration(fit, likelihood):
    result, prior = fit(fit=three_ways, prior=PRIOR), stats.gamma(2, scale=1 / 3).pdf
    evidence, moment = (
        integrate.quad(lambda r, k=k: r**k * likelihood(r) * prior(r), 0, 6, epsabs=0)[0]
        for k in (0, 1)
    )
    assert result.bayes.log_evidence == approx(np.log(evidence))
    assert result.bayes.parameters["rate"].estimate == approx(moment / evidence)
    best = result.ml.parameters["rate"].estimate
    assert result.ml.log_likelihood == approx(np.log(likelihood(best)))
    assert likelihood(best) > max(likelihood(best * 0.999), likelihood(best * 1.001))


def test_no_verdict_depends_on_the_units_of_exposure():
    days, seconds = exposed(), exposed(COUNTS | {"t": np.multiply(COUNTS["t"], 86_400)})
    assert seconds.agreement.total_variation == approx(days.agreement.total_variation)
    assert seconds.bayes.predictive.pmf(2) == approx(days.bayes.predictive.pmf(2))
    assert exposed(options={"exposure": 17}).ml.predictive.mean() == approx(13)


def test_times_that_are_all_seen_fit_as_plain_ones():
    seen, plain = censored(WAITS | {"seen": ["yes"] * 6}), exact(WAITS["t"], "gamma-exponential")
    assert seen.ml.parameters == plain.ml.parameters
    assert seen.bayes.parameters == plain.bayes.parameters


def test_a_group_with_no_event_can_win():
    data = {"t": [100] * 10 + [*range(1, 11)], "seen": [0] * 10 + [1] * 10}
    result = censored(data | {"g": ["a"] * 10 + ["b"] * 10}, by="g")
    assert result.groups["a"].ml.parameters["rate"].upper == approx(-np.log(0.025) / 1000)
    assert (result.groups["a"].prior["name"], result.decision.winner) == ("weak", "a")


def test_weights_and_updates_count_rows_again():
    twice = exposed(COUNTS | {"w": [2] * 5}, weights="w")
    assert exposed().update(COUNTS).bayes.parameters == twice.bayes.parameters
    assert twice.ml.log_likelihood == approx(2 * exposed().ml.log_likelihood)


def test_unequal_exposures_and_censoring_are_no_misfit_but_a_rising_rate_is():
    rng = np.random.default_rng(0)
    t = np.geomspace(0.01, 300, 400)
    assert exposed({"k": rng.poisson(t / 3), "t": t}).misfit is None
    for shape, causes in [(1, []), (3, ["shape"])]:
        waits, ends = rng.weibull(shape, 400), np.linspace(1.5, 0.01, 400)
        result = censored({"t": np.minimum(waits, ends), "seen": waits < ends})
        assert result.misfit_causes == causes
    assert "The rate rises with time" in result.misfit


@pytest.mark.parametrize(
    ("model", "option", "row", "message"),
    [
        ("gamma-poisson", "exposure", "2,0", 'row 3: "0" in column b is the exposure of a row'),
        ("gamma-poisson", "exposure", "2,-1", "is below 0"),
        ("gamma-exponential", "event", "2,2", 'row 3: "2" in column b is neither 1'),
        ("gamma-exponential", "exposure", "2,1", "--exposure is for fitting a rate to counts"),
        ("gaussian", "event", "2,1", "--event is for fitting a rate to waiting times"),
    ],
)
def test_bad_second_columns_are_refused(model, option, row, message):
    with pytest.raises(workbench.InputError, match=message):
        exact(write("d.csv", f"a,b\n1,1\n{row}\n"), model, column="a", **{option: "b"})


def test_a_study_scores_held_out_rows_by_their_own_exposure():
    write("d.csv", "k,t\n1,2\n5,6\n0,1\n9,20\n")
    data = {"file": "d.csv", "column": "k", "exposure": "t", "holdout": 0.5, "shuffle": False}
    found = study(model={"family": "gamma-poisson"}, truth=None, data=data, sizes=[2], replicates=1)
    expected = {"ml": stats.poisson([0.75, 15]), "bayes": stats.nbinom(6.5, [8 / 9, 8 / 28])}
    for method, law in expected.items():
        assert rows(found, method, "log_loss")["mean"][2] == approx(-law.logpmf([0, 9]).mean())


def test_a_study_of_censored_times_finds_the_rate():
    truth = {"rate": 0.5, "follow_up": 1}
    found = study(model={"family": "gamma-exponential"}, truth=truth, sizes=[400], replicates=200)
    # The information is the expected number of events, over rate².
    variance = 0.25 / (400 * -np.expm1(-0.5))
    estimate = rows(found, "ml", "estimate", "rate")["mean"][400]
    assert estimate == approx(0.5, abs=ERRORS * np.sqrt(variance / 200))
    error = rows(found, "ml", "squared_error", "rate")["mean"][400]
    assert error == approx(variance, rel=ERRORS * np.sqrt(2 / 200))


def test_figures_show_the_kaplan_meier_curve_and_each_rows_rate():
    times, waiting = censored().plot().axes[0].lines[0].get_data()
    seen = stats.CensoredData.right_censored(WAITS["t"], np.equal(WAITS["seen"], 0))
    assert waiting == approx(stats.ecdf(seen).sf.evaluate(times))
    rates = exposed().plot().axes[0].lines[0].get_ydata()
    assert rates == approx(np.divide(COUNTS["k"], COUNTS["t"]))


@pytest.mark.parametrize("name", ["fit", "check", "gof", "classify"])
def test_signatures_show_every_data_option(name):
    shown = inspect.signature(getattr(workbench, name)).parameters
    assert shown.keys() >= Selection.model_fields.keys() == {*DATA_OPTIONS, "by"}

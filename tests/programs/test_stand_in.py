"""MCMC in the place of an exact posterior, in the verdict on agreement."""

import numpy as np
import pytest
from support import ERRORS, exact, rows, study
from written import gaussian

import workbench
from workbench.programs import program


@pytest.mark.parametrize(("n", "agree"), [(3, False), (400, True)])
def test_draws_give_the_verdict_that_quadrature_gives(n, agree, monkeypatch):
    x = np.random.default_rng(n).normal(1, 2, n)
    wanted = exact(x, gaussian).agreement
    monkeypatch.setattr(program, "MOST_DIMENSIONS", 0)
    result = workbench.fit(x, gaussian)
    found = result.agreement
    assert (found.agree, wanted.agree, wanted.mcse) == (agree, agree, None)
    assert abs(found.total_variation - wanted.total_variation) < ERRORS * found.mcse
    assert "MCMC stands in" in " ".join(str(result).split())


def test_monte_carlo_error_alone_is_no_disagreement(monkeypatch):
    x = np.random.default_rng(400).normal(1, 2, 400)
    tolerance = 1.01 * exact(x, gaussian).agreement.total_variation
    monkeypatch.setattr(program, "MOST_DIMENSIONS", 0)
    verdicts = [
        workbench.fit(x, gaussian, tolerance=tolerance, seed=seed).agreement for seed in range(10)
    ]
    assert any(each.total_variation > tolerance for each in verdicts)
    assert sum(each.agree for each in verdicts) >= 9


def test_a_mixture_comes_to_agree():
    truth = {"weight": [0.4, 0.6], "mean": [0, 6], "variance": [1, 1]}
    model = {"family": "gaussian-mixture"}
    results = study(model=model, truth=truth, sizes=[30, 1000], replicates=2, methods=None)
    assert list(rows(results, "ml", "agree")["mean"]) == [0, 1]
    assert "MCMC stands in" in " ".join(results.verdict)


def test_a_hidden_chain_is_compared_along_a_sequence():
    rng = np.random.default_rng(0)
    x = rng.normal(5 * (np.cumsum(rng.random(1500) < 0.2) % 2))
    few, many = (workbench.fit(x[:n], "hidden-markov").agreement for n in (60, 1500))
    assert (few.agree, many.agree) == (False, True)
    assert many.expected_total_variation == pytest.approx(few.expected_total_variation / 5, rel=0.4)


def test_missing_features_get_a_verdict():
    x = np.random.default_rng(0).normal(size=(40, 2))
    x[:8, 0] = np.nan
    found = workbench.fit(x, "multivariate-gaussian").agreement
    whole = exact(x[8:], "multivariate-gaussian").agreement
    assert not found.agree
    assert found.total_variation == pytest.approx(whole.total_variation, rel=0.5)

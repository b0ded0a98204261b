"""The stacked sampler leans on PyTensor's and nutpie's insides, and is held to their plain use."""

import logging
import sys
from itertools import count

import numpy as np
import nutpie
import pytest
from arviz_stats.base import array_stats
from numpy.testing import assert_allclose
from support import NIG

import workbench
from workbench.cli import output
from workbench.core.arrays.records import repeat
from workbench.methods.mcmc import sampling, stack
from workbench.methods.mcmc.model import build_model, sampler_inputs
from workbench.methods.method import Tuning
from workbench.models.gaussian import Gaussian
from workbench.text import progress
from workbench.verdicts.sampler import dependence

FAMILY, RNG = Gaussian(), np.random.default_rng(0)
DATA = FAMILY.draw_statistics(repeat(FAMILY.read_values(FAMILY.example_truth), 3), 20, RNG)
INPUTS = sampler_inputs(FAMILY, FAMILY.read_prior(NIG), DATA)


def test_a_stack_samples_what_nutpie_does_from_the_same_model():
    model, settings = build_model(FAMILY, INPUTS), {"chains": 4, "draws": 2000, "tune": 400}
    trace = nutpie.sample(
        nutpie.compile_pymc_model(model, freeze_model=True),
        **settings,
        seed=0,
        cores=1,
        progress_bar=False,
    )
    chains, statistics = stack.sample_stack(FAMILY, INPUTS, DATA, Tuning(**settings), seed=1)
    for name in ("mean", "variance"):
        ours = chains.values_by_fit()[name].reshape(3, 4, -1)
        theirs = trace["posterior"][name].to_numpy().transpose(2, 0, 1)
        for summary, method in [(np.mean, "mean"), (np.std, "sd")]:
            error = np.hypot(*(array_stats.mcse(each, method=method) for each in (ours, theirs)))
            gap = summary(ours, axis=(1, 2)) - summary(theirs, axis=(1, 2))
            assert (np.abs(gap) < 4.5 * error).all()
    for name in ("step_size", "n_steps", "energy"):
        plain = trace["sample_stats"][name].to_numpy()
        assert statistics[name].shape == plain.shape
        assert statistics[name].mean() == pytest.approx(plain.mean(), rel=0.25)


def test_the_machine_code_is_pymcs_own_density_and_gradient():
    model, position = build_model(FAMILY, INPUTS), RNG.normal(size=(2, 3))
    point = {each.name: at for each, at in zip(model.value_vars, position, strict=True)}
    ours = stack.compiled(FAMILY, INPUTS).log_density_and_gradient
    density, gradient = ours(np.array([*INPUTS.values()]), position.ravel())
    assert_allclose(density, model.compile_logp(mode="FAST_COMPILE")(point))
    assert_allclose(gradient, model.compile_dlogp(mode="FAST_COMPILE")(point))


def test_each_chain_keeps_one_thread_state_and_gives_it_back():
    def states():
        return set(sys._current_exceptions())

    before, during = states(), []
    stack.sample_stack(
        FAMILY, INPUTS, DATA, Tuning(2, 10, 20), 0, lambda share: during.append(states())
    )
    assert len(during) == 60
    assert all(each - before for each in during)
    assert states() <= before


def test_many_groups_are_sampled_in_narrow_stacks_that_report_progress(monkeypatch, caplog):
    monkeypatch.setattr(sampling, "STACK_COORDINATES", 4)
    monkeypatch.setattr(progress, "monotonic", count(0, 0.01).__next__)
    table = {"x": RNG.normal(size=120), "g": np.repeat(list("abcd"), 30)}
    with caplog.at_level(logging.INFO, "workbench.progress"):
        result = workbench.fit(table, "gaussian", column="x", by="g", methods="mcmc")
    assert {group.mcmc.check for group in result.groups.values()} == {"pass"}
    # Two stacks of 4 × 1,400 draws, at a hundred a second, of which five seconds have passed.
    assert caplog.messages[0] == "Sampling 4 × 1,000 draws: 4% done, about 107 seconds left."


def test_a_log_file_is_told_the_time_left(monkeypatch, capsys):
    monkeypatch.setattr(progress, "monotonic", count(0, 100).__next__)
    with output.waiting("Fitting."):
        job = progress.Progress("Sampling")
        job.reach(0), job.reach(0.5)
    with output.progress_bar() as update:
        update(600, 1000), update(610, 1000)
    assert capsys.readouterr().err.splitlines()[:2] == [
        "Sampling: 50% done, about 100 seconds left.",
        "Fitting: 61% done, about 65 minutes left.",
    ]


def test_one_dependent_pair_among_many_is_found_in_any_block(monkeypatch):
    scores = RNG.normal(size=(2, 40, 4, 250))
    scores[1, 38] = 0.3 * scores[1, 17] + 0.91**0.5 * scores[1, 38]
    whole = dependence.dependence_p_value(scores, np.zeros(2))
    monkeypatch.setattr(dependence, "CELLS_AT_ONCE", 3 * 40)
    assert_allclose(dependence.dependence_p_value(scores, np.zeros(2)), whole)
    assert whole[1] < 1e-6 < whole[0]

"""A fit that Ctrl-C cut short is never stored, even where the sampler catches the interrupt."""

import signal
from pathlib import Path

import pytest
from support import study, write

import workbench

COIN = {"kind": "samplers", "methods": None, "sizes": [8], "replicates": 1}
COIN |= {"model": {"family": "beta-bernoulli"}, "truth": {"p": 0.3}}
CATCHES = """
import os, signal

def draw(observations, prior, chains, draws, rng):
    try:
        if os.path.exists("press"):
            signal.raise_signal(signal.SIGINT)
    except {caught}:
        {response}
    return {{"p": rng.beta(2, 3, (chains, draws))}}
"""


@pytest.fixture(autouse=True)
def ctrl_c_raises():
    """A shell starts its background jobs with Ctrl-C ignored."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    assert signal.signal(signal.SIGINT, before) is signal.default_int_handler


def assert_interrupted(**changes):
    with pytest.raises(workbench.UnfinishedRun, match="Interrupted after 0 of 1"):
        study(**COIN | changes)
    assert not list(Path("out").glob("*/*"))


@pytest.mark.parametrize(
    ("caught", "response"),
    [("KeyboardInterrupt", "pass"), ("BaseException", "pass"), ("BaseException", "1 / 0")],
)
def test_a_users_sampler_cannot_swallow_it(caught, response):
    write("mine.py", CATCHES.format(caught=caught, response=response))
    press = write("press", "")
    assert_interrupted(samplers=["mine.py:draw"])
    press.unlink()
    assert study(**COIN, samplers=["mine.py:draw"]).manifest.finished


def raise_directly():
    raise KeyboardInterrupt


@pytest.mark.parametrize("press", [lambda: signal.raise_signal(signal.SIGINT), raise_directly])
@pytest.mark.parametrize("sampler", ["advi", "metropolis"])
def test_pymc_cannot_swallow_it(monkeypatch, sampler, press):
    import pymc as pm

    steps = iter(range(10**6))

    def step(*_, **__):
        if next(steps) == 1200:
            press()

    fit, sample = pm.fit, pm.sample
    monkeypatch.setattr(pm, "fit", lambda *a, **k: fit(*a, callbacks=[step], **k))
    monkeypatch.setattr(pm, "sample", lambda *a, **k: sample(*a, callback=step, **k))
    assert_interrupted(samplers=[sampler])

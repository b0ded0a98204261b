"""What each control does, and that the page's numbers, curves and command are right."""

import base64
import io
import json
import shlex
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from workbench.commands.explore import page
from workbench.commands.explore.actions import acted
from workbench.commands.explore.lecture import Lecture
from workbench.commands.explore.scene import gap_by_size, pinned_curves, scene_of
from workbench.commands.explore.shell import as_command
from workbench.commands.explore.state import State
from workbench.commands.explore.subjects import subjects_for
from workbench.core import InputError


def lecture(model, *changes, **settings):
    subjects = subjects_for(model, settings.get("fix", {}), settings.get("options", {}))
    found = page.lecture_at(subjects, "")
    for change in changes:
        action, _, value = change.partition(":")
        found = Lecture(subjects, State.at(acted(found, action, value)[0].address))
    return found


COIN, DIE = "beta-bernoulli", "dirichlet-multinomial"


@pytest.mark.parametrize(
    ("model", "text", "rows"),
    [
        (COIN, "Heads, tails heads", [1, 0, 1]),
        (COIN, "side\r\nheads\r\ntails\r\n", [1, 0]),
        (DIE, "6 1,2", [5, 0, 1]),
        ("gaussian", "1.5, -2 3e2", [1.5, -2, 300]),
        ("gaussian", "1,5\n2,25", [1.5, 2.25]),
        ("gaussian", "height in cm\n170\nNA\n181", [170, 181]),
        ("polynomial", "x\ty\n1\t2.5\n3\t4", [1, 2.5, 3, 4]),
        ("polynomial", "1, 2", [1, 2]),
    ],
)
def test_typed_and_pasted_data_are_read(model, text, rows):
    assert lecture(model, f"add:{text}").rows.ravel().tolist() == rows


@pytest.mark.parametrize(
    ("model", "change", "complaint"),
    [
        (COIN, "add:edge", "not among the categories tails, heads"),
        (COIN, "add: ", "Type an observation"),
        (COIN, "dial centre:1", "between 0 and 1"),
        (COIN, "dial worth:nan", "not a number"),
        (COIN, "dial file:1", "another model"),
        (COIN, "draw:-1", "count"),
        (COIN, "draw:20000", "at most 20,000"),
        (COIN, "truth:p=2", "between 0 and 1"),
        (COIN, "labels:a,b,c", "two outcomes"),
        (COIN, "labels:a,A", "all different"),
        (COIN, "prior:mine.py:f", "Unknown prior"),
        (COIN, "subject:mine.py:f", "not on offer"),
        (COIN, 'truth:family="mine.py:f"', "cannot name a family or a file"),
        ("gaussian", 'truth:mixture=[{weight=1, family="mine.py:f"}]', "cannot name"),
        ("gaussian", "add:1.7m\n1.8", 'row 1: "1.7m"'),
        ("gaussian", "add:cm\n170\n1.7m", 'row 3: "1.7m"'),
        ("gaussian", "truth:options=3, mean=1, sd=1", "must be a table"),
        ("gaussian", "add:17O", "plain number"),
        ("gaussian", "add:mine.py", "not a number"),
        ("gaussian", "add:1e200", "1e"),
        ("gamma-poisson", "add:2.5", "whole"),
        ("polynomial", "add:1", "each of x, y"),
    ],
)
def test_bad_input_is_refused_and_the_state_stays(model, change, complaint, monkeypatch):
    Path("mine.py").write_text("open('ran', 'w')")
    monkeypatch.setattr(page, "panels_of", lambda *_: ([], []))
    before, (action, _, value) = lecture(model, "draw:3"), change.partition(":")
    reply = page.change(before.subjects, before.state.address, action, value)
    assert complaint in reply["message"]
    assert reply["refused"]
    assert reply["address"] == before.state.address
    assert not Path("ran").exists()


@pytest.mark.parametrize(
    "state",
    [
        [],
        {"subject": "coin", "steps": [{"kind": "add", "rows": [[2]]}]},
        {"subject": "coin", "steps": [{"kind": "add", "rows": [[0, 1]]}]},
        {"subject": "gaussian", "steps": [{"kind": "add", "rows": [[float("nan")]]}]},
        {"subject": "coin", "steps": [{"kind": "draw", "count": 10**12}]},
        {"subject": "coin", "labels": ["a\nEND\nrm x", "b"]},
        {"subject": "die", "pinned": {"centre": 0.5}},
    ],
)
def test_a_forged_address_gives_a_fresh_page(state, monkeypatch):
    monkeypatch.setattr(page, "panels_of", lambda *_: ([], []))
    address = base64.urlsafe_b64encode(json.dumps(state).encode()).decode()
    reply = page.change(subjects_for(None, {}, {}), address, "", "")
    assert reply["refused"]
    assert State.at(reply["address"]) == State(subject="coin")


def test_data_outlast_every_later_change_and_undo_restores_them():
    first = ["draw:10", "add:5", "draw:1"]
    rows = lecture("gaussian", *first).rows
    later = lecture("gaussian", *first, "draw:2000", "truth:mean=100, sd=1", "draw:1000").rows
    assert np.array_equal(later[:12], rows)
    assert len(np.unique(later)) == len(later) == 3012
    assert stats.kstest(later[12:2012, 0], stats.norm(3, 2).cdf).pvalue > 1e-4
    assert stats.kstest(later[2012:, 0], stats.norm(100, 1).cdf).pvalue > 1e-4
    assert not len(lecture("gaussian", *first, "clear").rows)
    assert np.array_equal(lecture("gaussian", *first, "clear", "undo").rows, rows)
    assert np.array_equal(lecture("gaussian", *first, "play", "play").rows, rows[:2])


@pytest.mark.parametrize("model", [COIN, "gaussian"])
def test_a_picture_owes_nothing_to_the_one_before(model):
    small, other = lecture(model, "draw:3"), lecture(model, "draw:1000", "pin", "prior:", "reveal")
    first = page.reply(small)
    page.reply(Lecture(small.subjects, other.state))
    assert page.reply(small) == first


def test_a_revealed_truth_is_marked_at_its_own_value_in_any_basis():
    found = lecture("polynomial", "truth:coefficient=[5, 2], variance=1", "draw:4", "reveal")
    marks = scene_of(found, found.fit(False)).curves.where(view="posterior", series="truth")
    assert [mark.x[0] for mark in marks[:2]] == pytest.approx([5, 2])


def test_a_hidden_truth_is_nowhere_on_the_page():
    hidden = lecture(COIN, "truth:p=0.123456", "draw:10")
    reply = page.reply(hidden)
    assert "123456" not in reply["html"] + reply["address"]
    assert not scene_of(hidden, hidden.fit(False)).curves.where(series="truth")
    assert "p=0.123456" in page.reply(lecture(COIN, "truth:p=0.123456", "reveal"))["html"]


@pytest.mark.parametrize(
    ("model", "fix", "column", "typed", "mean"),
    [
        (COIN, {}, "p", "heads heads tails", 2 / 3),
        (DIE, {}, "p[6]", "6 1 2", 1 / 3),
        ("gaussian", {}, "mean", "1 2 6", 3),
        ("gaussian", {"variance": 9}, "mean", "1 2 6", 3),
        ("gamma-poisson", {}, "rate", "1 2 6", 3),
    ],
)
def test_a_prior_weighs_as_many_observations_as_its_slider_says(model, fix, column, typed, mean):
    found = lecture(model, f"add:{typed}", "dial centre:0.2", "dial worth:7", fix=fix)
    estimate = found.fit(False).bayes.parameters[column].estimate
    assert estimate == pytest.approx((7 * 0.2 + 3 * mean) / 10)


def test_the_curves_are_the_beta_densities_and_the_gap_follows_each_toss():
    found = lecture(COIN, "add:heads heads tails heads", "pin", "dial worth:10")
    scene = scene_of(found, found.fit(False))
    for curves, shape in [(scene.curves, 5), (pinned_curves(found, scene), 1)]:
        x, y = curves.where(series="prior")[0].xy
        assert y == pytest.approx(stats.beta.pdf(x, shape, shape))
        x, y = curves.where(view="posterior", series="bayes")[0].xy
        assert y == pytest.approx(stats.beta.pdf(x, shape + 3, shape + 1))
    n, heads = np.arange(1, 5), np.array([1, 2, 2, 3])
    gaps = np.abs(heads / n - (heads + 5) / (n + 10))
    assert np.array(gap_by_size(scene)) == pytest.approx(np.array([n, gaps]))


@pytest.mark.parametrize(
    ("model", "changes", "settings"),
    [
        (DIE, ["dial centre:0.4", "pin", "prior:jeffreys"], {}),
        (COIN, ["labels:END, it's $(x) [a=b:"], {}),
        ("gaussian", ["dial centre:-2"], {"fix": {"variance": 4}}),
        ("polynomial", ["prior:"], {"options": {"degree": 2}}),
        ("multivariate-gaussian", [], {}),
        ("markov-chain", [], {}),
        ("gaussian-mixture", [], {}),
        ("parzen", [], {}),
    ],
)
def test_any_family_is_shown_and_its_command_repeats_it(model, changes, settings, cli, monkeypatch):
    found = lecture(model, "draw:30", "reveal", *changes, **settings)
    assert "<svg" in page.reply(found)["html"]
    line, _, rows = as_command(found).partition(" <<'END'\n")
    assert "END" not in rows.splitlines()[:-1]
    monkeypatch.setattr(
        "sys.stdin", io.TextIOWrapper(io.BytesIO(rows.removesuffix("END").encode()))
    )
    shown = found.fit(False)
    again = cli(*shlex.split(line)[1:], "--json", "--methods", ",".join(shown.answers)).json
    for key in ("n", "prior", *shown.answers):
        assert again[key] == json.loads(json.dumps(shown.to_dict()[key]))


LINE = """
import pymc as pm

def slope(x, y, *, sd=10):
    with pm.Model() as model:
        pm.Normal("y", pm.Normal("b", 0, sd) * x, 1, observed=y)
    return model
"""


def test_a_plain_pymc_model_takes_rows_a_slider_and_a_truth():
    Path("mine.py").write_text(LINE)
    found = lecture("mine.py:slope", "add:1 2\n2 3\n3 7", "dial sd:0.5")
    assert found.fit(False).bayes.parameters["b"].estimate == pytest.approx(29 / (14 + 4), 1e-6)
    html = page.reply(found)["html"]
    assert all(f"</i>{name}<" in html for name in ("prior", "likelihood", "posterior"))
    with pytest.raises(InputError, match="cannot name"):
        found.population('b=1, x={file="mine.py"}')
    x, y = found.population("b=5, x=[1, 2]").rows(1500, 0).T
    assert stats.kstest(y - 5 * x, "norm").pvalue > 1e-4

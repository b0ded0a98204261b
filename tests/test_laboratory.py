"""The laboratory notebook runs on the digits, and gives the published answers on other data."""

import ast

import nbformat
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy import stats
from support import ROOT


def worked(**parameters):
    """Its names, and what its cells show. `parameters` replace the cell that is tagged so."""
    names, shown = dict(parameters), []
    for cell in nbformat.read(ROOT / "docs/laboratory.ipynb", 4).cells:
        if cell.cell_type == "code" and not (parameters and cell.metadata.get("tags")):
            *first, last = ast.parse(cell.source).body
            exec(ast.unparse(first), names)
            if isinstance(last, ast.Expr):
                shown.append(eval(ast.unparse(last), names))
            else:
                exec(ast.unparse(last), names)
    return names, shown


def plug_in_error(train, test, features):
    scores = {
        letter: np.log(len(own))
        + stats.multivariate_normal(own[features].mean(), own[features].cov(ddof=0)).logpdf(
            test[features]
        )
        for letter, own in train.groupby("letter")
    }
    return np.mean(pd.DataFrame(scores).idxmax(axis=1).to_numpy() != test.letter.to_numpy())


def test_the_laboratory_runs_on_the_digits():
    names, shown = worked()
    assert sum(isinstance(each, Figure) for each in shown) == 8
    for results, features in [("on_a_line", ["x"]), ("in_a_plane", ["x", "y"])]:
        for train in names["training"]:
            expected = plug_in_error(train, names["test"], features)
            assert names[results][len(train)]["ml"].error == pytest.approx(expected)
    sd = names["known_mean"].ml.parameters["sd"].estimate
    assert names["sd_range"][0] < sd < names["sd_range"][1]
    table = names["study"].to_dataframe().query("measure == 'variance' and parameter == 'mean'")
    expected = names["truth"]["sd"] ** 2 / table["n"]
    assert (abs(table["mean"] - expected) < 4 * table["mcse"]).tolist() == [True] * 3


def test_the_same_calls_give_the_published_answers(published):
    names, _ = worked(
        training=[pd.read_csv(published / f"rpz_trn_{n}.csv") for n in (20, 200, 2000)],
        test=pd.read_csv(published / "rpz_tst.csv"),
        fixed_mean=-2000,
        sd_range=(300, 3500),
    )
    ml = names["known_mean"].ml
    assert ml.parameters["sd"].estimate == pytest.approx(2124.7, abs=0.05)
    assert ml.log_likelihood == pytest.approx(-16345, abs=0.5)
    assert [names["on_a_line"][n]["ml"].error for n in (20, 200)] == pytest.approx([0.075, 0.070])

"""What each family says when it is given no prior."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from tests.support import exact


def table(answer):
    return np.array([[s.estimate, s.lower, s.upper] for s in answer.parameters.values()])


def far_apart(rng):
    """Two groups whose levels and scales have nothing in common."""
    x = np.linspace(-1, 1, 20)
    groups = {
        name: pd.DataFrame(
            {
                "g": name,
                "x": x,
                "y": level + scale * (2 * x + rng.normal(size=20)),
                "size": scale * rng.gamma(4, size=20),
            }
        )
        for name, level, scale in [("A", 0, 1), ("B", 20_000, 1000)]
    }
    return pd.concat(groups.values())


@pytest.mark.parametrize("prior", [None, "weak"])
@pytest.mark.parametrize(
    ("model", "columns"),
    [
        ("polynomial", {"x": "x", "y": "y"}),
        ("gamma", {"column": "size"}),
        ("multivariate-gaussian", {"column": ["y", "size"]}),
    ],
)
def test_a_group_gets_the_answer_that_it_gets_alone(model, columns, prior):
    rows = far_apart(np.random.default_rng(0))
    together = exact(rows, model, by="g", prior=prior, **columns)
    for name, group in together.groups.items():
        alone = exact(rows[rows.g == name], model, prior=prior, **columns)
        assert table(group.bayes) == approx(table(alone.bayes), rel=1e-9)
        assert group.prior == alone.prior
        assert group.prior["description"] in " ".join(repr(together).split())


def test_an_update_is_the_fit_of_all_the_rows():
    x = np.random.default_rng(1).gamma(4, size=30) * np.repeat([1, 50], 15)
    updated = exact(x[:15], "gamma", prior="weak").update(x[15:])
    assert table(updated.bayes) == approx(table(exact(x, "gamma", prior="weak").bayes))

import pickle

import numpy as np
import pytest
from support import write

from workbench import BayesClassifier

X = np.random.default_rng(0).normal(size=(60, 2)) + np.arange(60)[:, None] % 2
Y = np.arange(60) % 2


@pytest.mark.parametrize(
    "model", ["gaussian", "parzen", "histogram", "nearest-neighbors", "gaussian-mixture", "m.py:M"]
)
def test_a_fitted_classifier_is_pickled(model):
    write("m.py", "from workbench.models.parzen import Parzen\nclass M(Parzen):\n    pass\n")
    fitted = BayesClassifier(model).fit(X, Y)
    again = pickle.loads(pickle.dumps(fitted))
    assert np.array_equal(again.predict_proba(X), fitted.predict_proba(X))


@pytest.mark.parametrize("kind", [np.random.RandomState, np.random.default_rng])
def test_a_generator_seeds_it(kind):
    source = kind(3)
    first, second = (
        BayesClassifier("parzen", random_state=each).fit(X, Y) for each in (source, kind(3))
    )
    assert np.array_equal(first.predict_proba(X), second.predict_proba(X))
    assert source.bytes(4) != kind(3).bytes(4)

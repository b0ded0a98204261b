"""Changes to the data move the answer only as the mathematics says."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from support import NIG, exact

numbers = st.lists(st.integers(-1000, 1000), min_size=7, max_size=30, unique=True).map(
    lambda x: np.array(x) / 8
)
labels = st.lists(st.sampled_from("abcd"), min_size=2, max_size=30)
CATEGORIES = {"model": "dirichlet-multinomial", "categories": list("abcd")}


def table(result, *names):
    frame = result.to_dataframe()
    frame = frame[frame.parameter.isin(names)] if names else frame
    return frame[["estimate", "lower", "upper"]].to_numpy()


@given(numbers, st.randoms())
def test_order_does_not_matter(x, random):
    assert_allclose(
        table(exact(random.sample(list(x), len(x)))), table(exact(x)), rtol=1e-9, atol=1e-10
    )


@given(numbers, st.integers(1, 6))
def test_updating_equals_one_fit(x, cut):
    updated, whole = exact(x[:cut], prior=NIG).update(x[cut:]), exact(x, prior=NIG)
    assert_allclose(table(updated), table(whole), rtol=1e-9, atol=1e-10)
    assert_allclose(updated.bayes.log_evidence, whole.bayes.log_evidence)


@given(labels, labels)
def test_updating_labels_equals_one_fit(first, second):
    assert_allclose(
        table(exact(first, **CATEGORIES).update(second)), table(exact(first + second, **CATEGORIES))
    )


@given(numbers, st.integers(-(10**8), 10**8), st.sampled_from([2.0**-40, 0.5, 3, 2.0**50]))
def test_shift_and_scale_carry_through(x, shift, scale):
    before, after = exact(x), exact((x + shift) * scale)
    assert_allclose(table(after, "mean") / scale - shift, table(before, "mean"), atol=1e-6)
    assert_allclose(table(after, "variance") / scale**2, table(before, "variance"), rtol=1e-8)
    assert_allclose(after.agreement.total_variation, before.agreement.total_variation, rtol=1e-4)


@given(labels, st.permutations("abcd"))
def test_relabelling_permutes_the_answer(x, order):
    new = dict(zip("abcd", order, strict=True))
    before, after = exact(x, **CATEGORIES), exact([new[label] for label in x], **CATEGORIES)
    for old in "abcd":
        assert_allclose(table(after, f"p[{new[old]}]"), table(before, f"p[{old}]"))


@given(st.lists(st.integers(0, 1), min_size=1, max_size=30))
def test_swapping_success_and_failure_mirrors_the_answer(x):
    ones, zeros = (table(exact(x, "beta-bernoulli", success=label)) for label in (1, 0))
    assert_allclose(ones, 1 - zeros[:, [0, 2, 1]], atol=1e-12)


@given(numbers, st.data())
def test_weights_equal_repeats(x, data):
    weights = data.draw(st.lists(st.integers(1, 4), min_size=len(x), max_size=len(x)))
    weighted = exact({"x": x, "w": weights}, weights="w")
    assert_allclose(table(weighted), table(exact(np.repeat(x, weights))), rtol=1e-9, atol=1e-10)

"""What a fit says of one row, two rows, or rows that never vary."""

import pytest

import workbench

GROUPED = {"x": [1.0, 2.0, 4.0, 7.0], "g": list("AAAB")}


def said(data, model, **options):
    return " ".join(repr(workbench.fit(data, model, methods="ml,bayes", **options)).split())


@pytest.mark.parametrize(
    ("data", "model", "options", "present", "absent"),
    [
        ([3.5], "gamma", {}, "ML and Bayes gave no estimate.", "Estimates"),
        ([3.5], "gaussian", {}, "ML: no intervals", "[3.5, 3.5]"),
        ([3.5, 4.5], "gaussian", {}, "no finite mean for mean, variance, sd", "Bayes is undefined"),
        ([3], "gamma-poisson", {}, "1 value that sums to 3", "finite mean"),
        ({"x": [1.0], "y": [2.0]}, "multivariate-gaussian", {}, "to give it a scale", "nan"),
        (["a", "b"], "markov-chain", {}, '"b" is 1 by ML', "0.999"),
        ([3.5], "gaussian", {"fix": {"variance": 2}}, "; the variance is fixed at 2.", "2, from"),
        (GROUPED, "gaussian", {"by": "g"}, "In 1 group they cannot be compared.", "B no"),
        ({"x": [1.0], "g": ["A"]}, "gaussian", {"by": "g"}, "1 observation in 1 group,", "agree"),
    ],
)
def test_what_is_lacking_is_said_and_not_shown_as_a_result(data, model, options, present, absent):
    text = said(data, model, **options)
    assert present in text
    assert absent not in text


@pytest.mark.parametrize(("asked", "refused"), [({"next": 5}, "--above"), ({"above": 1}, "--next")])
def test_a_refusal_never_advises_an_option_that_is_refused_too(asked, refused):
    with pytest.raises(workbench.InputError) as error:
        workbench.fit(list("abba"), "markov-chain", **asked)
    assert refused not in str(error.value)


def test_an_undefined_density_says_so_when_asked_for_a_tail():
    assert repr(workbench.fit([3.5], "parzen", above=1)).startswith("The density is undefined.")

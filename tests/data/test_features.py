"""A column that only numbers the rows is never taken for a measurement."""

import numpy as np
import pandas as pd
import pytest

import workbench

NOISE = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 2)), columns=["a", "b"])
SORTED = NOISE.assign(kind=np.repeat(["x", "y"], 30))


def error(source, **reading):
    return workbench.classify(source, "kind", "gaussian", methods="ml", **reading)["ml"].error


def columns(source, **reading):
    result = workbench.fit(source, "multivariate-gaussian", methods="ml", **reading)
    return [name[5:-1] for name in result.ml.parameters if name.startswith("mean")], result


@pytest.mark.parametrize("header", ["", "Unnamed: 0", "...1", "Id"])
def test_row_names_are_left_out(header):
    SORTED.to_csv("classes.csv", index_label=header)
    assert error("classes.csv") == error(SORTED) > 0.3

    NOISE.to_csv("noise.csv", index_label=header)
    used, result = columns("noise.csv")
    assert used == ["a", "b"]
    assert "names the rows" in result.data["notes"][0]


def test_any_other_count_is_asked_about():
    SORTED.to_csv("classes.csv", index_label="sample")
    with pytest.raises(workbench.InputError, match='--exclude "sample"'):
        error("classes.csv")
    assert error("classes.csv", exclude="Sample") == error(SORTED)
    assert error("classes.csv", exclude="sample", test="classes.csv") == error(SORTED, test=SORTED)

    years = NOISE.assign(year=range(1950, 2010))
    assert columns(years, column=["year", "a"])[0] == ["year", "a"]
    assert columns(years, exclude="year")[1].update(years).n == 120


def test_exclude_must_name_a_column_and_leave_one():
    with pytest.raises(workbench.InputError, match='Unknown column "c"'):
        columns(NOISE, exclude="c")
    with pytest.raises(workbench.InputError, match="no column is left"):
        columns(NOISE, exclude=["a", "b"])


def test_counts_that_happen_to_sum_to_the_last_are_counts():
    counts = dict.fromkeys("abcde", 1) | {"f": 5}
    assert workbench.fit(counts=counts, model="dirichlet-multinomial", methods="ml").n == 10


def test_an_empty_column_is_left_out():
    NOISE.assign(notes=None).to_csv("noise.csv", index=False)
    assert columns("noise.csv")[0] == ["a", "b"]
    assert error(SORTED.assign(notes=np.nan)) == error(SORTED)


def test_refusals_name_the_cause():
    with pytest.raises(workbench.InputError, match='"fine" in column remarks.*--exclude'):
        columns(NOISE.assign(remarks="fine"))
    with pytest.raises(workbench.InputError, match='"yy" has one'):
        error(SORTED.assign(kind=[*SORTED.kind[:-1], "yy"]))


def test_classes_under_a_header_of_two_rows(tmp_path):
    (tmp_path / "two.csv").write_text("Sizes,,Labels\n" + SORTED.to_csv(index=False))
    assert error("two.csv") == error(SORTED)

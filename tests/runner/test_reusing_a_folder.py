"""A folder that is extended or given other figures ends as a fresh run would, with less work."""

from pathlib import Path

import pandas as pd
import pytest
from support import config, rows, study

import workbench
from workbench import InputError
from workbench.methods.mcmc import sampling
from workbench.studies.tasks import tiled

COIN = {"model": {"family": "beta-bernoulli"}, "truth": {"p": 0.3}}
SAMPLED = COIN | {"methods": None, "replicates": 3, "mcmc": {"chains": 2}}
CLASSES = {
    "kind": "classification",
    "truth": None,
    "model": {"family": "gaussian"},
    "classes": {"A": {"mean": 0, "sd": 1}, "B": {"mean": 2, "sd": 1}},
}


def extended(**changes):
    """How many fits the folder did not have, once it is shown to equal a fresh one."""
    calls = []
    results = workbench.run(
        config(**changes), "out", jobs=1, report=False, progress=lambda *now: calls.append(now)
    )
    fresh = workbench.run(config(**changes), "fresh", jobs=1, report=False, overwrite=True)
    assert Path("out/summary.csv").read_bytes() == Path("fresh/summary.csv").read_bytes()
    assert {path.relative_to("out") for path in Path("out").glob("*/*")} == {
        path.relative_to("fresh") for path in Path("fresh").glob("*/*")
    }
    for path in Path("fresh/curves").iterdir():
        old, new = pd.read_parquet(Path("out/curves", path.name)), pd.read_parquet(path)
        pd.testing.assert_frame_equal(old, new, rtol=1e-9)
    assert results.manifest.cases == fresh.manifest.cases
    done, total = calls[0]
    return total - done


@pytest.fixture
def stacks(monkeypatch):
    """The width of each stack that is sampled."""
    widths, sample = [], sampling.sample_stack

    def counted(family, inputs, *rest):
        widths.append(len(next(iter(inputs.values()))))
        return sample(family, inputs, *rest)

    monkeypatch.setattr(sampling, "sample_stack", counted)
    return widths


@pytest.mark.parametrize("width", [1, 7, 40, 200, 16_384])
def test_tasks_hold_each_fit_once_and_outlive_more_replicates(width):
    sizes = (1, 5, 20, 50, 300)
    few, many = (set(tiled(0, sizes, count, lambda n: width)) for count in (200, 1234))
    fits = [(n, r) for task in many for n in task.sizes for r in task.replicates]
    assert sorted(fits) == [(n, r) for n in sizes for r in range(1234)]
    assert max(task.fits for task in many) <= width
    assert few < many


def test_more_replicates_add_only_their_own_fits():
    study(replicates=100)
    assert extended(replicates=230) == 2 * 130
    assert extended(replicates=250) == 2 * 50  # the last block was not full


def test_a_larger_size_adds_only_its_own_fits(monkeypatch):
    monkeypatch.setattr("workbench.studies.tasks.EXACT_CELLS", 30)
    study()
    assert extended(sizes=[5, 20, 50]) == 10
    assert extended(sizes=[5, 10, 20, 50]) == 30  # statistics grow from one size to the next


def test_a_size_between_two_disturbs_neither_where_rows_are_drawn(monkeypatch):
    monkeypatch.setattr("workbench.studies.tasks.EXACT_CELLS", 30)
    real = {"truth": None, "data": {"values": [(7 * i) % 23 for i in range(40)]}}
    study(**real)
    assert extended(sizes=[3, 5, 10, 20], **real) == 20


def test_a_classification_study_is_extended():
    study(**CLASSES | {"sizes": [6, 20], "replicates": 50})
    assert extended(**CLASSES | {"sizes": [6, 20], "replicates": 60}) == 20
    extended(**CLASSES | {"sizes": [6, 20, 200], "replicates": 60})


def test_sampled_fits_are_kept(monkeypatch, stacks):
    monkeypatch.setattr("workbench.studies.tasks.STACK_COORDINATES", 2)
    study(**SAMPLED | {"replicates": 2})
    assert extended(**SAMPLED | {"sizes": [5, 20, 50]}) == 3 + 2


def test_a_new_view_or_measure_samples_nothing(stacks):
    study(**SAMPLED)
    figures = [{"view": "steps"}, {"view": "curve", "measure": "ks_to_truth", "methods": ["ml"]}]
    sampled = len(stacks)
    extended(**SAMPLED, figures=figures, title="Another")
    assert len(stacks) == 2 * sampled  # the fresh run's
    assert len(rows(workbench.load("out"), "ml", "ks_to_truth")) == 2


def test_measures_come_and_go_with_their_figures():
    study(replicates=120)
    ks, ise = ({"view": "curve", "measure": name} for name in ("ks_to_truth", "ise"))
    extended(replicates=120, figures=[ks])
    extended(replicates=130, figures=[ise, ks])
    assert extended(replicates=130) == 0
    extended(replicates=210)


def test_new_words_touch_no_table():
    study(figures=[{"view": "plane"}])
    tables = [Path("out/summary.csv"), *Path("out").glob("*/*.parquet")]
    written = [path.stat().st_mtime_ns for path in tables]
    results = study(title="Mine", figures=[{"view": "plane", "title": "A", "caption": "B"}])
    assert results.plot().get_suptitle() == "A"
    assert [path.stat().st_mtime_ns for path in tables] == written


@pytest.mark.parametrize(
    ("fewer", "says"), [({"sizes": [5, 50]}, "n = 20"), ({"replicates": 9}, "10 replicates")]
)
def test_stored_fits_are_never_dropped_unasked(fewer, says):
    before = (study().path / "summary.csv").read_bytes()
    with pytest.raises(InputError, match=f"{says}.*--overwrite"):
        study(**fewer)
    assert workbench.load("out").verdict
    assert Path("out/summary.csv").read_bytes() == before


def test_an_interrupted_extension_resumes():
    def interrupt(done, total):
        if done > 200:
            raise KeyboardInterrupt

    study(replicates=100)
    with pytest.raises(workbench.UnfinishedRun):
        workbench.run(config(replicates=300), "out", jobs=1, report=False, progress=interrupt)
    assert extended(replicates=300) == 200

"""A non-parametric estimator on growing samples."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from workbench.core import Array, Distribution, InputError, Status, quietly
from workbench.core.density import MOST_COLUMNS, Density, Smoothed
from workbench.core.randomness import stream
from workbench.data.sources import Subsets
from workbench.measures.density_error import comparable, error_range, integrated_squared_error
from workbench.store.curves import Curves
from workbench.store.manifest import CaseRecord

from .cases import Case
from .pictures import pictured_positions
from .predictive_pictures import CONTOUR_POINTS, MOST_DOTS, add_contour
from .study import Output, Study, Task

FITS_AT_ONCE = 40
TEST_ROWS = 2000
POINTS = 400


def describe_density(estimator: Density, columns: tuple[str, ...], **facts: Any) -> CaseRecord:
    geometry = "contours" if len(columns) > 1 else "curves"
    family = f"{estimator.name}: {estimator.describe()}"
    return CaseRecord(
        family=family,
        prior="none",
        columns=[],
        free_columns=[],
        geometry=geometry,
        coordinates=list(columns),
        width_power=estimator.width_power(max(len(columns), 1)),
        **facts,
    )


@quietly
def add_density_pictures(
    curves: Curves, rows: Array, law: Distribution | None, truth: Distribution | None
) -> None:
    n, columns = rows.shape
    if columns > 2:
        return
    low, high = (rows.min(axis=0), rows.max(axis=0)) if truth is None else error_range(truth)
    low, high = low - (high - low) / 8, high + (high - low) / 8
    laws = {
        series: each for series, each in [("truth", truth), ("density", law)] if each is not None
    }
    if columns == 1:
        x = np.linspace(low[0], high[0], POINTS)
        if truth is None:  # an outlier would leave the body between two points
            x = np.union1d(x, np.quantile(rows, np.linspace(0, 1, POINTS // 4)))
        for series, each in laws.items():
            curves.add(n, "predictive", "", series, x, each.pdf(x))
        if truth is None:
            curves.add_data_histogram(n, "predictive", rows[:, 0], np.ones(n), whole=False)
        return
    x, y = np.meshgrid(*np.linspace(low, high, CONTOUR_POINTS).T)
    for series, each in laws.items():
        density = each.pdf(np.stack([x, y], axis=-1))
        add_contour(
            curves,
            n,
            series,
            x,
            y,
            density
            / np.maximum(
                density[np.isfinite(density)].sum() * np.prod((high - low) / (CONTOUR_POINTS - 1)),
                1,
            ),
        )
    curves.add(n, "predictive", "", "data", *rows[:: n // MOST_DOTS + 1].T)


class DensityStudy(Study[Any]):
    views = ("curve", "predictive")

    def __init__(self, case: Case[Any], estimator: Density) -> None:
        super().__init__(case.index, case.labels, case.config)
        self.case, self.estimator, self.source = case, estimator, case.required_source()
        self.truth = case.truth.law if case.truth else None
        if self.truth and (not comparable(self.truth) or (case.truth and case.truth.missing)):
            raise InputError(
                f"{estimator.name} needs a continuous truth of one or two columns, with no gaps."
            )
        if len(case.categories) > MOST_COLUMNS or self.config.sizes[0] < 1:
            raise InputError(
                f"{estimator.name} takes at most {MOST_COLUMNS} columns, and sizes from 1."
            )
        if not self.measures():
            raise InputError(
                f"{estimator.name} has no log score, so a study of it needs a [truth], not [data]."
            )

    @property
    def methods(self) -> tuple[str, ...]:
        return ("density",)

    @property
    def samplers(self) -> tuple[str, ...]:
        return ()

    def measures(self) -> list[str]:
        by_logs = ["kl" if self.truth else "log_loss"] * self.estimator.integrates_to_one
        return [*["width"] * self.estimator.has_width, *by_logs, *(["ise"] if self.truth else [])]

    def record(self) -> CaseRecord:
        case = self.case
        return describe_density(
            self.estimator,
            case.categories,
            labels=self.labels,
            source=case.origin,
            sizes=list(self.config.sizes),
            unit=case.unit,
        )

    def tasks(self) -> Iterator[Task]:
        return self.tiled(FITS_AT_ONCE)

    @quietly
    def _score(self, found: Smoothed, replicate: int) -> dict[str, float]:
        scores = {}
        if self.estimator.has_width:
            # Columns differ in their units, which only a geometric mean allows for.
            scores["width"] = float(np.exp(np.log(found.settings["width"]).mean()))
        if self.truth:
            scores["ise"] = float(integrated_squared_error(self.truth, found.law))
        if "kl" in self.measures() and self.truth:
            # A spiky estimate defeats quadrature, so this is a mean over the replicate's own draws.
            x = self.truth.rvs(TEST_ROWS, stream(self.config.seed, "test", replicate))
            scores["kl"] = float(np.mean(self.truth.logpdf(x) - found.law.logpdf(x)))
        if (
            "log_loss" in self.measures()
            and isinstance(self.source, Subsets)
            and self.source.held_out
        ):
            scores["log_loss"] = -float(
                found.law.logpdf(self.source.test_observations(replicate)).mean()
            )
        return scores

    def run(self, task: Task) -> Output:
        curves, scores, reason = Curves(), [], ""
        for position in task.positions:
            for replicate in task.replicates:
                n = self.config.sizes[position]
                rows = self.source.observations(replicate, n).reshape(n, -1)
                found = self.estimator.estimate(rows)
                reason = found if isinstance(found, str) else reason
                scores.append({} if isinstance(found, str) else self._score(found, replicate))
                if not replicate and position in pictured_positions(self.config):
                    add_density_pictures(
                        curves, rows, None if isinstance(found, str) else found.law, self.truth
                    )
        measures = {
            name: np.array([each.get(name, np.nan) for each in scores]) for name in self.measures()
        }
        status = Status.unless((np.array([not each for each in scores]), "undefined", reason))
        return Output(self.table(task, "density", status, measures), curves.table())

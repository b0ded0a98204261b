"""The `classification` kind, and `timing`, which measures its seconds in place of its errors."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby
from typing import ClassVar, cast

import numpy as np

from workbench.classifier.sources import TEST_ROWS, ClassSource, class_counts
from workbench.classifier.training import ByClass, Recipe
from workbench.core.arrays.randomness import stream
from workbench.core.grouped import Examples
from workbench.measures.classes import ClassTrial
from workbench.measures.trial import Case, Trial
from workbench.methods.mcmc.sampling import MCMC
from workbench.store.case_result import CaseResult
from workbench.studies.cases.builder import Finder
from workbench.studies.study import Study
from workbench.studies.sweeps import sweep_findings
from workbench.studies.tasks import Task, replicate_blocks
from workbench.text.blocks import Block
from workbench.text.wording import number, percent
from workbench.views.classes.densities import CLASSES
from workbench.views.classes.regions import REGIONS
from workbench.views.view import View

from .cases import ClassCases
from .config import ClassificationConfig
from .findings import class_findings, errors_table, timing_findings

CELLS = 2**22


class Classification(Study[ClassificationConfig]):
    config_type = ClassificationConfig
    builder = ClassCases
    default_views: ClassVar[tuple[View, ...]] = (REGIONS, CLASSES)
    default_curves: ClassVar[tuple[str, ...]] = ("error", "log_loss")
    findings = staticmethod(class_findings)
    overview = staticmethod(errors_table)

    @staticmethod
    def findings_across(cases: list[CaseResult]) -> Iterable[Block]:
        return sweep_findings(cases, "error", number if cases[0].record.unit else percent)

    @property
    def source(self) -> ClassSource:
        return cast(ClassSource, self.case.source)

    def prepared(self, case: Case, finder: Finder) -> Case:
        source, recipe = cast(ClassSource, case.source), cast(Recipe, case.model)
        return replace(case, source=source.with_floors(replace(recipe, prior=case.prior)))

    def replicates_at_once(self, n: int) -> int:
        features, classes = len(self.source.features), len(self.source.names)
        cells = (n + TEST_ROWS * classes + features * classes) * features
        return min(max(CELLS // cells, 1), 10 if MCMC in self.case.methods else 50)

    def tasks(self) -> Iterator[Task]:
        """Sizes of one order of magnitude go together, and share the drawing of a test set.
        Without MCMC that drawing is most of the work, so all sizes up to 10,000 share it."""
        fewest_digits = 1 if MCMC in self.case.methods else 4
        for _, group in groupby(self.case.sizes, lambda n: max(len(str(n - 1)), fewest_digits)):
            sizes = tuple(group)
            for some in replicate_blocks(
                self.config.replicates, self.replicates_at_once(sizes[-1])
            ):
                yield Task(self.index, sizes, some)

    def trials(self, task: Task) -> Iterator[Trial]:
        case, source, replicates = self.case, self.source, task.replicates
        rng, test_set = (
            stream(self.config.seed, "classifier", *task.place),
            source.test_set(replicates),
        )
        most = class_counts(source.shares, task.sizes[-1])
        drawn = [
            np.array(each) for each in zip(*(source.rows(r, most) for r in replicates), strict=True)
        ]
        for n in task.sizes:
            counts = zip(drawn, class_counts(source.shares, n), strict=True)
            examples = [Examples.of(rows[:, :count]) for rows, count in counts]
            problem = case.problem(ByClass(np.full(len(replicates), n), examples), rng)
            yield ClassTrial(
                case,
                problem,
                case.methods,
                (n,),
                replicates,
                classes=source,
                examples=examples,
                test_set=test_set,
            )

    def pictured_trials(self, task: Task, traces: dict[str, bytes]) -> Iterator[Trial]:
        """A classifier keeps no trace, so its stack is sampled again."""
        samples = MCMC in self.case.methods
        return self.trials(task) if samples else super().pictured_trials(task, traces)

    def pictured_by_default(self) -> set[int]:
        figures, sizes = self.config.figures, self.case.sizes
        if figures and all(figure.measure for figure in figures):
            return set()
        return {sizes[0], sizes[len(sizes) // 2], sizes[-1]}


class Timing(Classification):
    default_views = ()
    default_curves = only_measures = ("learning_seconds", "deciding_seconds")
    runs_alone = True
    findings = staticmethod(timing_findings)
    overview = staticmethod(Study.overview)

    def prepared(self, case: Case, finder: Finder) -> Case:
        return case

    def replicates_at_once(self, n: int) -> int:
        return 1

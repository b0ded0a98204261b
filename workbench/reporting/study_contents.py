"""A study's findings, tables and figures, from what its kind says of each case."""

from collections.abc import Iterator, Sequence

from workbench.store.case_result import study_cases
from workbench.store.stored import Stored
from workbench.store.tables.health import Health
from workbench.studies.experiment import KINDS
from workbench.studies.tables import LONG_ROWS, MOST_CASES, SHORT_ROWS, estimation_table
from workbench.text.blocks import Block, Heading, Paragraph, Table
from workbench.views.canvas import Drawing
from workbench.views.view import MOST_PICTURED_CASES, FigureTable

from .health import health_blocks
from .page import Contents, Page
from .slider import build_slider

SHORT_CASES = 4
MOST_PARAMETERS = 6


class StudyContents(Contents):
    def __init__(self, stored: Stored) -> None:
        super().__init__(stored)
        self.kind, self.cases = KINDS[stored.manifest.kind], study_cases(stored)

    def findings(self) -> list[Block]:
        blocks = list(self.kind.findings_across(self.cases))
        for case in self.cases[:MOST_CASES]:
            blocks += [Heading(case.name)] if case.name else []
            blocks += self.kind.findings(case)
        if (more := len(self.cases) - MOST_CASES) > 0:
            blocks.append(Paragraph(f"{more} more cases are in summary.csv.", "note"))
        return blocks

    def blocks(self) -> list[Block]:
        tables = (self.kind.overview(case, SHORT_ROWS) for case in self.cases[:SHORT_CASES])
        return [*self.findings(), *filter(None, tables)]

    def _default_figures(self) -> list[FigureTable]:
        priors, models = (
            {c.record.labels.get(key) for c in self.cases} for key in ("prior", "model")
        )
        compare = "prior" if len(priors) > len(models) else None
        return [
            *(FigureTable(view=view.name) for view in self.kind.default_views),
            *(
                FigureTable(view="curve", measure=m, compare=compare)
                for m in self.kind.default_curves
            ),
        ]

    def drawings(self, specs: Sequence[FigureTable] = ()) -> list[Drawing]:
        listed = [
            FigureTable.read(each) for each in self.stored.manifest.settings.get("figures", [])
        ]
        return [
            drawing
            for spec in specs or listed or self._default_figures()
            if (chosen := [case for case in self.cases if spec.shows(case.record.labels)])
            for drawing in self.kind.view(spec.view).drawings(chosen, spec)
        ]

    def _tables(self) -> Iterator[Table]:
        for case in self.cases[:MOST_CASES]:
            yield from filter(None, [self.kind.overview(case, LONG_ROWS), self.kind.details(case)])
            for column in case.record.columns[:MOST_PARAMETERS]:
                yield estimation_table(case, column)

    def _setup(self) -> Table:
        skipped = 0 if self.cases[0].name else 1
        header = ["case", "model", "prior", "data"][skipped:]
        rows = [
            [case.name, case.record.family, case.record.prior, case.record.source][skipped:]
            for case in self.cases[:MOST_CASES]
        ]
        return Table("What was run", header, rows, len(header))

    def page(self) -> Page:
        manifest = self.stored.manifest
        return Page(
            title=manifest.settings.get("title", manifest.name),
            verdict=self.findings(),
            recipe="workbench run config.toml --out again",
            description=manifest.settings.get("description", ""),
            sliders=[*filter(None, map(build_slider, self.cases[:MOST_PICTURED_CASES]))],
            health=health_blocks(Health(self.stored)) if manifest.sampler else [],
            tables=list(self._tables()),
            setup=[self._setup()],
            config=self.stored.config(),
        )

"""A study's findings, tables and figures, from what its kind says of each case."""

import tomllib
from collections.abc import Iterator, Sequence
from functools import cached_property

import tomli_w

from workbench.store.case_result import study_cases
from workbench.store.folder import CONFIG
from workbench.store.stored import Stored
from workbench.studies.experiment import KINDS
from workbench.studies.shown import Shown
from workbench.studies.tables import LONG_ROWS, MOST_CASES, SHORT_ROWS, estimation_table
from workbench.text.blocks import Block, Heading, Paragraph, Table
from workbench.text.paths import with_files_beside
from workbench.views.canvas import Drawing
from workbench.views.view import MOST_PICTURED_CASES, VIEWS, FigureTable

from .health import Diagnostics, study_diagnostics
from .page import Contents, Page
from .slider import build_slider

SHORT_CASES = 4
MOST_PARAMETERS = 6


class StudyContents(Contents):
    def __init__(self, stored: Stored, shown: Shown | None = None) -> None:
        super().__init__(stored, shown)
        self.kind, self.cases = KINDS[stored.manifest.kind], study_cases(stored)
        for case in self.cases:
            case.record.observation = self.shown.observation or case.record.observation

    @cached_property
    def _findings(self) -> list[tuple[str, list[Block]]]:
        return [(case.name, [*self.kind.findings(case)]) for case in self.cases[:MOST_CASES]]

    def _each_case(self) -> list[Block]:
        return [b for name, own in self._findings for b in [*[Heading(name)] * bool(name), *own]]

    def _across(self, each_case: list[Block]) -> list[Block]:
        blocks = [*self.kind.findings_across(self.cases), *each_case]
        if (more := len(self.cases) - MOST_CASES) > 0:
            blocks.append(Paragraph(f"{more} more cases are in summary.csv.", "note"))
        return blocks

    def findings(self) -> list[Block]:
        return self._across(self._each_case())

    def _gist(self) -> list[Block]:
        """Many cases get a line each, which keeps their verdicts and warnings."""
        if len(self.cases) <= SHORT_CASES:
            return self.findings()
        rows = []
        for name, blocks in self._findings:
            said = [block for block in blocks if isinstance(block, Paragraph)]
            main = [each for each in said if each.tone in ("verdict", "warning")] or said[:1]
            rows += [[name, " ".join(each.text for each in main)]] * bool(main)
        return self._across([Table("Each case", ["case", "finding"], rows, 2)] * bool(rows))

    def blocks(self) -> list[Block]:
        tables = (self.kind.overview(case, SHORT_ROWS) for case in self.cases[:SHORT_CASES])
        return [*self._gist(), *filter(None, tables)]

    def measures(self) -> list[str]:
        """Those that are stored, and those that wait to be asked for."""
        waiting = [name for case in self.cases for name in case.record.on_request]
        return list(dict.fromkeys([*self.stored.summary["measure"].unique().sort(), *waiting]))

    def figure_named(self, name: str) -> FigureTable | None:
        if name in self.measures():
            return FigureTable(view="curve", measure=name)
        views = {view.name for view in [*VIEWS, *self.kind.default_views]} - {"curve"}
        return FigureTable(view=name) if name in views else None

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
        found: list[Drawing] = []
        for spec in specs or self.shown.figures or self._default_figures():
            view = self.kind.view(spec.view)
            chosen = [case for case in self.cases if spec.shows(case.record.labels)]
            found += (own := [*view.drawings(chosen, spec)] if chosen else [])
            if not (own or specs) and self.shown.figures:
                view.report_left_out()
        return found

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

    def _config(self) -> str:
        """As it is shown, and with no path of this machine."""
        with self.stored.folder.reading(CONFIG):
            table = tomllib.loads(self.stored.config())
        computed = {key: value for key, value in table.items() if key not in Shown.model_fields}
        return tomli_w.dumps(with_files_beside(computed) | self.shown.as_table())

    def page(self) -> Page:
        manifest = self.stored.manifest
        return Page(
            title=self.shown.title or manifest.name,
            verdict=self._gist(),
            each_case=self._each_case() if len(self.cases) > SHORT_CASES else [],
            recipe=manifest.recipe,
            description=self.shown.description or "",
            sliders=[*filter(None, map(build_slider, self.cases[:MOST_PICTURED_CASES]))],
            health=study_diagnostics(self.stored) if manifest.sampler else Diagnostics(),
            tables=list(self._tables()),
            setup=[self._setup()],
            config=self._config(),
        )

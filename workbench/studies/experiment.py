"""A config, checked and resolved into studies, before any work starts."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any

import tomli_w

from workbench.core import InputError, limits
from workbench.core.errors import unknown
from workbench.store.manifest import Manifest, installed_versions
from workbench.views.view import FigureTable

from .calibration.study import Calibration
from .cases.builder import Finder
from .classification.study import Classification, Timing
from .convergence.study import Convergence
from .memory import require_memory
from .samplers.study import Samplers
from .shown import Shown, with_figures_at_its_sizes
from .study import Study

KINDS: dict[str, type[Study[Any]]] = {
    "convergence": Convergence,
    "samplers": Samplers,
    "calibration": Calibration,
    "classification": Classification,
    "timing": Timing,
}
BYTES_PER_SUMMARY_ROW = 400
EXTENT = ("sizes", "replicates")


def computed(config: Mapping[str, Any]) -> dict[str, Any]:
    """What any one fit depends on: neither how it is shown, nor how many others there are."""
    table = {k: v for k, v in config.items() if k not in (*Shown.model_fields, *EXTENT)}
    if "model" in table:
        table["model"] = computed(table["model"])
    if "models" in table:
        table["models"] = [[name, computed(model)] for name, model in table["models"].items()]
    return table


class Experiment:
    def __init__(self, table: Mapping[str, Any], finder: Finder, resized: bool = False) -> None:
        """`resized` says that the sizes are not those that the figures were written for."""
        kind = str(table.get("kind", "convergence"))
        if kind not in KINDS:
            raise unknown("kind", kind, KINDS)
        self.config = KINDS[kind].config_type.read(table)
        if resized:
            self.config = with_figures_at_its_sizes(self.config)
        built = KINDS[kind].builder(self.config, finder)
        self.data_hashes = built.data_hashes
        self.studies = [KINDS[kind](at, *each, finder) for at, each in enumerate(built.cases)]
        self._refuse_too_large()
        for number, figure in enumerate(self.config.figures, 1):
            try:
                self._check_figure(figure)
            except InputError as error:
                raise InputError(f"Figure {number}: {error}") from None

    def _refuse_too_large(self) -> None:
        fits = sum(len(study.config.sizes) * study.config.replicates for study in self.studies)
        limits.require_at_most(
            fits, limits.FITS, "The number of fits", "Lower replicates or sizes."
        )
        rows = sum(
            len(s.config.sizes) * len(s.case.methods) * (len(s.columns) + 1) * 12
            for s in self.studies
        )
        require_memory(
            rows * BYTES_PER_SUMMARY_ROW, "The summary", "sizes or the number of categories"
        )
        for study in self.studies:
            require_memory(study.memory_for_a_fit, "One fit's draws", "mcmc.draws or mcmc.chains")

    def _check_figure(self, figure: FigureTable) -> None:
        labels = self.studies[0].case.labels
        for key in [*figure.where, *filter(None, [figure.compare, figure.x])]:
            if key not in labels:
                raise unknown("label", key, labels)
        studies = self.studies
        if figure.x and not all(
            isinstance(value, int | float) for value in self.config.sweep.get(figure.x, [None])
        ):
            raise InputError(
                f"x must be a key that [sweep] gives numbers for, and {figure.x} is not."
            )
        for key, value in figure.where.items():
            if value not in (known := {study.case.labels[key]: 0 for study in studies}):
                raise unknown(key, value, known)
            studies = [study for study in studies if study.case.labels[key] == value]
        for what, asked, offered in [
            (
                "measure",
                filter(None, [figure.measure, figure.beside]),
                [m for s in studies for m in s.measure_names()],
            ),
            ("parameter", figure.parameters, [column for s in studies for column in s.columns]),
            ("method", figure.methods, [m.name for s in studies for m in s.case.methods]),
            ("size", map(str, figure.sizes), [str(n) for s in studies for n in s.config.sizes]),
        ]:
            for name in asked:
                if name not in offered:
                    raise unknown(what, name, dict.fromkeys(offered))
        for study in studies:
            if not (view := study.view(figure.view)).applies(study.case):
                raise InputError(f"A {view.name} view needs {view.needs}. Pick cases with where.")
            view.check(study.case, figure)

    def resolved_config(self) -> dict[str, Any]:
        """With the defaults that depend on the family filled in too."""
        table = self.config.as_table()
        if len({study.case.methods for study in self.studies}) == 1:
            for key in type(self.config).model_fields.keys() & {"methods", "samplers"}:
                table.setdefault(key, [method.name for method in self.studies[0].case.methods])
        for name, model in (
            table["models"] if "models" in table else {None: table["model"]}
        ).items():
            priors = {
                s.case.labels["prior"] for s in self.studies if s.case.labels.get("model") == name
            }
            if (
                "priors" not in model
                and len(priors) == 1
                and not priors & {"none", "default"}
                and not self.config.sweep
            ):
                model.setdefault("prior", priors.pop())
        return table

    def manifest(self, name: str, source_hashes: dict[str, str]) -> Manifest:
        table = self.resolved_config()
        # A file counts by its content, so that a project can be moved.
        cases = [list(study.case.labels.items()) for study in self.studies]
        identity = json.dumps(
            [computed(table), cases, sorted(source_hashes.values())], sort_keys=True
        )
        for path, digest in (self.data_hashes | source_hashes).items():
            identity = identity.replace(
                json.dumps(path), json.dumps(digest + path.rpartition(".py:")[2] * (".py:" in path))
            )
        return Manifest(
            kind=self.config.kind,
            name=name,
            fingerprint=hashlib.sha256(identity.encode()).hexdigest(),
            versions=installed_versions(),
            sampler=", ".join(dict.fromkeys(name for s in self.studies for name in s.samplers))
            or None,
            data_hashes=self.data_hashes,
            source_hashes=source_hashes,
            cases=[study.record() for study in self.studies],
            config=tomli_w.dumps(table),
            settings=Shown.of(table).as_table(),
        )

"""The part of a config that says how results are shown, and changes no number."""

from collections.abc import Mapping
from math import log1p
from typing import Any

from workbench.data.settings import Settings
from workbench.store.manifest import Manifest
from workbench.views.view import FigureTable

from .config import Config

WORDS = {"title", "caption"}
ARRANGEMENT = {
    "view", "measure", "beside", "parameters", "methods", "sizes", "where", "compare", "x", "scale",
    "theory",
}  # fmt: skip
"""A figure's other keys are options that its view reads while it stores."""


class Shown(Settings):
    title: str | None = None
    description: str | None = None
    observation: str | None = None
    figures: tuple[FigureTable, ...] = ()

    @classmethod
    def of(cls, config: Mapping[str, Any]) -> "Shown":
        return cls.read({key: config[key] for key in cls.model_fields if key in config})

    def as_table(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_defaults=True)


def prepared_figures(manifest: Manifest) -> tuple[FigureTable, ...]:
    """Those that a folder's tables were last filled for."""
    has_own = manifest.prepared is not None
    return Shown.of({"figures": manifest.prepared} if has_own else manifest.settings).figures


def storing_options(figure: FigureTable) -> dict[str, Any]:
    return figure.model_dump(mode="json", exclude=WORDS | ARRANGEMENT, exclude_defaults=True)


def without_words(figure: FigureTable) -> FigureTable:
    return figure.model_copy(update=dict.fromkeys(WORDS))


def with_figures_at_its_sizes[C: Config](config: C) -> C:
    """A figure of sizes that are not run takes the nearest, and loses its title and caption."""
    figures = []
    for figure in config.figures:
        tables = [
            t for name, t in config.model_tables.items() if figure.where.get("model", name) == name
        ]
        sizes = sorted({n for table in tables for n in table.sizes or config.sizes} or config.sizes)
        nearest = {min(sizes, key=lambda n: abs(log1p(n) - log1p(old))) for old in figure.sizes}
        moved = without_words(figure).model_copy(update={"sizes": tuple(sorted(nearest))})
        figures.append(figure if nearest == set(figure.sizes) else moved)
    return config.model_copy(update={"figures": tuple(figures)})

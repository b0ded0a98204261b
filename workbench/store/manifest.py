"""What a results folder says about itself."""

import platform
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict

FORMAT = 1
PACKAGES = (
    "bayes-workbench",
    "numpy",
    "scipy",
    "pymc",
    "pytensor",
    "numba",
    "nutpie",
    "jax",
    "blackjax",
    "arviz-stats",
)


class Record(BaseModel):
    model_config = ConfigDict(defer_build=True)


class TheoryCurve(Record):
    method: str
    """Empty when it holds for every method."""
    measure: str
    parameter: str
    label: str
    values: list[float | None]
    """One for each size; null where it is infinite."""


class CaseRecord(Record):
    """All that drawing needs to know about one model, truth and prior."""

    labels: dict[str, str] = {}
    family: str = ""
    prior: str = ""
    source: str
    sizes: list[int]
    columns: list[str] = []
    free_columns: list[str] = []
    meanings: dict[str, str] = {}
    """For the columns whose names are symbols, what a figure calls them."""
    categories: list[str] = []
    discrete: bool = False
    simplex: bool = False
    is_series: bool = False
    """Whether rows follow hidden states, so that a predictive is drawn for the long run."""
    geometry: str = "curves"
    """How a predictive is drawn: `curves`, `contours` in a plane, or `bands` about a curve."""
    coordinates: list[str] = []
    model_error: float = 0
    """The KL divergence from the truth to the nearest member of the model."""
    width_power: float | None = None
    """The power of n at which a non-parametric estimator's rule narrows its windows or bins."""
    unit: str = ""
    """The name of the data's column."""
    tolerance: float = 0.01
    level: float = 0.95
    alpha: float = 0.002
    pymc_model: str = ""
    """Where built-in samplers are compared, what they were given: `textbook` or `fast`."""
    theory: list[TheoryCurve] = []
    on_request: list[str] = []
    """The measures that are worked out only for the methods that a figure asks them of."""
    observation: str = "observation"
    """What one is called, such as "toss"."""
    pictured: int = 0
    """The replicate that figures show."""
    candidates: int = 1
    """How many replicates it was chosen from."""

    @property
    def predicted(self) -> str:
        """What a drawn predictive is of."""
        one = self.observation
        return f"one {one} in the long run" if self.is_series else f"the next {one}"

    def words(self, column: str) -> str:
        return self.meanings.get(column, column)

    def named(self, column: str) -> str:
        """For a sentence: "the mean", but a symbol such as "b" or "x[1]" as it is."""
        is_word = column in self.meanings or (len(column) > 2 and column.isalpha())
        return "the " * is_word + self.words(column)


class Manifest(Record):
    format: int = FORMAT
    kind: str
    name: str
    fingerprint: str
    """A hash of all that a fit depends on: the config, less its sizes, replicates, words and
    figures; the data; and the families' source."""
    versions: dict[str, str]
    sampler: str | None = None
    data_hashes: dict[str, str] = {}
    source_hashes: dict[str, str] = {}
    cases: list[CaseRecord] = []
    tasks: list[str] = []
    summary_rows: int = 0
    timings: dict[str, float] = {}
    failures: dict[str, str] = {}
    finished: bool = False
    settings: dict[str, Any] = {}
    """The config's title, description and figures."""
    prepared: list[dict[str, Any]] | None = None
    """The figures that the tables were last filled for, if not those of `settings`."""
    config: str = ""
    """As it was run, in TOML. The folder's `config.toml` is the user's to edit."""

    @property
    def recipe(self) -> str:
        """The command that was typed, or else the Python call of a single fit."""
        return str(self.settings.get("command") or self.settings.get("call", ""))

    @property
    def input_folders(self) -> list[str]:
        named = [*self.data_hashes, *self.source_hashes]
        return [*self.settings.get("folders", []), *(str(Path(name).parent) for name in named)]


@cache
def installed_versions() -> dict[str, str]:
    return {"python": platform.python_version()} | {
        name: metadata.version(name) for name in PACKAGES
    }

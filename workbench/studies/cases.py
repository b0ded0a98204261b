"""A config's cases: each model, under each truth, prior and point of the sweep."""

import hashlib
import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import product
from math import prod
from pathlib import Path
from typing import Any, Protocol

from workbench.core import (
    Bayesian,
    Belief,
    Binary,
    Family,
    InputError,
    Labels,
    Sequences,
    Setup,
    limits,
)
from workbench.data.dataset import Dataset, read_dataset
from workbench.data.sources import Simulated, SimulatedStatistics, Source, Subsets

from .config import Config, DataTable, ModelTable, with_keys
from .truths import Truth, read_truth, truth_categories

MOST_HELD_OUT = 1000


class Finder(Protocol):
    """Turns the names in a config into code."""

    def family(self, name: str) -> type[Family[Any]]: ...

    def function(self, name: str) -> Callable[..., Any]: ...


@dataclass(frozen=True)
class Case[C: Config]:
    index: int
    labels: dict[str, str]
    config: C
    family: Family[Any]
    prior: Belief | None
    truth: Truth | None
    source: Source | None
    origin: str
    """Where the observations come from, in words."""
    unit: str = ""

    def required_source(self) -> Source:
        if self.source is None:
            raise InputError("The config needs a [truth] to simulate from, or [data] to subsample.")
        return self.source


@contextmanager
def in_table(name: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"[{name}]: {error}") from None


def prior_name(prior: str | Mapping[str, Any] | None, family: Family[Any]) -> str:
    if not isinstance(family, Bayesian):
        return "none"
    if prior is None:
        return next(iter(family.presets()))
    return prior if isinstance(prior, str) else "custom"


def read_prior(family: Family[Any], prior: str | Mapping[str, Any] | None) -> Belief | None:
    if isinstance(family, Bayesian):
        belief: Belief = family.read_prior(prior)
        return belief
    if prior is not None:
        raise InputError(f"{family.name} takes no prior.")
    return None


def sweep_points[C: Config](config: C) -> list[tuple[C, dict[str, str]]]:
    """The config at each point of its sweep, with that point's labels."""
    priors = sum(len(table.priors or "1") for table in config.model_tables.values())
    count = prod(map(len, config.sweep.values())) * priors * len(config.truths or "1")
    limits.require_at_most(count, limits.CASES, "The number of cases", "Shorten the sweep.")
    points = [
        dict(zip(config.sweep, values, strict=True)) for values in product(*config.sweep.values())
    ]
    labels = [
        {key: v if isinstance(v, str) else json.dumps(v) for key, v in point.items()}
        for point in points
    ]
    if len({tuple(each.values()) for each in labels}) < len(labels):
        raise InputError("[sweep] lists a value twice.")
    configs = [
        type(config).read(with_keys(config.as_table(), point)) if point else config
        for point in points
    ]
    return list(zip(configs, labels, strict=True))


class CaseBuilder[C: Config]:
    def __init__(self, config: C, finder: Finder) -> None:
        self.finder = finder
        self.cases: list[Case[C]] = []
        self.data_hashes: dict[str, str] = {}
        self._datasets: dict[tuple[str, object], Dataset] = {}
        for swept, labels in sweep_points(config):
            for name, table in swept.model_tables.items():
                self._add_model(swept, table, name, labels)

    def _add_model(
        self, config: C, table: ModelTable, name: str | None, swept: dict[str, str]
    ) -> None:
        place = "model" if name is None else f"models.{name}"
        with in_table(place):
            family_type = self.finder.family(table.family)
        config = config.model_copy(
            update=table.model_dump(
                include={"sizes", "replicates", "methods"} & set(type(config).model_fields),
                exclude_none=True,
            )
        )
        own = table.truth is not None or table.data is not None
        data = table.data if own else config.data
        truths = (
            {"": table.truth if own else config.truth}
            if own or not config.truths
            else config.truths
        )
        for truth_name, given in truths.items():
            dataset = None
            if data is not None:
                with in_table("data"):
                    dataset = self._dataset(data, table, family_type)
            categories = (
                dataset.categories if dataset else table.categories or truth_categories(given)
            )
            with in_table(place):
                limits.require_at_most(
                    len(categories), limits.CATEGORIES, "The number of categories"
                )
                setup = (
                    dataset.setup(table.fix, table.options)
                    if dataset
                    else Setup(categories, table.fix, table.options)
                )
                family = family_type.build(setup)
                priors: Mapping[str, Any] = table.priors or {
                    prior_name(table.prior, family): table.prior
                }
                beliefs = {label: read_prior(family, prior) for label, prior in priors.items()}
            truth, source, origin, unit = None, None, "each parameter drawn from the prior", ""
            if data is not None and dataset is not None:
                source, origin = _subsets(dataset, data, config)
                unit = dataset.unit
            elif given is not None:
                with in_table("truth"):
                    truth = read_truth(given, family, setup, self.finder.family, family_type)
                source, origin = _simulation(truth, config), truth.description
            labels = ({} if name is None else {"model": name}) | (
                {"truth": truth_name} if config.truths else {}
            )
            for label, belief in beliefs.items():
                all_labels = labels | swept | {"prior": label}
                self.cases.append(
                    Case(
                        len(self.cases),
                        all_labels,
                        config,
                        family,
                        belief,
                        truth,
                        source,
                        origin,
                        unit,
                    )
                )

    def _dataset(self, data: DataTable, table: ModelTable, family: type[Family[Any]]) -> Dataset:
        if table.categories and isinstance(family.layout, Binary | Labels | Sequences):
            data = data.model_copy(update={"categories": table.categories})
        key = (data.model_dump_json(), family.layout)
        if key not in self._datasets:
            dataset = read_dataset(data.file or data.values, family.layout, data)
            self._datasets[key] = dataset
            if data.file:
                self.data_hashes[data.file] = file_hash(data.file)
        return self._datasets[key]


def file_hash(name: str) -> str:
    if name.startswith("sklearn:"):
        return name
    with Path(name).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _subsets(dataset: Dataset, data: DataTable, config: Config) -> tuple[Source, str]:
    (sample,) = dataset.samples.values()
    rows = int(sample.weights.sum())
    held_out = min(round(rows * data.holdout), MOST_HELD_OUT)
    if config.sizes[-1] > rows - held_out:
        raise InputError(
            f"sizes go up to {config.sizes[-1]:,}, but {dataset.origin} has {rows:,} rows, of "
            f"which "
            f"{held_out:,} are held out for scoring. Lower sizes to {rows - held_out:,}, or lower "
            "data.holdout."
        )
    name = (
        f"{dataset.unit or 'the values'} in {Path(dataset.origin).name}"
        if data.file
        else "the given values"
    )
    origin = f"{'random subsets of' if data.shuffle else 'in order,'} {name} ({rows:,} rows"
    origin += f", {dataset.dropped:,} empty ones dropped" if dataset.dropped else ""
    origin += f", {held_out:,} held out)" if held_out else ")"
    return Subsets(sample, held_out, data.shuffle, config.seed), " ".join([origin, *dataset.notes])


def _simulation(truth: Truth, config: Config) -> Source:
    if truth.draws_statistics:
        return SimulatedStatistics(truth.law, config.seed, truth.target)
    require_drawable(config)
    return Simulated(truth.law, config.seed)


def require_drawable(config: Config) -> None:
    advice = "Observations are drawn one by one here, so lower sizes."
    limits.require_at_most(config.sizes[-1], limits.SIMULATED_ROWS, "The largest size", advice)

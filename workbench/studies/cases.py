"""A config's cases: each model, under each truth, prior and point of the sweep."""

import hashlib
import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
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
    Parameter,
    Sequences,
    Series,
    Setup,
    Vectors,
    limits,
)
from workbench.core.family import read_prior
from workbench.core.layouts import Layout
from workbench.data.dataset import Dataset
from workbench.data.observations import read_dataset
from workbench.data.sources import (
    Simulated,
    SimulatedStatistics,
    SimulatedWithGaps,
    Source,
    Subsets,
)

from .config import Config, DataTable, ModelTable, with_keys
from .truths import Truth, read_truth, truth_categories

MOST_HELD_OUT = 1000


class Finder(Protocol):
    """Turns the names in a config into code."""

    def family(self, name: str) -> type[Family[Any]]: ...

    def model(self, name: str) -> Any: ...

    def function(self, name: str) -> Callable[..., Any]: ...


@dataclass(frozen=True)
class Case[C: Config]:
    config: C
    family: Family[Any]
    origin: str
    """Where the observations come from, in words."""
    source: Source | None = None
    truth: Truth | None = None
    unit: str = ""
    categories: tuple[str, ...] = ()
    index: int = 0
    labels: dict[str, str] = field(default_factory=dict)
    prior: Belief | None = None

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
        overridden = {"sizes", "replicates", "methods"} & set(type(config).model_fields)
        config = config.model_copy(update=table.model_dump(include=overridden, exclude_none=True))
        own = table.truth is not None or table.data is not None
        truths: Mapping[str, Any] = {"": table.truth if own else config.truth}
        if config.truths and not own:
            truths = config.truths
        for truth_name, given in truths.items():
            labels = ({} if name is None else {"model": name}) | (
                {"truth": truth_name} if config.truths else {}
            )
            place = "model" if name is None else f"models.{name}"
            case = self._case(config, table, place, given, table.data if own else config.data)
            with in_table(place):
                only: Mapping[str, Any] = {prior_name(table.prior, case.family): table.prior}
                for label, prior in (table.priors or only).items():
                    belief = read_prior(case.family, prior)
                    self.cases.append(
                        replace(
                            case,
                            index=len(self.cases),
                            labels=labels | swept | {"prior": label},
                            prior=belief,
                        )
                    )

    def _case(
        self,
        config: C,
        table: ModelTable,
        place: str,
        given: dict[str, Any] | None,
        data: DataTable | None,
    ) -> Case[C]:
        with in_table(place):
            model = self.finder.model(table.family)
            layout = model.layout_for(Setup((), table.fix, table.options))
        if data is not None:
            with in_table("data"):
                dataset = self._dataset(data, table, layout)
            with in_table(place):
                family = model.build(dataset.setup(table.fix, table.options))
            in_order = data.model_copy(
                update={"shuffle": data.shuffle and not isinstance(layout, Series)}
            )
            source, origin = _subsets(dataset, in_order, config)
            return Case(config, family, origin, source, None, dataset.unit, dataset.categories)

        with in_table("truth"):
            keys = {key: value for key, value in (given or {}).items() if key != "missing"}
            missing = float(Parameter("missing", 0, 1).read((given or {}).get("missing", 0))[0])
            if missing and not isinstance(layout, Vectors):
                raise InputError("missing is for a model of several columns.")
            categories = table.categories or truth_categories(keys, model, self.finder.family)
            limits.require_at_most(len(categories), limits.CATEGORIES, "The number of categories")
        setup = Setup(
            categories,
            table.fix,
            table.options,
            gaps=bool(missing) and layout == Vectors(gaps=True),
        )
        with in_table(place):
            family = model.build(setup)
        if given is None:
            return Case(config, family, "each parameter drawn from the prior")
        with in_table("truth"):
            truth = replace(
                read_truth(keys, family, setup, self.finder.family, model), missing=missing
            )
        # Competitors on one truth must see the same observations, so those are drawn.
        competes = (
            config.models is not None
            and sum(t.truth is None and t.data is None for t in config.models.values()) > 1
        )
        origin = truth.description + (f", with {missing:.0%} of cells missing" if missing else "")
        source = _simulation(truth, config, competes and table.truth is None)
        return Case(config, family, origin, source, truth, categories=categories)

    def _dataset(self, data: DataTable, table: ModelTable, layout: Layout) -> Dataset:
        if table.categories and isinstance(layout, Binary | Labels | Sequences | Series):
            data = data.model_copy(update={"categories": table.categories})
        key = (data.model_dump_json(), layout)
        if key not in self._datasets:
            dataset = read_dataset(data.file or data.values, layout, data)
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
            f"which {held_out:,} are held out for scoring. Lower sizes to {rows - held_out:,}, or "
            "lower data.holdout."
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


def _simulation(truth: Truth, config: Config, competes: bool) -> Source:
    if truth.draws_statistics and not (competes or truth.missing):
        return SimulatedStatistics(truth.law, config.seed, truth.target)
    require_drawable(config)
    return (
        SimulatedWithGaps(truth.law, config.seed, truth.missing)
        if truth.missing
        else Simulated(truth.law, config.seed)
    )


def require_drawable(config: Config) -> None:
    advice = "Observations are drawn one by one here, so lower sizes."
    limits.require_at_most(config.sizes[-1], limits.SIMULATED_ROWS, "The largest size", advice)

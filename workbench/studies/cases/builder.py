"""A config's cases: each model, under each truth, prior and point of the sweep."""

import hashlib
import json
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from itertools import product
from math import prod
from pathlib import Path
from typing import Any, Protocol

from workbench.core import (
    DrawsStatistics,
    InputError,
    Model,
    Numbers,
    Parameter,
    Parametric,
    Series,
    Setup,
    Vectors,
    limits,
)
from workbench.core.layouts import OF_LABELS, Arguments, Layout
from workbench.data.dataset import Dataset
from workbench.data.observations import read_dataset
from workbench.data.sources import (
    Given,
    Simulated,
    SimulatedCensored,
    SimulatedStatistics,
    SimulatedWithGaps,
    Source,
    Subsets,
)
from workbench.data.truth import Truth
from workbench.measures.trial import Case
from workbench.programs.kind import Plain
from workbench.studies.config import Config, DataTable, ModelTable, in_table, with_keys
from workbench.text.wording import percent

from .plain import simulated_case, under_its_prior
from .truths import read_truth, truth_categories

MOST_HELD_OUT = 1000


class Finder(Protocol):
    """Turns the names in a config into code."""

    def family(self, name: str) -> type[Parametric[Any]]: ...

    def model(self, name: str) -> Any: ...

    def function(self, name: str) -> Callable[..., Any]: ...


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
        self.data_hashes: dict[str, str] = {}
        self._datasets: dict[tuple[str, object], Dataset] = {}
        self.cases = [
            each
            for swept, labels in sweep_points(config)
            for name, table in swept.model_tables.items()
            for each in self._of_model(swept, table, name, labels)
        ]

    def _of_model(
        self, config: C, table: ModelTable, name: str | None, swept: dict[str, str]
    ) -> Iterator[tuple[C, Case]]:
        """Each case, with the config as it stands for that case."""
        overridden = {"sizes", "replicates", "methods"} & set(type(config).model_fields)
        changes = table.model_dump(include=overridden, exclude_none=True)
        own = table.truth is not None or table.data is not None
        if own:
            changes |= {"truth": table.truth, "data": table.data}
        truths: Mapping[str, Any] = {} if own else config.truths or {}
        place = "model" if name is None else f"models.{name}"
        for truth, given in truths.items() or [("", None)]:
            alone = config.model_copy(update=changes | ({"truth": given} if truths else {}))
            case = replace(self.case(alone, table, place), has_rivals=bool(config.models))
            labels = {} if name is None else {"model": name}
            labels |= ({"truth": truth} if config.truths else {}) | swept
            only: Mapping[str, Any] = {prior_name(table.prior, case.model): table.prior}
            for label, prior in (table.priors or only).items():
                if table.priors and isinstance(case.model.layout, Arguments):
                    own_case = self.case(alone, table.model_copy(update={"prior": prior}), place)
                    case = replace(own_case, has_rivals=case.has_rivals)
                with in_table(place):
                    belief = case.model.read_prior(prior)
                priors = {label: belief} if belief else {}
                yield alone, replace(case, labels=labels | {"prior": label}, priors=priors)

    def case(self, config: C, table: ModelTable, place: str) -> Case:
        with in_table(place):
            kind = self.finder.model(table.family)
            layout = kind.layout_for(Setup((), table.fix, table.options))
            names_columns = isinstance(layout, Vectors) and not config.data
            if table.categories and not (isinstance(layout, OF_LABELS) or names_columns):
                raise InputError(f"categories is for a model of labels, which {kind.name} is not.")
        is_plain = issubclass(kind, Plain)
        if data := config.data:
            with in_table("data"):
                dataset = self._dataset(data, table, layout)
            with in_table(place):
                model = kind.build(dataset.setup(table.fix, table.options))
                model = under_its_prior(model, table, config.sizes) if is_plain else model
            shuffle = data.shuffle and not isinstance(layout, Series)
            source, origin = _subsets(dataset, data.model_copy(update={"shuffle": shuffle}), config)
            return Case(
                config, model, source, origin, config.sizes, None, dataset.unit, dataset.categories
            )
        if is_plain:
            require_drawable(config)
            case, files = simulated_case(config, table, kind, self.finder.family)
            self.data_hashes |= {file: file_hash(file) for file in files}
            return case
        if config.design is not None and not config.models:
            raise InputError(f"[design] is for a plain PyMC model, which {kind.name} is not.")
        with in_table("truth"):
            keys = dict(config.truth or {})
            missing = float(Parameter("missing", 0, 1).read(keys.pop("missing", 0))[0])
            follow_up = _follow_up(keys, layout)
            categories = table.categories or truth_categories(keys, kind, self.finder.family)
            limits.require_at_most(len(categories), limits.CATEGORIES, "The number of categories")
        gaps = bool(missing) and layout == Vectors(gaps=True)
        setup = Setup(
            categories, table.fix, table.options, gaps=gaps, beside="event" * bool(follow_up)
        )
        with in_table(place):
            model = kind.build(setup)
        if config.truth is None:
            return Case(config, model, Given(), "", config.sizes)
        with in_table("truth"):
            if missing and not (isinstance(layout, Vectors) and model.parameters):
                raise InputError("missing is for a parametric model of several columns.")
            truth = read_truth(keys, model, setup, self.finder.family, kind)
        truth = replace(truth, missing=missing)
        origin = truth.description
        if missing:
            origin += f", with {percent(missing, 6)} of cells missing"
        if follow_up:
            truth = _censored(truth, follow_up)
            origin += f", censored at {follow_up:g}"
        source = _simulation(truth, model, config, table)
        return Case(config, model, source, origin, config.sizes, truth, categories=categories)

    def _dataset(self, data: DataTable, table: ModelTable, layout: Layout) -> Dataset:
        if table.categories:
            data = data.model_copy(update={"categories": table.categories})
        key = (data.model_dump_json(), layout)
        if key not in self._datasets:
            self._datasets[key] = read_dataset(data.file or data.values, layout, data)
            if data.file:
                self.data_hashes[data.file] = file_hash(data.file)
        return self._datasets[key]


def prior_name(prior: str | Mapping[str, Any] | None, model: Model) -> str:
    return model.default_prior if prior is None else prior if isinstance(prior, str) else "custom"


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


def _follow_up(keys: dict[str, Any], layout: Layout) -> float | None:
    if "follow_up" not in keys:
        return None
    if not (isinstance(layout, Numbers) and layout.beside == "event"):
        raise InputError("follow_up is for a model of waiting times that may be censored.")
    return float(Parameter("follow_up", lower=0).read(keys.pop("follow_up"))[0])


def _censored(truth: Truth, follow_up: float) -> Truth:
    if not truth.in_model:
        raise InputError(
            "[truth]: follow_up needs a truth in the model's own family, since censoring changes "
            "what a wrong model's estimates tend to."
        )
    return replace(truth, follow_up=follow_up)


def _simulation(truth: Truth, model: Model, config: Config, table: ModelTable) -> Source:
    # Competitors on one truth must see the same observations, so those are drawn.
    sharing = [t for t in config.model_tables.values() if t.truth is None and t.data is None]
    competes = len(sharing) > 1 and table.truth is None
    if truth.is_regular and isinstance(model, DrawsStatistics) and not competes:
        return SimulatedStatistics(truth.law, config.seed, truth.target)
    require_drawable(config)
    if truth.follow_up:
        return SimulatedCensored(truth.law, config.seed, truth.follow_up)
    return (
        SimulatedWithGaps(truth.law, config.seed, truth.missing)
        if truth.missing
        else Simulated(truth.law, config.seed)
    )


def require_drawable(config: Config) -> None:
    advice = "Observations are drawn one by one here, so lower sizes."
    limits.require_at_most(config.sizes[-1], limits.SIMULATED_ROWS, "The largest size", advice)

"""The model, data and priors that `fit` and `check` are given, read and checked."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, cast

import numpy as np

from workbench.core import (
    Belief,
    Binary,
    Family,
    InputError,
    Labels,
    Model,
    ReferenceOrWeak,
    Scaled,
    Series,
    Setup,
    Statistics,
    Values,
    Vectors,
)
from workbench.core.columns import Column
from workbench.core.errors import NotFixable, NotTaken, listed
from workbench.core.iterative import Iterative
from workbench.core.layouts import Arguments, Layout
from workbench.data.arguments import has_columns
from workbench.data.dataset import Dataset, Sample
from workbench.data.observations import dataset_from_counts, read_dataset
from workbench.data.selection import Selection
from workbench.programs.structure.built import is_built

from .catalogue import Catalogue, ModelSpec, family_names
from .no_data import GIVE_DATA, no_data

type PriorSpec = str | Mapping[str, Any]


@dataclass(frozen=True)
class Request:
    family: Model
    dataset: Dataset
    selection: Selection
    layout: Layout
    priors: dict[str, Belief]
    """The first is the main one. Empty for a family that takes none. Some are rules, which
    `for_data` applies to one group."""
    empirical: frozenset[str] = frozenset()
    """Those that `for_data` scaled to the data."""
    read_for: Callable[[Dataset], "Request"] | None = None
    """The same request, made of other data."""
    given: Values | None = None
    """With every parameter fixed, their values."""
    states: Dataset | None = None
    """The true hidden states of the same rows."""

    @property
    def prior(self) -> Belief | None:
        return next(iter(self.priors.values()), None)

    def in_parts(self) -> list["Request"]:
        """Itself, or a request for each group, where a family adapts to its data, as a basis does
        to their range, or the next count's exposure to their average. Groups always share what
        decides their parameters, such as categories."""
        adapts = self.family.own_basis or self.family.beside
        if len(self.dataset.samples) < 2 or self.read_for is None or not adapts:
            return [self]
        parts = [
            self.read_for(replace(self.dataset, samples={name: sample}))
            for name, sample in self.dataset.samples.items()
        ]
        return [self] if all(part.family == self.family for part in parts) else parts

    def with_more(
        self,
        data: Any,
        counts: Mapping[Any, Any] | None,
        reading: Mapping[str, Any],
        group: str | None,
    ) -> "Request":
        """New rows are read as the old were, and join every group, or else the one named."""
        old, kept = self.dataset, self.selection.model_dump(exclude_defaults=True)
        if old.is_empty and not old.beside and self.read_for:
            selection = Selection.read({**kept, **reading})
            first = self.read_for(read_data(data, counts, self.layout, selection))
            return replace(first, selection=selection)
        kept = kept if has_columns(data) else {}
        if group is not None:
            old = replace(old, samples={"": old.samples[group]})
            if by := kept.pop("by", None):
                kept["where"] = self.selection.where | {by: group}
        if isinstance(self.family.layout, Binary):
            kept |= {"success": old.categories[1]}
        if isinstance(self.family.layout, Vectors):
            kept |= {"column": old.categories, "exclude": None} if has_columns(data) else {}
        elif old.categories and not old.categories[0].startswith("not "):
            kept |= {"categories": old.categories}
        new = read_data(data, counts, self.layout, Selection.read({**kept, **reading}))
        if new.pooled().observations.shape[1:] != old.pooled().observations.shape[1:]:
            raise InputError("The new data have another number of columns.")
        if new.gaps and not old.gaps:
            raise InputError(
                "The new rows have empty cells, which changes the model. Fit all the rows afresh."
            )
        if ("" in new.samples) != ("" in old.samples):
            raise InputError("The old and the new data must both have groups, or both have none.")
        return self._with_dataset(old.joined(new))

    def _with_dataset(self, dataset: Dataset) -> "Request":
        """A plain model is read again, as new rows may bring it new labels or parameters. So is
        one that takes something from the rows' exposures or censoring."""
        if dataset.beside and self.read_for:
            return self.read_for(dataset)
        if not isinstance(self.layout, Arguments):
            return replace(self, dataset=dataset)
        priors = {
            name: cast(Any, each).on(dataset.setup({}, {})) for name, each in self.priors.items()
        }
        family = self.family.under(next(iter(priors.values())))
        return replace(self, family=family, dataset=dataset, priors=priors)

    def for_data(self, data: Statistics) -> "Request":
        """With the priors that one group gets, under the names of those that it does get."""
        priors, empirical = {}, set(self.empirical)
        for asked, belief in self.priors.items():
            name, scaled = asked, isinstance(belief, Scaled)
            if isinstance(belief, ReferenceOrWeak):
                scaled = not belief.suffices(data)[0]
                name = "weak" if scaled else asked
            priors[name] = belief.for_data(data)
            empirical |= {name} if scaled else set()
        return replace(self, priors=priors, empirical=frozenset(empirical))


def read_data(
    data: Any, counts: Mapping[Any, Any] | None, layout: Layout, selection: Selection
) -> Dataset:
    if (data is None) == (counts is None):
        raise InputError(GIVE_DATA)
    if counts is not None:
        return dataset_from_counts(counts, layout, selection)
    return read_dataset(data, layout, selection)


def _own_dataset(kind: type[Model], has_data: bool, selection: Selection) -> Dataset | None:
    if (own := kind.own_data()) is None:
        return None
    if has_data or selection.named_columns or selection.bind:
        raise InputError(
            f"{kind.name} holds its own data. To fit others, or to pick rows, give a function "
            "that takes the columns as arguments and builds the model."
        )
    columns, values = zip(*map(Column.of, own, own.values()), strict=True)
    sample = Sample(np.transpose(values), np.ones(len(values[0])))
    named = tuple(column for column in columns if column.name)
    return Dataset({"": sample}, (), "the model itself", "", 0, (), columns=named)


def read_request(
    data: Any,
    model: ModelSpec | None,
    counts: Mapping[Any, Any] | None,
    prior: PriorSpec | Sequence[PriorSpec] | None,
    fix: Mapping[str, Any] | None,
    options: Mapping[str, Any] | None,
    reading: Mapping[str, Any],
    evaluates: bool = False,
) -> Request:
    """If it `evaluates`, `fix` may give every parameter, or there may be no data."""
    if model is None and is_built(data):
        data, model = None, data
    if model is None:
        raise InputError(f"Name a model. Choose from: {listed(family_names(), 30)}.")
    family_type, selection = Catalogue().model(model), Selection.read(reading)
    layout = family_type.layout_for(Setup((), fix or {}, options or {}))
    dataset = _own_dataset(family_type, data is not None or counts is not None, selection)
    several = isinstance(prior, Sequence) and not isinstance(prior, str)
    given: list[Any] = [*prior] if several and prior else [None if several else prior]
    build = partial(_request, family_type, fix or {}, options or {}, given, selection, layout)
    if evaluates and not dataset and data is None and counts is None:
        return _prior_alone(build, no_data(family_type, layout, selection, given[0]))
    dataset = dataset or read_data(data, counts, layout, selection)
    try:
        return build(dataset)
    except NotFixable:
        if not evaluates:
            raise
    try:
        family, values = family_type.build_given(dataset.setup(fix or {}, options or {}))
    except NotFixable:
        raise
    except InputError as error:
        raise InputError(f"To evaluate {family_type.name} at fixed parameters: {error}") from None
    if prior:
        raise InputError("With every parameter fixed, a prior has no part. Leave out --prior.")
    return Request(family, dataset, selection, layout, {}, given=values)


def with_states(request: Request, data: Any, column: str) -> Request:
    if not isinstance(request.layout, Series):
        raise InputError("--true-states is for a hidden Markov model, which this is not.")
    selection = request.selection.model_copy(update={"column": (column,), "categories": ()})
    return replace(request, states=read_dataset(data, Series(Labels()), selection))


def _prior_alone(build: Callable[[Dataset], Request], dataset: Dataset) -> Request:
    try:
        request = build(dataset)
    except NotFixable:
        raise InputError(GIVE_DATA) from None
    if not request.priors:
        raise InputError(GIVE_DATA)
    if isinstance(request.family, Iterative):
        raise InputError(f"{GIVE_DATA} {request.family.name} cannot show its prior without data.")
    for name, belief in request.priors.items():
        if not belief.proper()[0]:
            keys = ",".join(f"{key.name}=…" for key in request.family.prior_keys)
            flaw = "takes its scale from the data" if isinstance(belief, Scaled) else "is improper"
            raise InputError(
                f"{GIVE_DATA} Without data, fit shows the prior, but the {name} prior {flaw}. "
                f"For a proper one, give --prior {keys}"
            )
    return request


def _request(
    family_type: type[Family[Any]],
    fix: Mapping[str, Any],
    options: Mapping[str, Any],
    given: list[Any],
    selection: Selection,
    layout: Layout,
    dataset: Dataset,
) -> Request:
    family, priors = family_type.build(dataset.setup(fix, options)), {}
    for spec in given:
        if not isinstance(spec, str | Mapping | None):
            raise InputError("A prior is the name of a preset, or a dict of its keys.")
        try:
            belief = family.read_prior(spec)
        except InputError as error:
            raise NotTaken(f"Prior: {error}", "prior") from None
        if isinstance(spec, Mapping):
            spec = ", ".join(f"{key}={value}" for key, value in spec.items()) or "custom"
        if belief is not None:
            priors[spec or family.default_prior] = belief
    read_for = partial(_request, family_type, fix, options, given, selection, layout)
    family = family.under(next(iter(priors.values()), None))
    return Request(family, dataset, selection, layout, priors, read_for=read_for)

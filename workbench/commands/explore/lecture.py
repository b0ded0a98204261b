"""What a state comes to: a model, observations, a truth and priors, and then the call of `fit`."""

from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property, partial
from typing import Any

import numpy as np

from workbench.commands.fit.command import fit
from workbench.commands.fit.result import FitResult
from workbench.core import Array, Binary, InputError, Labels, Pairs, Parameter, Sequences, Setup
from workbench.core.errors import listed
from workbench.data.truth import Truth
from workbench.methods.method import choose_methods

from .state import MOST_ROWS, Prior, State, Step
from .subjects import Subject
from .truths import Population, population


class Lecture:
    def __init__(self, subjects: Mapping[str, Subject], state: State) -> None:
        if state.subject not in subjects:
            raise InputError(
                "This address is for a model that is not on offer. Start workbench explore with "
                "the --model that it was made with."
            )
        self.subjects, self.state, self.subject = subjects, state, subjects[state.subject]
        self.labels = state.labels or tuple(self.subject.labels)
        self.outcomes = self.labels if isinstance(self.subject.cell, Labels) else ()
        if isinstance(self.subject.layout, Binary) and len(self.labels) != 2:
            raise InputError("This model takes two outcomes: the failure, then the success.")
        self.columns = self.subject.columns(self.labels)
        kind, setup = self.subject.kind, Setup(self.labels, self.subject.fix, self.subject.options)
        # A PyMC model is built from its rows, so until `fit` has those it is only its function.
        self.model = kind() if self.subject.is_plain else kind.build(setup)
        self.presets = ["stated"] if self.subject.is_plain else list(self.model.presets())
        self.prior = state.prior or next(iter(self.presets), None)
        self.truth_text = self.subject.truth
        self.truths_drawn_from: set[str] = set()
        self.every_row = self._replayed()
        self.rows = self.every_row[: state.shown]
        self.dials = self.model.dials(self.rows)

    def _replayed(self) -> Array:
        """Each truth, and each fresh start, has a random stream of its own."""
        parts: list[tuple[Step, str, int, int]] = []
        start = drawn = 0
        for position, step in enumerate(self.state.steps, 1):
            if step.kind in ("truth", "clear"):
                self.truth_text, start, drawn = step.truth or self.truth_text, position, 0
            if step.kind == "clear":
                parts = []
            elif step.kind != "truth":
                parts.append((step, self.truth_text, start, drawn))
                drawn += step.count
        if sum(len(step.rows) + step.count for step, *_ in parts) > MOST_ROWS:
            raise InputError(f"The page holds at most {MOST_ROWS:,} observations.")
        # A later step of a stream replaces an earlier one here, and reaches further.
        reach = {at: (text, before + step.count) for step, text, at, before in parts if step.count}
        self.truths_drawn_from = {text for text, _ in reach.values()}
        streams = {at: self.population(text).rows(count, at) for at, (text, count) in reach.items()}
        rows = [np.empty((0, len(self.columns)))]
        for step, _, at, before in parts:
            rows.append(
                streams[at][before:][: step.count] if step.count else self._checked(step.rows)
            )
        return np.concatenate(rows)

    def _checked(self, rows: tuple[tuple[float, ...], ...]) -> Array:
        known = range(len(self.outcomes))
        if any(len(row) != len(self.columns) or (known and row[0] not in known) for row in rows):
            raise InputError(
                f"The data do not suit {listed(self.labels or self.columns)}. Clear them first."
            )
        return np.reshape(rows, (-1, len(self.columns)))

    def population(self, truth: str) -> Population:
        return population(self.subject, self.labels, truth)

    @cached_property
    def revealed_truth(self) -> Truth | None:
        """New outcomes may have left the truth behind. Drawing from it then says so."""
        with suppress(InputError):
            return self.population(self.truth_text).truth if self.state.revealed else None
        return None

    def keys(self, prior: Prior | None) -> Any:
        """A prior as `fit` takes it."""
        if not isinstance(prior, dict):
            return prior
        if prior.keys() != {dial.name for dial in self.dials.each}:
            raise InputError("This address has the sliders of another model.")
        for dial in self.dials.each:
            (low, high), value = dial.limits, prior[dial.name]
            if not low < value < high:
                span = f"above {low:g}" if high == np.inf else f"between {low:g} and {high:g}"
                raise InputError(f'"{dial.label}" must be {span}.')
            Parameter(dial.label).read(value)  # it refuses what would overflow
        return {key: tidy(value) for key, value in self.dials.keys(**prior).items()}

    @property
    def priors(self) -> list[Any]:
        chosen = filter(None, [self.prior, self.state.pinned] if self.presets else [])
        return [self.keys(prior) for prior in chosen]

    @property
    def table(self) -> dict[str, Any]:
        if self.outcomes:
            return {"x": np.array(self.outcomes)[self.rows[:, 0].astype(int)].tolist()}
        return dict(zip(self.columns, self.rows.T, strict=True))

    @property
    def reading(self) -> dict[str, Any]:
        if isinstance(self.subject.layout, Binary):
            return {"categories": self.outcomes, "success": self.outcomes[1]}
        if isinstance(self.subject.layout, Pairs):
            return {"x": "x", "y": "y"}
        return {"categories": self.outcomes} if self.outcomes else {}

    @property
    def can_be_fitted(self) -> bool:
        """A chain's first label is no observation: only a step from it is."""
        return len(self.rows) > isinstance(self.subject.layout, Sequences)

    def fit(self, sampled: bool) -> FitResult:
        subject, quick = (
            self.subject,
            [m.name for m in choose_methods(self.model) if not m.is_sampler],
        )
        given: dict[str, Any] = {
            "prior": self.priors,
            "fix": subject.fix,
            "options": subject.options,
        }
        call = partial(fit, self.table, subject.kind, **given, **self.reading)
        if subject.is_plain and not sampled:
            with suppress(InputError):  # it may have too many parameters for quadrature
                return call(methods=["ml", "bayes"])
            return call(methods=["ml"])
        return call(methods=None if sampled else quick)


def tidy(value: Any) -> Any:
    """Without the stray last digits of arithmetic, so that the command reads well."""
    if np.ndim(value):
        return [tidy(each) for each in value]
    rounded = float(f"{value:.14g}")
    return int(rounded) if rounded.is_integer() and abs(rounded) < 1e15 else rounded

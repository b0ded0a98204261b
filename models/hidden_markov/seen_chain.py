"""A Markov chain with its first state: a hidden chain whose every state emits its own label."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from workbench.core import Array, Categorical, InputError, Parameter, Transitions, Values, counted
from workbench.core.errors import listed
from workbench.core.samples import Observed

from . import HiddenMarkov
from .emissions import LabelEmissions
from .hidden_chain import HiddenChain


@dataclass(frozen=True)
class SeenChain(HiddenMarkov):
    """For evaluating a sequence at given parameters. A missing label is summed over."""

    name = "markov-chain"

    emissions: LabelEmissions

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        labels = self.emissions.labels
        pairs = tuple(f"{last},{following}" for last in labels for following in labels)
        return (
            Parameter("transition", 0, 1, pairs, simplex=len(labels)),
            Parameter("initial", 0, 1, labels, simplex=1),
        )

    def as_numbered(self, given: Mapping[str, Any]) -> Values:
        """Rows may come in a table by state. The first state is by default stationary."""
        labels = self.emissions.labels
        if isinstance(rows := given.get("transition"), Mapping):
            given = {**given, "transition": [rows.get(label) for label in labels]}
        values = super().as_numbered(given)
        if "initial" not in given:
            values["initial"] = Transitions(self.distribution(values).matrix, labels).stationary
        if np.isnan(values["initial"]).any():
            raise InputError(
                "The chain splits into parts that never reach one another, so give initial too."
            )
        return values

    def derive(self, values: Values) -> Values:
        return values

    def labelled(self, values: Values, data: Observed) -> Values:
        return values

    def distribution(self, values: Values) -> HiddenChain:
        initial, labels = values["initial"], self.emissions.labels
        matrix = values["transition"].reshape(*initial.shape, -1)
        own = Categorical(np.broadcast_to(np.eye(len(labels)), matrix.shape), labels)
        return HiddenChain(initial, matrix, own, names=labels)

    def describe(self, data: Observed) -> str:
        sequences = counted(data.samples[0].rows[:, 1].sum(), "sequence")
        return (
            f"{counted(data.n[0], 'step')} in {sequences}, first states included, among the "
            f"states {listed(self.emissions.labels)}"
        )

    def hidden(self, values: Values, observations: Array) -> dict[str, Array]:
        return {}

"""The typed parts of a `classify` result."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NotRequired, TypedDict

import numpy as np

from workbench.commands.outputs.plain import OPTIONAL, PYTHON_ONLY
from workbench.core import Array


class Training(TypedDict):
    classes: list[str]
    counts: list[int]
    features: Sequence[str]
    origin: str
    dropped: int
    incomplete: int
    test: str | None
    folds: int | None
    level: float
    notes: list[str]
    model: NotRequired[str]
    constant: NotRequired[list[str]]
    ones: NotRequired[list[str]]
    """For features of two labels, the one that counts as 1."""
    interval: NotRequired[str]
    projection: NotRequired[str | None]


class Discriminant(TypedDict):
    quadratic: Array
    linear: Array
    constant: float


class Rule(TypedDict):
    """Along a single feature."""

    thresholds: list[float]
    classes: list[str]
    """The decisions before, between and after them."""


class Projection(TypedDict):
    directions: list[list[float]]
    """Of unit length, over the features."""
    explained: list[float]


@dataclass(frozen=True, kw_only=True)
class Performance:
    """`confusion[i][j]` counts the rows of class i that were called class j."""

    status: str = "ok"
    reason: str | None = field(default=None, metadata=OPTIONAL)
    error: float = np.nan
    lower: float = np.nan
    upper: float = np.nan
    log_loss: float = np.nan
    mean_loss: float = field(default=np.nan, metadata=OPTIONAL)
    """Under the loss matrix, if one was given."""
    confusion: list[list[int]] | None = None
    discriminants: dict[str, Discriminant] = field(default_factory=dict, metadata=OPTIONAL)
    rule: Rule | None = field(default=None, metadata=OPTIONAL)
    projection: Projection | None = field(default=None, metadata=OPTIONAL)
    tuned: dict[str, float] = field(default_factory=dict, metadata=OPTIONAL)
    setup: Training
    learner: Any = field(default=None, metadata=PYTHON_ONLY, repr=False)
    log_probabilities: Array | None = field(default=None, metadata=PYTHON_ONLY, repr=False)

    @cached_property
    def classifier(self) -> Any:
        """A `BayesClassifier`, trained on all the training rows."""
        from .estimator import BayesClassifier

        if self.learner is None:
            return None
        estimator = BayesClassifier()
        for name, value in vars(self.learner).items():
            setattr(estimator, name, value)
        return estimator


type Performances = dict[str, Performance]

"""The Bayes classifier, apart from scikit-learn, which is slow to import."""

import pickle
from collections.abc import Mapping
from typing import Any, Self

import cloudpickle
import numpy as np

from workbench.classifier.geometry import discriminants
from workbench.classifier.training import (
    Classifier,
    Recipe,
    class_model,
    projected_size,
    train,
)
from workbench.commands.inputs.catalogue import Catalogue, ModelSpec
from workbench.commands.inputs.request import PriorSpec
from workbench.core import Array, InputError, Numbers
from workbench.core.arrays.randomness import stream
from workbench.core.errors import listed, unknown
from workbench.core.grouped import Examples
from workbench.data.labelled import Encoder, read_class_priors, read_loss
from workbench.data.labels import plain_label


class NoDensity(InputError):
    """The method gives some class no density, as when its ML covariance is singular."""


def _complete(rows: Array) -> Array:
    return rows[~np.isnan(rows).any(axis=1)] if np.isnan(rows.sum()) else rows


def _constant(classes: list[Array]) -> list[Any]:
    """The features that have one value in every class. A few rows clear most of the others."""
    first = classes[0][0]
    suspects = np.flatnonzero((np.concatenate([rows[:20] for rows in classes]) == first).all(0))
    return [at for at in suspects if all((rows[:, at] == first[at]).all() for rows in classes)]


class Learner:
    """All of `BayesClassifier` but its checks of the arrays that it is given."""

    def __init__(
        self,
        model: ModelSpec = "gaussian",
        method: str | None = None,
        *,
        covariance: str | None = None,
        shrinkage: float | str | None = None,
        ridge: float | str | None = None,
        prior: PriorSpec | None = None,
        fix: Mapping[str, Any] | None = None,
        options: Mapping[str, Any] | None = None,
        class_priors: Any = None,
        loss: Any = None,
        projection: str | None = None,
        components: int | None = None,
        random_state: int | np.random.RandomState | np.random.Generator | None = 1,
    ) -> None:
        self.model = model
        self.method = method
        self.prior = prior
        self.fix = fix
        self.options = options
        self.covariance, self.shrinkage, self.ridge = covariance, shrinkage, ridge
        self.class_priors, self.loss = class_priors, loss
        self.projection, self.components, self.random_state = projection, components, random_state

    def __getstate__(self) -> dict[str, Any]:
        """A fitted density may hold closures, or classes from a user's file, which only
        cloudpickle can store."""
        state = dict(vars(self))
        fitted = {name: state.pop(name) for name in ("_classifier", "model_") if name in state}
        return state | {"_fitted": cloudpickle.dumps(fitted)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        fitted = pickle.loads(state.pop("_fitted")) if "_fitted" in state else {}
        vars(self).update(state | fitted)

    def _seed(self) -> int:
        if isinstance(self.random_state, np.random.RandomState | np.random.Generator):
            return int.from_bytes(self.random_state.bytes(4))
        return self.random_state or 0

    def fit_classes(self, labels: Array, classes: list[Array]) -> Self:
        """Train on each label's rows."""
        family = Catalogue().model(self.model)
        self.classes_, self.n_features_in_ = labels, classes[0].shape[1]
        self._layout, self._encoder = family.layout, Encoder.of(classes, family.layout)
        names, given = [plain_label(str(label)) for label in labels], sum(map(len, classes))
        if len(names) < 2:
            raise InputError(
                "A classifier needs at least two classes, and the data have one class."
            )
        classes = [_complete(self._numbers(rows)) for rows in classes]
        if empty := [name for name, rows in zip(names, classes, strict=True) if not len(rows)]:
            raise InputError(f"Class {listed(empty)} has no row without a missing feature.")
        self.n_dropped_ = given - sum(map(len, classes))

        # A constant feature says nothing about the class, and would make every covariance singular.
        self.features_used_ = np.arange(self.n_features_in_)
        still = [] if self._encoder or isinstance(self.prior, Mapping) else _constant(classes)
        if 0 < len(still) < self.n_features_in_:
            self.features_used_ = np.delete(self.features_used_, still)
            classes = [rows[:, self.features_used_] for rows in classes]

        recipe, self._loss = self._recipe(family, names), read_loss(self.loss, names)
        examples = [Examples.of(rows[None]) for rows in classes]
        self._classifier = train(recipe, examples, stream(self._seed(), "classifier"))
        densities = self._classifier.densities
        if densities.unusable.any():
            lacking = [name for name, bad in zip(names, densities.unusable[0], strict=True) if bad]
            raise NoDensity(
                densities.reason.format(f"class{'es' * (len(lacking) > 1)} {listed(lacking)}")
            )
        self.class_priors_ = np.exp(self._classifier.log_priors[0])
        self.tuned_ = {name: float(value[0]) for name, value in self._classifier.tuned.items()}
        return self

    def _recipe(self, family: Any, names: list[str]) -> Recipe:
        if self._encoder and self.projection:
            raise InputError("A projection needs numeric features.")
        size = projected_size(
            self.projection, self.components, len(self.features_used_), len(names)
        )
        own = {"covariance": self.covariance, "shrinkage": self.shrinkage, "ridge": self.ridge}
        options = {**(self.options or {}), **{k: v for k, v in own.items() if v is not None}}
        self.model_ = class_model(family, self.categories_ or [()] * size, self.fix or {}, options)
        self.method_ = self.method or family.class_methods[-1]
        if self.method_ not in self.model_.methods:
            raise unknown("method for these classes", str(self.method), self.model_.methods)
        shares = read_class_priors(self.class_priors, names)
        prior = self.model_.read_prior(self.prior)
        return Recipe(self.model_, self.method_, prior, shares, self.projection, size)

    def _numbers(self, X: Array) -> Array:
        if self._encoder:
            return self._encoder.codes(X)
        if isinstance(layout := self._layout, Numbers) and layout != Numbers():
            outside = (
                (layout.lower > X)
                | (layout.open & (layout.lower == X))
                | (layout.whole & (X % 1 > 0))
            )
            if outside.any():
                raise InputError(
                    f"The feature value {X[outside][0]:g} is outside this model's support."
                )
        return X

    def prepared(self, X: Any) -> Array:
        """The columns that are used, with any labels as their positions."""
        X = self._numbers(X)
        return X if len(self.features_used_) == X.shape[1] else X[:, self.features_used_]

    def predict_joint_log_proba(self, X: Any) -> Array:
        """ln p(x, class)."""
        features = self.prepared(X)
        return self._classifier.first_log_joint(features)

    def predict_log_proba(self, X: Any) -> Array:
        features = self.prepared(X)
        return self._classifier.log_probabilities(features[:, None])[:, 0]

    def predict_proba(self, X: Any) -> Array:
        return np.exp(self.predict_log_proba(X))

    def predict(self, X: Any) -> Array:
        features = self.prepared(X)
        return self.classes_[self._classifier.decisions(features, self._loss)]

    @property
    def trained_(self) -> Classifier:
        """It takes `prepared` rows."""
        return self._classifier

    @property
    def categories_(self) -> list[tuple[str, ...]]:
        """Each feature's labels, in the order of their positions. Empty for numbers."""
        return list(self._encoder.categories) if self._encoder else []

    @property
    def discriminants_(self) -> dict[Any, dict[str, Any]]:
        """For a Gaussian plug-in or binary features, each class's `quadratic` W, `linear` w and
        `constant` w₀ in xᵀ W x + wᵀ x + w₀, for `prepared` x. The largest wins under zero-one loss.
        """
        if (found := discriminants(self._classifier)) is None:
            raise AttributeError("This classifier has no finite polynomial discriminants.")
        rows = zip(self.classes_.tolist(), *found, strict=True)
        return {
            label: {"quadratic": W, "linear": w, "constant": float(w0)} for label, W, w, w0 in rows
        }

"""One Bayes classifier over any family and any method, for a batch of training sets."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from workbench.core import (
    Array,
    Belief,
    Binary,
    Family,
    InputError,
    Labels,
    Model,
    MultivariateNormal,
    Numbers,
    Setup,
    Statistics,
    Status,
    Vectors,
    quietly,
)
from workbench.core.arrays.records import blocks, field_values
from workbench.core.errors import unknown
from workbench.core.grouped import ClassDensities, Examples, Grouped
from workbench.methods.method import Fit, Method, Problem

from .independent import IndependentFeatures

FOLDS = 5
MOST_FOLDS = 16
HEAD_START = 2.0
"""In nats. A few rows choose by luck, so the first prior stays unless another is clearly better."""
EXPLAINS = {"pca": "the variance", "mda": "the variance between classes"}
"""By projection, what its directions explain."""


def class_model(
    family: type[Family[Any]],
    categories: Sequence[tuple[str, ...]],
    fixed: Mapping[str, Any],
    options: Mapping[str, Any],
) -> Grouped:
    """`categories` has each feature's labels, which are empty for a number."""
    names = tuple(str(position + 1) for position in range(len(categories)))
    if (joint := family.for_classes(Setup(names, fixed, options))) is not None:
        return joint
    if isinstance(family.layout, Vectors):
        return IndependentFeatures((family.build(Setup(names, fixed, options)),))
    if not isinstance(family.layout, Numbers | Labels | Binary):
        raise InputError(
            f"{family.name} is not a model of a row's features, so it cannot classify."
        )
    return IndependentFeatures(
        tuple(family.build(Setup(labels, fixed, options)) for labels in categories)
    )


@dataclass(frozen=True)
class Recipe(Model):
    """A classifier, as a model whose data are examples of each class."""

    name = "classifier"
    classes: Grouped
    method: str = "ml"
    prior: Belief | None = None
    class_priors: Array | None = None
    """By default, each class's share of the training rows."""
    projection: str | None = None
    components: int = 0

    @property
    def title(self) -> str:
        return self.classes.describe()

    @property
    def default_prior(self) -> str:
        return "default"

    def read_prior(self, given: str | Mapping[str, Any] | None) -> Belief | None:
        return self.classes.read_prior(given)


@dataclass(frozen=True)
class Classifier:
    densities: ClassDensities
    log_priors: Array
    tuned: dict[str, Array]
    axes: Array | None = None
    """Of shape (fits, features, components), where the features are projected first."""
    explained: Array | None = None
    """Of shape (fits, features): the share of each direction, kept or not. NaN past the last."""
    projection: str = ""

    @quietly
    def log_joint(self, x: Array) -> Array:
        """ln p(x, class), of shape (rows, fits, classes), for x of shape (rows, fits or 1,
        features). A NaN feature is integrated out.

        In memory the rows run fastest, since NumPy is slow along an axis as short as the classes'.
        """
        x = x if self.axes is None else np.vecmat(x, self.axes)
        law = self.densities.law
        result = np.moveaxis(np.empty((*self.log_priors.shape, len(x))), -1, 0)
        for rows in blocks(len(x), max(2**16 // (self.log_priors.size * x.shape[-1]), 250)):
            result[rows] = law.logpdf(x[rows, :, None])
        if np.isnan(result).any():
            gaps = np.isnan(x)
            for pattern in np.unique(gaps[gaps.any(axis=-1)], axis=0):
                matches, seen = (gaps == pattern).all(axis=-1), np.flatnonzero(~pattern).tolist()
                some = matches.any(axis=1)
                logs = law.marginal(seen).logpdf(x[some][:, :, None, seen]) if seen else 0
                result[some] = np.where(matches[some, :, None], logs, result[some])
        result += self.log_priors
        return result

    @quietly
    def log_probabilities(self, x: Array) -> Array:
        """A row that every class calls impossible tells nothing, and gets the class priors."""
        logs = self.log_joint(x)
        top = logs.max(axis=-1, keepdims=True)
        if (impossible := top == -np.inf).any():
            logs, top = np.where(impossible, self.log_priors, logs), np.where(impossible, 0, top)
        logs -= top
        logs -= np.log(np.exp(logs).sum(axis=-1, keepdims=True))
        return logs

    def first_log_joint(self, x: Array) -> Array:
        """Of the first fit, for x of shape (rows, features)."""
        return self.log_joint(x[:, None])[:, 0]

    def decisions(self, x: Array, loss: Array | None) -> Array:
        """Of the first fit, for x of shape (rows, features)."""
        law = self.densities.law
        is_linear = isinstance(law, MultivariateNormal) and law.shape.shape[1] == 1
        if not (is_linear and loss is None and self.axes is None):
            return decide(self.log_probabilities(x[:, None])[:, 0], loss)
        # With a shared covariance the quadratic terms cancel. Measuring the means from the
        # first keeps the rest accurate when the data have a large offset.
        assert isinstance(law, MultivariateNormal)
        gaps = (law.loc[0] - law.loc[0, 0]) @ law.whitener[0, 0].T
        slopes = gaps @ law.whitener[0, 0]
        scores = slopes @ x.T
        scores += (self.log_priors[0] - slopes @ law.loc[0, 0] - np.vecdot(gaps, gaps) / 2)[:, None]
        decisions = decide(scores.T, None)
        if (gappy := np.isnan(scores[0])).any():
            decisions[gappy] = decide(self.log_probabilities(x[gappy, None])[:, 0], None)
        return decisions


def decide(log_probabilities: Array, loss: Array | None) -> Array:
    """The decisions of least expected loss. `loss[i, j]` is that of deciding j when i is true."""
    scores = log_probabilities if loss is None else -np.exp(log_probabilities) @ loss
    if scores.shape[-1] == 2:  # several times as quick as argmax along so short an axis
        return np.asarray(scores[..., 1] > scores[..., 0], int)
    return np.asarray(scores.argmax(axis=-1))


def train(recipe: Recipe, classes: Sequence[Examples], rng: np.random.Generator) -> Classifier:
    axes = explained = None
    fits = len(classes[0].rows)
    if recipe.projection:
        each = (_axes(recipe, [rows[fit] for rows, _ in classes]) for fit in range(fits))
        axes, explained = map(np.array, zip(*each, strict=True))
        classes = [Examples(rows @ axes, weights) for rows, weights in classes]
    choices = recipe.classes.choices(recipe.method)
    if recipe.method != "ml":
        versions = recipe.classes.prior_choices(recipe.prior, classes)
        choices = [choice | version for choice in choices for version in versions]
    best = np.zeros(fits, int)
    if len(choices) > 1:
        best = _cross_validated(recipe, classes, choices, rng)
    tuned = {key: np.array([choice[key] for choice in choices])[best] for key in choices[0]}
    trained = _with(recipe, classes, tuned, rng)
    return replace(trained, axes=axes, explained=explained, projection=recipe.projection or "")


@quietly
def _with(
    recipe: Recipe, classes: Sequence[Examples], tuned: dict[str, Array], rng: np.random.Generator
) -> Classifier:
    shares = np.stack([weights.sum(axis=-1) for _, weights in classes], axis=-1)
    if recipe.class_priors is not None:
        shares = np.broadcast_to(recipe.class_priors, shares.shape)
    densities = recipe.classes.densities(classes, recipe.method, recipe.prior, tuned, rng)
    return Classifier(densities, np.log(shares / shares.sum(axis=-1, keepdims=True)), tuned)


def _folds_for_a_prior(classes: Sequence[Examples]) -> int:
    """What a prior must supply turns on the rows beyond the number of features, so a fold takes
    few of those."""
    _, rows, features = min((each.rows.shape for each in classes), key=lambda shape: shape[1])
    wanted = FOLDS * rows // (rows - features) if rows > features else FOLDS
    return int(max(FOLDS, min(wanted, rows, MOST_FOLDS)))


def _cross_validated(
    recipe: Recipe,
    classes: Sequence[Examples],
    choices: list[dict[str, float]],
    rng: np.random.Generator,
) -> Array:
    """For each fit, the choice with the least held-out log loss."""
    fits = len(classes[0].rows)
    losses = np.zeros((len(choices), fits))
    folds = FOLDS if recipe.method == "ml" else _folds_for_a_prior(classes)
    for fold in range(folds):
        kept, held = [], []
        for rows, weights in classes:
            # A class's only row is never held out.
            out = (np.arange(rows.shape[1]) % folds == fold) & (rows.shape[1] > 1)
            kept.append(Examples(rows[:, ~out], weights[:, ~out]))
            held.append(rows[:, out])
        x = np.concatenate(held, axis=1).swapaxes(0, 1)
        truth = np.repeat(np.arange(len(classes)), [rows.shape[1] for rows in held])
        for loss, choice in zip(losses, choices, strict=True):
            tuned = {key: np.full(fits, value) for key, value in choice.items()}
            trial = _with(recipe, kept, tuned, rng)
            loss -= trial.log_probabilities(x)[np.arange(len(x)), :, truth].sum(axis=0)
            loss[trial.densities.unusable.any(axis=-1)] = np.inf
    losses[0] -= HEAD_START * (recipe.method != "ml")
    return np.nan_to_num(losses, nan=np.inf).argmin(axis=0)


def projected_size(
    projection: str | None, components: int | None, features: int, classes: int
) -> int:
    if projection is None:
        if components is not None:
            raise InputError("components goes with a projection: pca or mda.")
        return features
    if projection not in EXPLAINS:
        raise InputError(f'The projection must be pca or mda; it is "{projection}".')
    most = features if projection == "pca" else min(features, classes - 1)
    if components is not None and not 1 <= components <= most:
        raise InputError(f"{projection} has from 1 to {most} components here, not {components}.")
    return components or (min(most, 2) if projection == "pca" else most)


def _axes(recipe: Recipe, classes: list[Array]) -> tuple[Array, Array]:
    """With what every direction explains. NaN where the rows are too few to give that many."""
    from sklearn.decomposition import PCA
    from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

    rows = np.concatenate(classes)
    labels = np.repeat(np.arange(len(classes)), [len(each) for each in classes])
    axes = np.full((rows.shape[1], recipe.components), np.nan)
    explained = np.full(rows.shape[1], np.nan)
    if recipe.projection == "pca" and len(rows) > recipe.components:
        fitted = PCA(svd_solver="full").fit(rows)
        found = fitted.components_.T[:, : recipe.components]
    elif recipe.projection == "mda" and len(rows) > len(classes):
        fitted = LinearDiscriminantAnalysis().fit(rows, labels)
        found = fitted.scalings_[:, : recipe.components]
    else:
        return axes, explained
    axes[:, : found.shape[1]] = found
    explained[: len(fitted.explained_variance_ratio_)] = fitted.explained_variance_ratio_
    return axes, explained


@dataclass(frozen=True)
class ByClass(Statistics):
    examples: list[Examples]


@dataclass(frozen=True, kw_only=True, eq=False)
class ClassFit(Fit):
    recipe: Recipe
    classifier: Classifier


def _trained(name: str, problem: Problem) -> ClassFit:
    recipe = replace(problem.model, method=name, prior=problem.stated_prior)
    classifier = train(recipe, problem.data.examples, problem.rng)
    law, unusable, reason = field_values(classifier.densities).values()
    status = Status.unless((unusable.any(axis=-1), "undefined", reason.format("a class")))
    return ClassFit(status=status, predictive=law, recipe=recipe, classifier=classifier)


def class_method(name: str, classes: Grouped) -> Method[ClassFit]:
    """Fits each class by the method of this name."""
    if name not in classes.methods:
        raise unknown("method for these classes", name, classes.methods)
    return Method(name, lambda model: True, partial(_trained, name))

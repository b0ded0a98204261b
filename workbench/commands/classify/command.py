"""`classify`: each method's errors, on a test file or by cross-validation."""

import os
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, Unpack

import numpy as np
from pydantic import Field

from workbench.classifier.error_rate import error_interval
from workbench.classifier.geometry import directions, thresholds
from workbench.classifier.training import decide
from workbench.commands.inputs.catalogue import Catalogue, ModelSpec
from workbench.commands.inputs.data_options import DataOptions, shows_data_options
from workbench.commands.inputs.request import PriorSpec
from workbench.commands.outputs.csv_files import refuse_to_replace
from workbench.commands.outputs.document import as_call
from workbench.core import Array, InputError
from workbench.data.labelled import Labelled, read_labelled, read_loss, read_loss_file
from workbench.data.selection import Selection
from workbench.data.settings import Names, Settings, Whole
from workbench.measures.trial import Probability, Seed
from workbench.store.tables.summary_file import write_csv

from .learner import Learner, NoDensity
from .performance import Performance, Projection, Rule, Training
from .result import ClassifyResult


class _Options(Settings):
    methods: Names | None
    folds: Whole = Field(ge=2, le=1000)
    level: Probability
    seed: Seed


def _stratified_folds(codes: Array, folds: int, seed: int) -> Array:
    """Each row's fold, as scikit-learn's shuffled `StratifiedKFold` deals them."""
    rng, found, dealt = np.random.RandomState(seed % 2**32), np.empty_like(codes), 0
    places = (np.flatnonzero(codes == at) for at in range(codes.max() + 1))
    for own in sorted(places, key=lambda own: own[0]):
        found[own] = rng.permutation(np.sort((dealt + np.arange(len(own))) % folds))
        dealt += len(own)
    return found


def _cross_validated(new: partial[Learner], train: Labelled, folds: int, seed: int) -> Array:
    """Each row's log probabilities, by a classifier that was trained without its fold."""
    names = list(train.counts)
    codes, features = train.positions(names), train.features
    fold_of, by_class = _stratified_folds(codes, folds, seed), np.argsort(codes, kind="stable")
    logs, sorted_folds = np.empty((len(codes), len(names))), fold_of[by_class]
    room = np.empty_like(features)  # fresh memory for each fold would cost more than its training
    sizes = np.bincount(codes)
    for fold in range(folds):
        kept, held = by_class[sorted_folds != fold], np.flatnonzero(fold_of == fold)
        rows = features.take(kept, axis=0, out=room[: len(kept)], mode="clip")
        classes = np.split(rows, (sizes - np.bincount(codes[held])).cumsum()[:-1])
        fitted = new().fit_classes(np.array(names), classes)
        logs[held] = fitted.predict_log_proba(features.take(held, axis=0))
    return logs


def _scores(logs: Array, truth: Array, loss: Array | None, setup: Training) -> dict[str, Any]:
    """The fields of a `Performance` that need rows of known class."""
    if not len(known := np.flatnonzero(truth >= 0)):
        return {}
    size, decisions, truth = logs.shape[1], decide(logs, loss)[known], truth[known]
    errors, folded = int(np.sum(truth != decisions)), not setup["test"]
    lower, upper = error_interval(errors, len(truth), setup["level"], cross_validated=folded)
    confusion = np.bincount(truth * size + decisions, minlength=size**2).reshape(size, size)
    return {
        "error": errors / len(truth),
        "lower": lower,
        "upper": upper,
        "log_loss": float(0 - logs[known, truth].mean()),
        "mean_loss": np.nan if loss is None else float(loss[truth, decisions].mean()),
        "confusion": confusion.tolist(),
    }


def _geometry(learner: Learner, train: Labelled, loss: Array | None) -> dict[str, Any]:
    """The fields of a `Performance` that give the shape of its rule."""
    found: dict[str, Any] = {"discriminants": getattr(learner, "discriminants_", {})}
    classifier = learner.trained_
    if classifier.axes is not None and classifier.explained is not None:
        found["projection"] = Projection(
            directions=directions(classifier).tolist(),
            explained=classifier.explained[0, : classifier.axes.shape[-1]].tolist(),
        )
    elif len(learner.features_used_) == 1 and not learner.categories_:
        tails = learner.method_ != "density"
        cuts, calls = thresholds(classifier, learner.prepared(train.features), loss, tails)
        found["rule"] = Rule(thresholds=cuts.tolist(), classes=learner.classes_[calls].tolist())
    return found


def _perform(
    new: partial[Learner], train: Labelled, scored: Labelled, seed: int, setup: Training
) -> Performance:
    learner, classes = new(), setup["classes"]
    try:
        examples = train.by_class(train.features, classes)
        learner.fit_classes(np.array(classes), list(examples.values()))
        if folds := setup["folds"]:
            logs = _cross_validated(new, train, folds, seed)
        else:
            logs = learner.predict_log_proba(scored.features)
    except NoDensity as error:
        in_folds = " This happens once a fold's rows are held out."
        return Performance(
            status="undefined",
            reason=f"{error}{in_folds * hasattr(learner, 'class_priors_')}",
            setup=setup | {"model": learner.model_.describe()},
        )

    loss = read_loss(learner.loss, classes)
    used = [train.names[index] for index in learner.features_used_]
    constant = [name for name in train.names if name not in used]
    setup = setup | {"model": learner.model_.describe(), "features": used, "constant": constant}
    if {*map(len, learner.categories_)} == {2}:
        setup["ones"] = [one for _, one in learner.categories_]
    return Performance(
        setup=setup,
        learner=learner,
        log_probabilities=logs,
        tuned=learner.tuned_ if len(learner.model_.choices(learner.method_)) > 1 else {},
        **_geometry(learner, train, loss),
        **_scores(logs, scored.positions(classes), loss, setup),
    )


@shows_data_options
def classify(
    data: Any,
    label: str,
    model: ModelSpec,
    *,
    test: Any = None,
    methods: str | Sequence[str] | None = None,
    prior: PriorSpec | None = None,
    fix: Mapping[str, Any] | None = None,
    options: Mapping[str, Any] | None = None,
    class_priors: Any = None,
    loss: Any = None,
    projection: str | None = None,
    components: int | None = None,
    folds: int = 10,
    level: float = 0.95,
    seed: int = 1,
    predictions: str | os.PathLike[str] | None = None,
    out: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
    **reading: Unpack[DataOptions],
) -> ClassifyResult:
    """Train a Bayes classifier by each method, and score it on `test` or by cross-validation.

    `loss` is a file, or rows of losses by true class. `predictions` names a CSV file to write.
    """
    call = as_call(classify, locals())
    settings = _Options.read({"methods": methods, "folds": folds, "level": level, "seed": seed})
    refuse_to_replace(predictions, overwrite, call.inputs, out)
    family, selection = Catalogue().model(model), Selection.read(reading)
    read = read_labelled(data, label, family.layout, selection)
    scored = train = read.with_classes()
    if test is not None:
        same = selection.of_columns(train.names)
        scored = read_labelled(test, label, family.layout, same, needs_classes=False)
    counts = train.counts
    if len(classes := list(counts)) < 2:
        only = f"only {classes[0]}" if classes else "none"
        raise InputError(f"A classifier needs two classes or more, and column {label} has {only}.")
    rarest = min(counts, key=counts.__getitem__)
    if test is None and counts[rarest] < 2:
        raise InputError(
            f'Cross-validation needs two rows of each class, and "{rarest}" has one. Mend that '
            "label, or give --test."
        )
    scored.positions(classes)  # refuses a class that the training rows lack
    loss = read_loss_file(loss) if isinstance(loss, str | os.PathLike) else loss
    setup: Training = {
        "classes": classes,
        "counts": list(counts.values()),
        "features": train.names,
        "origin": train.origin,
        "dropped": len(read.rows) - len(train.rows),
        "incomplete": int(train.incomplete.sum()),
        "test": None if test is None else scored.origin,
        "folds": min(settings.folds, counts[rarest]) if test is None else None,
        "level": settings.level,
        "interval": "Clopper–Pearson",
        "projection": projection,
        "notes": list(dict.fromkeys(train.notes + scored.notes)),
    }
    new = partial(
        Learner,
        family,
        prior=prior,
        fix=fix,
        options=options,
        class_priors=class_priors,
        loss=loss,
        projection=projection,
        components=components,
        random_state=settings.seed,
    )
    found = {
        method: _perform(partial(new, method=method), train, scored, settings.seed, setup)
        for method in settings.methods or family.class_methods
    }
    result = ClassifyResult(found, classes, train, scored, read_loss(loss, classes), call)
    if out is not None:
        result.save(out, overwrite=overwrite)
    if predictions is not None:
        write_csv(predictions, result._predictions())
    return result

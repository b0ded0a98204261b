"""`classify`: each method's errors, on a test file or by cross-validation."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, Unpack

import numpy as np
from pydantic import Field
from sklearn.base import clone
from sklearn.model_selection import StratifiedKFold

from workbench.classifier.error_rate import error_interval
from workbench.classifier.geometry import directions, thresholds
from workbench.classifier.training import decide, default_methods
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

from .estimator import BayesClassifier, NoDensity
from .performance import Performance, Projection, Rule, Training
from .result import ClassifyResult


class _Options(Settings):
    methods: Names | None
    folds: Whole = Field(ge=2, le=1000)
    level: Probability
    seed: Seed


def _cross_validated(estimator: BayesClassifier, train: Labelled, folds: int, seed: int) -> Array:
    """Each row's log probabilities, by a classifier that was trained without its fold."""
    codes = train.positions(estimator.classes_.tolist())
    places = [np.flatnonzero(codes == at) for at in range(len(estimator.classes_))]
    logs = np.empty((len(codes), len(places)))
    for _, held in StratifiedKFold(folds, shuffle=True, random_state=seed).split(codes, codes):
        kept = np.ones(len(codes), bool)
        kept[held] = False
        classes = [train.features.take(own[kept[own]], axis=0) for own in places]
        fitted = clone(estimator).fit_classes(estimator.classes_, classes)
        logs[held] = fitted.predict_log_proba(train.features.take(held, axis=0))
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


def _geometry(estimator: BayesClassifier, train: Labelled, loss: Array | None) -> dict[str, Any]:
    """The fields of a `Performance` that give the shape of its rule."""
    found: dict[str, Any] = {"discriminants": getattr(estimator, "discriminants_", {})}
    classifier = estimator.trained_
    if classifier.axes is not None and classifier.explained is not None:
        found["projection"] = Projection(
            directions=directions(classifier).tolist(),
            explained=classifier.explained[0, : classifier.axes.shape[-1]].tolist(),
        )
    elif len(estimator.features_used_) == 1 and not estimator.categories_:
        tails = estimator.method_ != "density"
        cuts, calls = thresholds(classifier, estimator.prepared(train.features), loss, tails)
        found["rule"] = Rule(thresholds=cuts.tolist(), classes=estimator.classes_[calls].tolist())
    return found


def _perform(
    estimator: BayesClassifier, train: Labelled, scored: Labelled, seed: int, setup: Training
) -> Performance:
    classes = setup["classes"]
    try:
        examples = train.by_class(train.features, classes)
        estimator.fit_classes(np.array(classes), list(examples.values()))
        if folds := setup["folds"]:
            logs = _cross_validated(estimator, train, folds, seed % 2**32)
        else:
            logs = estimator.predict_log_proba(scored.features)
    except NoDensity as error:
        in_folds = " This happens once a fold's rows are held out."
        return Performance(
            status="undefined",
            reason=f"{error}{in_folds * hasattr(estimator, 'class_priors_')}",
            setup=setup | {"model": estimator.model_.describe()},
        )

    loss = read_loss(estimator.loss, classes)
    used = [train.names[index] for index in estimator.features_used_]
    constant = [name for name in train.names if name not in used]
    setup = setup | {"model": estimator.model_.describe(), "features": used, "constant": constant}
    if {*map(len, estimator.categories_)} == {2}:
        setup["ones"] = [one for _, one in estimator.categories_]
    return Performance(
        setup=setup,
        classifier=estimator,
        log_probabilities=logs,
        tuned=estimator.tuned_ if len(estimator.model_.choices(estimator.method_)) > 1 else {},
        **_geometry(estimator, train, loss),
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
    shared = BayesClassifier(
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
        name: _perform(clone(shared).set_params(method=name), train, scored, settings.seed, setup)
        for name in settings.methods or default_methods(family)
    }
    result = ClassifyResult(found, classes, train, scored, read_loss(loss, classes), call)
    if out is not None:
        result.save(out, overwrite=overwrite)
    if predictions is not None:
        write_csv(predictions, result._predictions())
    return result

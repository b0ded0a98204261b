"""`classify`: each method's errors, on a test file or by cross-validation."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, Unpack

import numpy as np
from pydantic import Field
from sklearn.base import clone
from sklearn.model_selection import StratifiedKFold

from workbench.classifier.error_rate import error_interval
from workbench.classifier.training import decide, default_methods
from workbench.commands.inputs.catalogue import Catalogue, ModelSpec
from workbench.commands.inputs.data_options import DataOptions, shows_data_options
from workbench.commands.inputs.request import PriorSpec
from workbench.commands.outputs.csv_files import refuse_to_replace
from workbench.commands.outputs.document import as_call
from workbench.core import InputError
from workbench.data.labelled import Labelled, read_labelled, read_loss, read_loss_file
from workbench.data.selection import Selection
from workbench.data.settings import Names, Settings, Whole
from workbench.measures.trial import Probability, Seed
from workbench.store.tables.summary_file import write_csv

from .estimator import BayesClassifier, NoDensity
from .geometry import geometry_of
from .performance import Performance, Training
from .result import ClassifyResult, known_classes


class _Options(Settings):
    methods: Names | None
    folds: Whole = Field(ge=2, le=1000)
    level: Probability
    seed: Seed


def _perform(
    estimator: BayesClassifier,
    train: Labelled,
    test: Labelled | None,
    options: _Options,
    setup: Training,
) -> Performance:
    classes, labels = setup["classes"], np.asarray(train.classes, str)
    try:
        estimator.fit(train.features, labels)
        if test is not None:
            logs = estimator.predict_log_proba(test.features)
        else:
            logs = np.empty((len(labels), len(classes)))
            for kept, held in StratifiedKFold(
                setup["folds"], shuffle=True, random_state=options.seed % 2**32
            ).split(labels, labels):
                logs[held] = (
                    clone(estimator)
                    .fit(train.features.take(kept, axis=0), labels[kept])
                    .predict_log_proba(train.features[held])
                )
    except NoDensity as error:
        in_folds = (
            " This happens once a fold's rows are held out."
            if hasattr(estimator, "class_priors_")
            else ""
        )
        return Performance(
            status="undefined",
            reason=f"{error}{in_folds}",
            setup=setup | {"model": estimator.model_.describe()},
        )

    loss = read_loss(estimator.loss, classes)
    labels_of = estimator.categories_
    used = [train.names[index] for index in estimator.features_used_]
    found: dict[str, Any] = {
        "setup": setup
        | {
            "model": estimator.model_.describe(),
            "features": used,
            "constant": [name for name in train.names if name not in used],
        }
        | ({"ones": [each[1] for each in labels_of]} if {*map(len, labels_of)} == {2} else {}),
        "classifier": estimator,
        "log_probabilities": logs,
        **geometry_of(estimator, train, classes, loss),
        "tuned": estimator.tuned_ if len(estimator.model_.choices(estimator.method_)) > 1 else {},
    }
    known, truth = known_classes(test or train, classes)
    if len(truth):
        decisions = decide(logs[known], loss)
        confusion = np.bincount(
            truth * len(classes) + decisions, minlength=len(classes) ** 2
        ).reshape(len(classes), -1)
        found["lower"], found["upper"] = error_interval(
            int(np.sum(truth != decisions)), len(truth), options.level, cross_validated=test is None
        )
        found |= {
            "error": float(np.mean(truth != decisions)),
            "log_loss": float(0 - logs[known][np.arange(len(truth)), truth].mean()),
            "mean_loss": np.nan if loss is None else float(loss[truth, decisions].mean()),
            "confusion": confusion.tolist(),
        }
    return Performance(**found)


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
    train = read.with_classes()
    tested = None
    if test is not None:
        tested = read_labelled(
            test,
            label,
            family.layout,
            selection.of_columns(train.names),
            needs_classes=False,
        )
    names, counts = np.unique(np.asarray(train.classes, str), return_counts=True)
    if len(names) < 2:
        only = f"only {names[0]}" if len(names) else "none"
        raise InputError(f"A classifier needs two classes or more, and column {label} has {only}.")
    if tested is None and counts.min() < 2:
        raise InputError(
            f'Cross-validation needs two rows of each class, and "{names[counts.argmin()]}" has '
            "one. Mend that label, or give --test."
        )
    classes: list[str] = names.tolist()
    known_classes(tested or train, classes)
    loss = read_loss_file(loss) if isinstance(loss, str | os.PathLike) else loss
    setup: Training = {
        "classes": classes,
        "counts": counts.tolist(),
        "features": train.names,
        "origin": train.origin,
        "dropped": len(read.rows) - len(train.rows),
        "incomplete": int(train.incomplete.sum()),
        "test": tested.origin if tested else None,
        "folds": None if tested else min(settings.folds, int(counts.min())),
        "level": settings.level,
        "interval": "Clopper–Pearson",
        "projection": projection,
        "notes": list(dict.fromkeys([*train.notes, *(tested.notes if tested else ())])),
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
        method: _perform(clone(shared).set_params(method=method), train, tested, settings, setup)
        for method in settings.methods or default_methods(family)
    }
    result = ClassifyResult(found, classes, train, tested or train, read_loss(loss, classes), call)
    if out is not None:
        result.save(out, overwrite=overwrite)
    if predictions is not None:
        write_csv(predictions, result._predictions())
    return result

"""`classify`: each method's errors, on a test file or by cross-validation."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl
from pydantic import Field
from sklearn.base import clone
from sklearn.model_selection import StratifiedKFold

from workbench.core import Array, InputError
from workbench.core.errors import listed
from workbench.data.labelled import Labelled, read_labelled, read_loss, read_loss_file
from workbench.data.selection import Selection
from workbench.data.settings import Settings, Whole
from workbench.measures.error_rate import error_interval
from workbench.methods.classifier import decide, default_methods
from workbench.store.curves import Curves
from workbench.store.manifest import CaseRecord
from workbench.studies.class_pictures import add_calibration, add_class_pictures
from workbench.studies.config import Names, Probability, Seed

from .catalogue import Catalogue, Model
from .csv_files import refuse_to_replace, write_csv
from .document import Document, as_call
from .estimator import BayesClassifier, NoDensity
from .plain import OPTIONAL, PYTHON_ONLY, plain
from .request import PriorSpec

if TYPE_CHECKING:
    import pandas as pd


class _Options(Settings):
    methods: Names | None
    folds: Whole = Field(ge=2, le=1000)
    level: Probability
    seed: Seed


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
    discriminants: dict[str, Any] = field(default_factory=dict, metadata=OPTIONAL)
    tuned: dict[str, float] = field(default_factory=dict, metadata=OPTIONAL)
    setup: dict[str, Any]
    classifier: BayesClassifier | None = field(default=None, metadata=PYTHON_ONLY, repr=False)
    """Trained on all the training rows."""
    log_probabilities: Array | None = field(default=None, metadata=PYTHON_ONLY, repr=False)


@dataclass(frozen=True, repr=False)
class ClassifyResult(Document):
    kind = "classify"

    methods: dict[str, Performance]
    classes: list[str]
    _train: Labelled
    _scored: Labelled
    _loss: Array | None
    _python: str

    def __getitem__(self, method: str) -> Performance:
        return self.methods[method]

    def to_dict(self) -> dict[str, Any]:
        return plain(self.methods)

    def _call(self) -> str:
        return self._python

    def _predictions(self) -> pl.DataFrame:
        columns: dict[str, Any] = {"row": self._scored.rows}
        if self._scored.classes is not None:
            columns["class"] = self._scored.classes.tolist()
        for method, found in self.methods.items():
            if (logs := found.log_probabilities) is not None:
                columns[method] = np.array(self.classes)[decide(logs, self._loss)]
                columns |= {
                    f"{method} P({name})": np.exp(each)
                    for name, each in zip(self.classes, logs.T, strict=True)
                }
        return pl.DataFrame(columns)

    def to_dataframe(self) -> "pd.DataFrame":
        """Each scored row's decision and class probabilities, by every method."""
        return self._predictions().to_pandas()

    def _pictured(self) -> list[tuple[CaseRecord, pl.DataFrame]]:
        train, curves, n = self._train, Curves(), len(self._train.rows)
        trained = {m: found.classifier for m, found in self.methods.items() if found.classifier}
        if train.features.dtype.kind == "f":
            examples = {name: train.features[train.classes == name] for name in self.classes}
            log_joints = {
                method: classifier.predict_joint_log_proba for method, classifier in trained.items()
            }
            add_class_pictures(curves, n, examples, log_joints, self._loss)
        for method, found in self.methods.items():
            if found.log_probabilities is not None and found.confusion is not None:
                known, truth = _known_classes(self._scored, self.classes)
                add_calibration(curves, n, method, found.log_probabilities[known], truth)
        record = CaseRecord(
            labels={},
            family="",
            prior="",
            source=train.origin,
            sizes=[n],
            columns=[],
            free_columns=[],
            categories=self.classes,
            coordinates=list(train.names),
        )
        return [(record, curves.table())]


def _known_classes(scored: Labelled, classes: list[str]) -> tuple[Array, Array]:
    """Which rows have a class, and its position."""
    given = scored.classes if scored.classes is not None else np.full(len(scored.rows), None)
    known = np.array([name is not None for name in given], bool)
    position = {name: at for at, name in enumerate(classes)}
    if strangers := sorted(set(given[known]) - set(classes)):
        raise InputError(
            f"{scored.origin} has the class {listed(strangers)}, which the training rows lack."
        )
    return known, np.array([position[name] for name in given[known]], int)


def _perform(
    estimator: BayesClassifier,
    train: Labelled,
    test: Labelled | None,
    options: _Options,
    setup: dict[str, Any],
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
                    .fit(train.features[kept], labels[kept])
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

    used = [train.names[index] for index in estimator.features_used_]
    found: dict[str, Any] = {
        "setup": setup
        | {
            "model": estimator.model_.describe(),
            "features": used,
            "constant": [name for name in train.names if name not in used],
        },
        "classifier": estimator,
        "log_probabilities": logs,
        "discriminants": getattr(estimator, "discriminants_", {}),
        "tuned": estimator.tuned_ if len(estimator.model_.choices(estimator.method_)) > 1 else {},
    }
    known, truth = _known_classes(test or train, classes)
    if len(truth):
        loss = read_loss(estimator.loss, classes)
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


def classify(
    data: Any,
    label: str,
    model: Model,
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
    **reading: Any,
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
    _known_classes(tested or train, classes)
    loss = read_loss_file(loss) if isinstance(loss, str | os.PathLike) else loss
    setup = {
        "classes": classes,
        "counts": counts,
        "features": train.names,
        "origin": train.origin,
        "dropped": len(read.rows) - len(train.rows),
        "incomplete": int(train.incomplete.sum()),
        "test": tested and tested.origin,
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

"""The Bayes classifier as a scikit-learn estimator."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from workbench.commands.inputs.catalogue import Catalogue
from workbench.core import Array, Binary, Labels

from .learner import Learner


class BayesClassifier(ClassifierMixin, BaseEstimator, Learner):  # type: ignore[misc]
    """Fits a density to each class, and decides by Bayes' rule for the least expected loss.

    `method` is "ml" for the plug-in classifier, or "bayes" or "mcmc" for the predictive one. By
    default it is "bayes" where the model has it.
    `covariance`, `shrinkage` and `ridge` are the Gaussian's options, set apart from `options` so
    that a grid search can reach them. NaN is a missing feature: a training row with one is left
    out, and in prediction it is integrated out.
    """

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _checked(self, X: Any, y: Any = "no_validation", reset: bool = False) -> Any:
        kind: dict[str, Any] = {"dtype": np.float64, "ensure_all_finite": "allow-nan"}
        if isinstance(self._layout, Labels | Binary):
            kind = {"dtype": None, "ensure_all_finite": False}
        return validate_data(self, X, y, reset=reset, **kind)

    def fit(self, X: Any, y: Any) -> Self:
        self._layout = Catalogue().model(self.model).layout
        X, y = self._checked(X, y, reset=True)
        labels = np.unique(y)
        if labels.dtype.kind not in "iubU":
            check_classification_targets(y)
        codes = labels.searchsorted(y)
        return self.fit_classes(labels, [X.compress(codes == at, 0) for at in range(len(labels))])

    def prepared(self, X: Any) -> Array:
        check_is_fitted(self, "class_priors_")
        return super().prepared(self._checked(X))

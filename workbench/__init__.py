"""Maximum likelihood, exact Bayes and MCMC, side by side as the data grow."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .caches import use_writable_caches

if TYPE_CHECKING:
    from .api.checking import CheckResult, check
    from .api.classify_result import ClassifyResult
    from .api.classifying import classify
    from .api.diagnosis import Diagnosis, diagnose
    from .api.estimator import BayesClassifier
    from .api.fit_result import FitResult
    from .api.fitting import fit
    from .api.goodness import GofResult, gof
    from .api.results import Results, load, report
    from .api.running import run
    from .api.starting import list_available, new
    from .core.errors import InputError, UnfinishedRun

__all__ = [
    "BayesClassifier", "CheckResult", "ClassifyResult", "Diagnosis", "FitResult", "GofResult",
    "InputError", "Results", "UnfinishedRun", "check", "classify", "diagnose", "fit", "gof",
    "list_available", "load", "new", "report", "run",
]  # fmt: skip

use_writable_caches()

# Imported on first use, so that `import workbench` and `--help` load no numerical library.
_HOMES = {
    "api.checking": ("CheckResult", "check"),
    "api.classifying": ("classify",),
    "api.classify_result": ("ClassifyResult",),
    "api.estimator": ("BayesClassifier",),
    "api.diagnosis": ("Diagnosis", "diagnose"),
    "api.fit_result": ("FitResult",),
    "api.fitting": ("fit",),
    "api.goodness": ("GofResult", "gof"),
    "api.results": ("Results", "load", "report"),
    "api.running": ("run",),
    "api.starting": ("list_available", "new"),
    "core.errors": ("InputError", "UnfinishedRun"),
}


def __getattr__(name: str) -> Any:
    if name == "testing":
        return import_module(".testing", __name__)
    # `list` matches the command, but is kept out of `import *`, where it would hide the built-in.
    wanted = "list_available" if name == "list" else name
    for module, names in _HOMES.items():
        if wanted in names:
            return getattr(import_module(f".{module}", __name__), wanted)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> tuple[str, ...]:
    return (*__all__, "list", "testing")

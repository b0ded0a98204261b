"""Maximum likelihood, exact Bayes and MCMC, side by side as the data grow."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .caches import use_writable_caches

if TYPE_CHECKING:
    from .commands.check.command import CheckResult, check
    from .commands.classify.command import classify
    from .commands.classify.estimator import BayesClassifier
    from .commands.classify.result import ClassifyResult
    from .commands.diagnose import Diagnosis, diagnose
    from .commands.explore.command import explore
    from .commands.fit.command import fit
    from .commands.fit.result import FitResult
    from .commands.gof.command import GofResult, gof
    from .commands.report import Results, load, report
    from .commands.run import run
    from .commands.starting import list_available, new
    from .core.errors import InputError, UnfinishedRun

__all__ = [
    "BayesClassifier", "CheckResult", "ClassifyResult", "Diagnosis", "FitResult", "GofResult",
    "InputError", "Results", "UnfinishedRun", "check", "classify", "diagnose", "explore", "fit",
    "gof", "list_available", "load", "new", "report", "run",
]  # fmt: skip

use_writable_caches()
# Once it has freed a block this large, glibc keeps smaller ones for reuse. Until then it gives
# temporary arrays back to the system, and each page of the next ones costs a fault.
bytes(2**24)

# Imported on first use, so that `import workbench` and `--help` load no numerical library.
_HOMES = {
    "commands.check.command": ("CheckResult", "check"),
    "commands.classify.command": ("classify",),
    "commands.classify.result": ("ClassifyResult",),
    "commands.classify.estimator": ("BayesClassifier",),
    "commands.diagnose": ("Diagnosis", "diagnose"),
    "commands.explore.command": ("explore",),
    "commands.fit.result": ("FitResult",),
    "commands.fit.command": ("fit",),
    "commands.gof.command": ("GofResult", "gof"),
    "commands.report": ("Results", "load", "report"),
    "commands.run": ("run",),
    "commands.starting": ("list_available", "new"),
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

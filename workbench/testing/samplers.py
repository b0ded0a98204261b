"""The sampler check as an assertion."""

from typing import Any

from workbench.api.catalogue import Model
from workbench.api.checking import CheckResult, check


def assert_posterior(
    draws: Any, data: Any = None, model: Model | None = None, **options: Any
) -> CheckResult:
    """Raise `AssertionError` unless the draws pass `workbench.check`, whose arguments it takes.

    An inconclusive check raises too: too few draws prove nothing.
    """
    __tracebackhide__ = True
    result = check(draws, data, model, **options)
    if result.check != "pass":
        raise AssertionError(repr(result))
    return result

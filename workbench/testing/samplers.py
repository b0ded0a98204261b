"""The sampler check as an assertion."""

from typing import Any

from workbench.commands.check.command import CheckResult, check
from workbench.commands.inputs.catalogue import ModelSpec


def assert_posterior(
    draws: Any,
    data: Any = None,
    model: ModelSpec | None = None,
    *,
    partial: bool = False,
    **options: Any,
) -> CheckResult:
    """Raise `AssertionError` unless the draws pass `workbench.check`, whose arguments it takes.

    An inconclusive check raises too: too few draws prove nothing. So do draws that lack a
    parameter, which a misspelt name would hide, unless `partial` allows that.
    """
    __tracebackhide__ = True
    result = check(draws, data, model, **options)
    if result.check != "pass" or (result.unchecked and not partial):
        hint = "\nGive partial=True to accept that." if result.check == "pass" else ""
        raise AssertionError(repr(result) + hint)
    return result

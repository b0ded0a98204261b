"""Limits on the size of a job. Each is far above real use, and documented in docs/limits.md."""

from .errors import InputError

CATEGORIES = 10_000
DIMENSIONS = 300
FEATURES = 2_000
GROUPS = 1_000
OBSERVATIONS = 10**12
SIMULATED_ROWS = 10**7  # where observations are drawn one by one
SIZES = 10_000
REPLICATES = 10**6
FITS = 10**8
TASKS = 10**6
CASES = 1_000
CHAINS = 64
DRAWS = 10**6
POINTWISE = 5 * 10**7  # draws × observed values, in a log-likelihood or a predictive
MAGNITUDE = 1e100  # so that squares, and their sums, stay inside floating point


def require_at_most(value: float, limit: float, what: str, advice: str = "Lower it.") -> None:
    if value > limit:
        raise InputError(f"{what} is {value:,.0f}, and the limit is {limit:,.0f}. {advice}")

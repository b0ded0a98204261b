"""All that a family needs: the contract, distributions and records. NumPy and SciPy only."""

from .belief import Belief
from .categorical import Categorical
from .continuous import LOG_2PI, Beta, Gamma, InverseGamma, Normal, StudentT, quietly
from .distribution import Distribution, Univariate
from .errors import InputError
from .family import (
    Bayesian,
    DrawsStatistics,
    Estimate,
    Exact,
    Family,
    Sampleable,
    Setup,
    Statistics,
    Theory,
    counted,
    one,
)
from .from_scipy import FromSciPy
from .intervals import wilson
from .layouts import Binary, Labels, Numbers
from .parameters import Parameter
from .records import Array, Values
from .status import Status

__all__ = [
    "LOG_2PI", "Array", "Bayesian", "Belief", "Beta", "Binary", "Categorical", "Distribution",
    "DrawsStatistics", "Estimate", "Exact", "Family", "FromSciPy", "Gamma", "InputError",
    "InverseGamma", "Labels", "Normal", "Numbers", "Parameter", "Sampleable", "Setup", "Statistics",
    "Status", "StudentT", "Theory", "Univariate", "Values", "counted", "one", "quietly", "wilson",
]  # fmt: skip

"""All that a family needs: the contract, distributions and records. NumPy and SciPy only."""

from .belief import Belief, ReferenceOrWeak, Scaled
from .categorical import Categorical
from .conditional import Conditional, Regression, Transitions
from .continuous import Beta, BetaPrime, Gamma, InverseGamma, Normal, StudentT
from .counts import NegativeBinomial, Poisson
from .distribution import Distribution, Univariate
from .errors import InputError, counted
from .family import (
    Bayesian,
    DrawsStatistics,
    Estimate,
    Exact,
    Family,
    Parametric,
    Sampleable,
    Solvable,
    Theory,
    one,
)
from .from_scipy import FromSciPy
from .intervals import wilson
from .layouts import Binary, Labels, Numbers, Pairs, Sequences, Series, Vectors
from .mixtures import Mixture
from .model import Model, Setup
from .multivariate import Multivariate, MultivariateNormal, MultivariateT
from .parameters import Parameter
from .records import Array, Values
from .samples import Statistics
from .special import LOG_2PI, quietly
from .status import Status

__all__ = [
    "LOG_2PI", "Array", "Bayesian", "Belief", "Beta", "BetaPrime", "Binary", "Categorical",
    "Conditional", "Distribution", "DrawsStatistics", "Estimate", "Exact", "Family", "FromSciPy",
    "Gamma", "InputError", "InverseGamma", "Labels", "Mixture", "Model", "Multivariate",
    "MultivariateNormal", "MultivariateT", "NegativeBinomial", "Normal", "Numbers", "Pairs",
    "Parameter", "Parametric", "Poisson", "ReferenceOrWeak", "Regression", "Sampleable", "Scaled",
    "Sequences", "Series", "Setup", "Solvable", "Statistics", "Status", "StudentT", "Theory",
    "Transitions", "Univariate", "Values", "Vectors", "counted", "one", "quietly", "wilson",
]  # fmt: skip

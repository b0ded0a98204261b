"""All that a family needs: the contract, distributions and records. NumPy and SciPy only."""

from .arrays.intervals import wilson
from .arrays.records import Array, Values
from .arrays.special import LOG_2PI, quietly
from .distributions.categorical import Categorical
from .distributions.conditional import Conditional, Regression, Transitions
from .distributions.continuous import Beta, BetaPrime, Gamma, InverseGamma, Normal, StudentT
from .distributions.counts import BetaBinomial, Binomial, NegativeBinomial, Poisson
from .distributions.distribution import Distribution, Univariate
from .distributions.from_scipy import FromSciPy
from .distributions.mixtures import Mixture
from .distributions.multivariate import Multivariate, MultivariateNormal, MultivariateT
from .errors import InputError, counted
from .family import (
    Bayesian,
    Counting,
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
from .layouts import Binary, Labels, Numbers, Pairs, Sequences, Series, Vectors
from .model import Model, Setup
from .parameters import Parameter
from .priors.belief import Belief, ReferenceOrWeak, Scaled
from .samples import Statistics
from .status import Status

__all__ = [
    "LOG_2PI", "Array", "Bayesian", "Belief", "Beta", "BetaBinomial", "BetaPrime", "Binary",
    "Binomial", "Categorical", "Conditional", "Counting", "Distribution", "DrawsStatistics",
    "Estimate", "Exact", "Family", "FromSciPy", "Gamma", "InputError", "InverseGamma", "Labels",
    "Mixture", "Model", "Multivariate", "MultivariateNormal", "MultivariateT", "NegativeBinomial",
    "Normal", "Numbers", "Pairs", "Parameter", "Parametric", "Poisson", "ReferenceOrWeak",
    "Regression", "Sampleable", "Scaled", "Sequences", "Series", "Setup", "Solvable", "Statistics",
    "Status", "StudentT", "Theory", "Transitions", "Univariate", "Values", "Vectors", "counted",
    "one", "quietly", "wilson",
]  # fmt: skip

"""One file per family, installed as workbench.models."""

OTHER_NAMES = {
    "beta-bernoulli": ("bernoulli", "binomial", "beta", "beta-binomial", "coin", "proportion"),
    "dirichlet-multinomial": ("multinomial", "categorical", "dirichlet", "die", "dice"),
    "gamma-exponential": ("exponential", "exp", "survival"),
    "gamma-poisson": ("poisson",),
    "gaussian": ("normal", "norm", "gauss", "normal-normal", "normal-inverse-gamma"),
    "gaussian-mixture": ("mixture", "gmm", "normal-mixture"),
    "hidden-markov": ("hmm",),
    "markov-chain": ("markov",),
    "multivariate-gaussian": ("multivariate-normal", "mvn", "mvnormal"),
    "nearest-neighbors": ("knn", "nearest-neighbours"),
    "parzen": ("kde", "kernel"),
    "polynomial": ("linear", "line", "regression", "linear-regression", "ols", "lm"),
}
"""What a user may try first. The error then says which name to give."""

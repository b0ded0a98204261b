"""Each family in the script that a PyMC user would write, with ArviZ's summary."""

import sys

import arviz as az
import numpy as np
import pandas as pd
import pymc as pm

family, table = sys.argv[1], pd.read_csv(sys.argv[2])
x = table.x.to_numpy()
with pm.Model():
    match family:
        case "beta-bernoulli":
            pm.Binomial("x", len(x), pm.Beta("p", 1, 1), observed=x.sum())
        case "dirichlet-multinomial" | "markov-chain":
            counts = table.x.value_counts()
            counts = pd.crosstab(table.x.shift(), table.x) if family == "markov-chain" else counts
            p = pm.Dirichlet("p", np.ones(counts.shape))
            pm.Multinomial("x", counts.to_numpy().sum(axis=-1), p, observed=counts.to_numpy())
        case "gaussian":
            pm.Normal("x", pm.Flat("mean"), pm.math.exp(pm.Flat("log_sd")), observed=x)
        case "gamma-poisson":
            pm.Poisson("x", pm.Gamma("rate", 0.5, 0.001), observed=x)
        case "gamma-exponential":
            pm.Exponential("x", pm.Gamma("rate", 0.001, 0.001), observed=x)
        case "gamma":
            pm.Gamma("x", pm.LogNormal("shape", 1, 2), pm.LogNormal("rate", 0, 2), observed=x)
        case "multivariate-gaussian":
            size = table.shape[1]
            root, _, _ = pm.LKJCholeskyCov("root", n=size, eta=1, sd_dist=pm.HalfNormal.dist(3))
            pm.MvNormal("x", pm.Normal("mean", 0, 10, shape=size), chol=root, observed=table)
        case "polynomial":
            line = pm.Normal("intercept", 0, 10) + pm.Normal("slope", 0, 10) * x
            pm.Normal("y", line, pm.HalfNormal("sd", 3), observed=table.y)
        case "gaussian-mixture":
            ordered = {"transform": pm.distributions.transforms.ordered, "initval": [0, 3]}
            means = pm.Normal("mean", 0, 10, shape=2, **ordered)
            sds = pm.HalfNormal("sd", 3, shape=2)
            pm.NormalMixture("x", pm.Dirichlet("weight", [2, 2]), means, sds, observed=x)
    print(az.summary(pm.sample(1000, tune=400, chains=4, random_seed=1, progressbar=False)))

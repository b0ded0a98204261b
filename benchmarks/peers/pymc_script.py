"""One column fitted three ways, in the script that a PyMC user would write."""

import sys

import arviz as az
import pandas as pd
import pymc as pm
from scipy import stats

x = pd.read_csv(sys.argv[1])["x"].to_numpy()
n = len(x)
print(x.mean(), x.var(), stats.t(n - 1, x.mean(), stats.sem(x)).interval(0.95))
beta = 2 + n * (x.var() + x.mean() ** 2 / (n + 1)) / 2
print(x.sum() / (n + 1), stats.invgamma(2 + n / 2, scale=beta).interval(0.95))
with pm.Model():
    sd = pm.math.sqrt(pm.InverseGamma("variance", 2, 2))
    pm.Normal("x", pm.Normal("mean", 0, sd), sd, observed=x)
    print(az.summary(pm.sample(1000, tune=400, chains=4, random_seed=1, progressbar=False)))

"""A fit from its stored trace, with no sampling."""

import io

import numpy as np

from workbench.core.arrays.chains import Chains
from workbench.methods.method import Problem

from .diagnostics import diagnose_chains
from .sampling import McmcFit, fit_from_chains


def restored_fit(problem: Problem, trace: bytes) -> McmcFit:
    """For a problem that is a batch of one."""
    import h5netcdf

    parameters = problem.model.parameters
    with h5netcdf.File(io.BytesIO(trace)) as file:
        values = {p.name: file["posterior"][p.name][:][:, :, None] for p in parameters}
    chains = Chains.from_values(parameters, values)
    return fit_from_chains(problem, chains, diagnose_chains(chains), np.zeros(1, bool))

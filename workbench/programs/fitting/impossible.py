"""Data that a model rules out, whatever its parameters."""

import numpy as np

from workbench.core import InputError
from workbench.programs.sample import Sample
from workbench.programs.structure.observed import observations_of


def refuse_impossible(sample: Sample) -> None:
    if sample.is_possible:
        return
    name, rng = sample.reading.name, np.random.default_rng(0)
    positions = sample.reading.start + rng.normal(0, 2, (64, len(sample.reading.start)))
    terms = sample.pointwise(sample.values(positions))
    for variable, seen in observations_of(sample.model).items():
        ruled_out = ~np.isfinite(terms[variable]).any(axis=0)
        if ruled_out.any() and ruled_out.shape == seen.shape:
            first = np.flatnonzero(ruled_out)[0]
            raise InputError(
                f"{variable} = {seen.flat[first]:.12g} is impossible under {name}, at every value "
                f"of the parameters that was tried. It is observation {first + 1:,}, and "
                f"{ruled_out.sum():,} in all are so. Check those rows, and what the model gives "
                f"{variable}'s distribution for them."
            )
    raise InputError(
        f"The density of {name} is zero or undefined on these data, wherever it was tried. Check "
        "its priors' arguments, or give a parameter an initval."
    )

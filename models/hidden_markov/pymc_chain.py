"""The sequence that a hidden Markov chain emits, as a PyMC distribution."""

from typing import Any

import numpy as np
import pymc as pm
import pytensor
import pytensor.tensor as pt

from workbench.core import Array

from .emissions import Emissions
from .hidden_chain import HiddenChain


def HiddenMarkovChain(
    name: str, initial: Any, transition: Any, emissions: Emissions, own: list[Any], rows: Array
) -> Any:
    """Observed at the values that `rows` has, with the states summed out. `own` holds the
    emissions' parameters."""
    seen, starts = ~np.isnan(rows[:, 0]), (rows[:, 1] > 0) | (np.arange(len(rows)) == 0)

    def logp(y: Any, _: Any, initial: Any, transition: Any, *own: Any) -> Any:
        def step(log_emitted: Any, start: Any, last: Any, initial: Any, transition: Any) -> Any:
            log_joint = pt.log(pt.switch(start, initial, last @ transition)) + log_emitted
            return pt.special.softmax(log_joint, axis=-1), pt.logsumexp(log_joint)

        each = pm.logp(emissions.pymc_law(*own), y[:, None])
        log_emitted = pt.zeros((len(rows), emissions.states))[np.flatnonzero(seen)].set(each)
        _, logs = pytensor.scan(
            step,
            sequences=[log_emitted, pt.as_tensor(starts)],
            outputs_info=[initial, None],
            non_sequences=[initial, transition],
            return_updates=False,
        )
        return logs.sum()

    def random(
        _: Array, initial: Array, transition: Array, *own: Array, rng: Any, size: Any
    ) -> Any:
        values = {p.name: x.reshape(1, -1) for p, x in zip(emissions.parameters, own, strict=True)}
        chain = HiddenChain(initial[None], transition[None], emissions.law(values))
        return chain.replicate(rows, rng)[0]

    shapes = ",".join("(k)" if each.ndim == 1 else "(k,m)" for each in own)
    return pm.CustomDist(
        name,
        np.flatnonzero(seen),
        initial,
        transition,
        *own,
        logp=logp,
        random=random,
        signature=f"(t),(k),(k,k),{shapes}->(t)",
        dtype=emissions.pymc_law(*own).dtype,
        observed=rows[seen, 0],
        class_name="HiddenMarkovChain",
    )

"""The cases of a plain PyMC model."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any, cast

import numpy as np

from workbench.core import InputError, Univariate
from workbench.core.arrays.records import map_arrays, take
from workbench.core.columns import Column
from workbench.core.errors import listed
from workbench.data.sources import Simulated
from workbench.data.truth import Truth
from workbench.measures.trial import Case
from workbench.programs.kind import Plain
from workbench.studies.config import Config, ModelTable, in_table
from workbench.verdicts.agreement.distances import kl_divergence

from .designs import FromDesign, read_design
from .truths import NO_ERROR, Find, in_words, read_law

QUANTILES = 20_000
"""So many stand for a truth from outside the model, to find the nearest model."""


def _refuse_growth(model: Any, sizes: Collection[int]) -> None:
    if (growing := model.reading.growing) and len(sizes) > 1:
        raise InputError(
            f"{listed(growing)} has more entries on more rows, so samples of different sizes have "
            f"different parameters. Give one size, such as sizes = [{len(model.rows)}]."
        )


def under_its_prior(model: Any, table: ModelTable, sizes: Collection[int]) -> Any:
    """A model that was built on real data."""
    model = model.under(model.read_prior(table.prior))
    _refuse_growth(model, {*sizes, len(model.rows)})
    return model


def simulated_case(
    config: Config, table: ModelTable, kind: type[Plain], find: Find
) -> tuple[Case, tuple[str, ...]]:
    """With the files that its design reads."""
    from workbench.programs.simulation import simulator_for

    if not config.sizes[0]:
        raise InputError(f"{kind.name} is built from its rows, so sizes must start at 1 or more.")
    if config.truth is None and config.kind != "calibration":
        raise InputError("The config needs a [truth] to simulate from, or [data] to subsample.")
    kind.refuse_settings(table.fix, table.options)
    keys = table.prior if isinstance(table.prior, Mapping) else {}
    if config.truth and {"family", "scipy", "mixture"} & config.truth.keys():
        return _under_another_truth(config, kind, keys, find), ()
    arguments = kind.function.arguments
    with in_table("design"):
        given = (config.design or {}).items()
        # Rival models may each use a part of one design.
        design = read_design(
            {k: v for k, v in given if k in arguments or not config.models}, arguments
        )
    # A label may be rare. With none, a run that gains larger sizes keeps the model that it had.
    enough = [n for n in config.sizes if n >= 10 and all(c.dtype is float for c in design.columns)]
    rows = design.rows([*enough, config.sizes[-1]][0], config.seed, 0)
    simulator = simulator_for(kind.function, keys, design.columns, rows, config.truth)
    model, source = simulator.program, FromDesign(simulator, design, config.seed)
    _refuse_growth(model, config.sizes)
    case = Case(config, model, source, "", config.sizes)
    if config.truth is None:
        return case, design.files

    # What differs between two samples, as a hierarchy's effects do, has no one true value.
    largest, two = config.sizes[-1:], range(2)
    targets = source.targets(largest, two, case.statistics(largest, two))
    target = map_arrays(lambda x: np.where(x[:1] == x[1:], x[:1], np.nan), targets)
    origin = f"simulated from {kind.name}({in_words(config.truth)})"
    if drawn := [p.name for p in model.free_parameters if p.name not in config.truth]:
        origin += f", with {listed(drawn)} drawn from the prior"
    law = model.outline
    truth = Truth(
        take(model.distribution(target) if isinstance(law, Univariate) else law, 0), target, origin
    )
    return replace(case, origin=origin, truth=truth), design.files


def _under_another_truth(
    config: Config, kind: type[Plain], keys: Mapping[str, Any], find: Find
) -> Case:
    from workbench.programs.builder import Builder
    from workbench.programs.program import Program

    with in_table("truth"):
        law, name = read_law(config.truth or {}, find)
        cannot = f"{kind.name} can take a truth from outside itself only if"
        if len(kind.function.arguments) != 1 or not isinstance(law, Univariate):
            raise InputError(f"{cannot} both describe one column of numbers.")
        columns = (Column(kind.function.arguments[0], int if law.discrete else float),)
        population = law.ppf((np.arange(QUANTILES)[:, None] + 0.5) / QUANTILES)
        source = Simulated(law, config.seed)
        rows = source.observations(0, config.sizes[-1])[:, None]
        model = Program.of(Builder(kind.function, columns, rows, keys))
        if (
            model.predicted_part(model.rows) is None
            or cast(Any, model.outline).discrete != law.discrete
        ):
            raise InputError(f"{cannot} it gives every row one distribution, of the truth's kind.")
        if model.transforms_outcome:
            raise InputError(f"{cannot} it observes that column as it stands.")
        nearest = model.max_likelihood(
            model.statistics(population[None], np.ones((1, QUANTILES))), 0.95
        )
        floor = float(kl_divergence(law, model.distribution(nearest.reached))[0])
        if not np.isfinite(floor):
            raise InputError(f"No {kind.name} is at a finite KL divergence from this truth.")
    truth = Truth(law, nearest.values, f"simulated from {name}", floor * (floor > NO_ERROR))
    return Case(config, model, source, truth.description, config.sizes, truth)

"""`check`: hold any sampler's draws against the exact posterior."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Unpack

from workbench.commands.inputs.catalogue import ModelSpec
from workbench.commands.inputs.data_options import DataOptions, shows_data_options
from workbench.commands.inputs.request import PriorSpec, read_request
from workbench.commands.outputs.display import Displayed
from workbench.commands.outputs.facts import PriorFacts, prior_facts
from workbench.commands.outputs.plain import plain
from workbench.core import InputError, Solvable
from workbench.core.arrays.randomness import stream
from workbench.core.errors import listed
from workbench.data.draws.reading import read_draws
from workbench.measures.trial import McmcTable
from workbench.methods.bayes import BAYES
from workbench.methods.method import Problem
from workbench.text.blocks import Block
from workbench.verdicts.sampler.blind_spots import mistake_changes
from workbench.verdicts.sampler.check import ALPHA, FEWEST_DRAWS
from workbench.verdicts.sampler.saved_draws import check_saved

from .text import check_blocks

FILE_OPTIONS = ["encoding", "delimiter", "decimal", "sheet"]


@dataclass(frozen=True)
class ParameterCheck:
    shift: float
    """In posterior standard deviations."""
    spread_ratio: float
    ess: float


@dataclass(frozen=True, repr=False)
class CheckResult(Displayed):
    check: str
    """`pass`, `fail` or `inconclusive`."""
    reason: str
    p_value: float
    alpha: float
    smallest_shift: float
    smallest_spread: float
    kolmogorov_distance: float
    parameters: dict[str, ParameterCheck]
    unchecked: list[str]
    """The parameters that the draws lack."""
    unused: list[str]
    """The draws' variables that are no parameter of the model."""
    blind_spots: dict[str, float]
    """Mistakes that would shift the posterior by less than the check can see, with that shift."""
    chains: int
    draws: int
    notes: list[str]
    """How the draws were read."""
    data: str
    prior: PriorFacts

    def to_dict(self) -> dict[str, Any]:
        return plain(self)

    def blocks(self) -> list[Block]:
        return check_blocks(self)


@shows_data_options
def check(
    draws: Any,
    data: Any = None,
    model: ModelSpec | None = None,
    *,
    counts: Mapping[Any, Any] | None = None,
    prior: PriorSpec | None = None,
    fix: Mapping[str, Any] | None = None,
    options: Mapping[str, Any] | None = None,
    map: Mapping[str, str] | None = None,
    alpha: float = ALPHA,
    **reading: Unpack[DataOptions],
) -> CheckResult:
    """Test draws against the exact posterior of `model`, `data` and `prior`.

    `draws` is a NetCDF, CmdStan, CODA or CSV file, a DataTree, a DataFrame, a dict of arrays of
    shape (chains, draws), or a list of these with one chain or more each. `map` renames
    its columns: `{"sigma": "sd"}`.
    """
    alpha = McmcTable.read({"alpha": alpha}).alpha
    request = read_request(data, model, counts, prior, fix, options, reading)
    request = request.for_data(request.dataset.pooled().statistics(request.family))
    family, belief = request.family, request.prior
    if not isinstance(family, Solvable) or belief is None:
        lack = f"{family.name} has no exact posterior to check draws against."
        raise InputError(f"{lack} {family.method_advice}".strip())
    if len(request.priors) > 1 or list(request.dataset.samples) != [""]:
        raise InputError("A check takes one prior and one group. Pick rows with --where.")
    statistics = request.dataset.samples[""].statistics(family)
    exact = Problem(family, statistics, belief).solved(BAYES)
    if (status := exact.status[0]).name != "ok":
        raise InputError(f"There is no exact posterior to check draws against. {status.reason}")
    # With no data file, the options that say how to read one can only be meant for the draws.
    layout = FILE_OPTIONS if data is None else ["encoding"]
    saved = read_draws(draws, family, map or {}, {k: v for k, v in reading.items() if k in layout})
    chains, length = next(iter(saved.columns.values())).shape
    if length < FEWEST_DRAWS:
        raise InputError(
            f"A chain needs at least {FEWEST_DRAWS} draws, and these have {length}. Arrays must "
            "have the shape (chains, draws)."
        )

    outcome = check_saved(family, exact.posterior, saved.columns, alpha)
    found, columns = outcome.check, outcome.columns
    rows = zip(
        columns,
        *(each[0].tolist() for each in (found.shift, found.spread_ratio, found.ess)),
        strict=True,
    )
    mistakes = (
        mistake_changes(family, belief, statistics, saved.columns, stream(0, "blind spots"))
        if found.passed[0]
        else {}
    )
    subject = f"The draws of {listed(columns)}" if outcome.unchecked else "The draws"
    return CheckResult(
        check=found.verdict(0),
        reason=found.reason(0, list(saved.columns), subject),
        p_value=float(found.p_value[0]),
        alpha=alpha,
        smallest_shift=float(found.smallest_shift[0]),
        smallest_spread=float(found.smallest_spread[0]),
        kolmogorov_distance=float(found.distance[0]),
        parameters={column: ParameterCheck(*numbers) for column, *numbers in rows},
        unchecked=outcome.unchecked,
        unused=saved.unused,
        blind_spots={
            mistake: shift
            for mistake, (shift, spread) in mistakes.items()
            if shift < found.smallest_shift[0] and spread < found.smallest_spread[0]
        },
        chains=chains,
        draws=length,
        notes=saved.notes,
        data=family.describe(statistics),
        prior=prior_facts(request)[0],
    )

"""`check`: hold any sampler's draws against the exact posterior."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from workbench.core import Exact, InputError
from workbench.core.parameters import column_names
from workbench.core.randomness import stream
from workbench.data.draws import read_draws
from workbench.measures.blind_spots import mistake_shifts
from workbench.measures.check import ALPHA, FEWEST_DRAWS, check_chains
from workbench.methods.bayes import IMPROPER
from workbench.render.blocks import Block
from workbench.render.check_text import check_blocks
from workbench.studies.config import McmcTable

from .catalogue import Model
from .display import Displayed
from .plain import plain
from .questions import prior_document
from .request import PriorSpec, read_request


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
    kolmogorov_distance: float
    parameters: dict[str, ParameterCheck]
    blind_spots: dict[str, float]
    """Mistakes that would shift the posterior by less than the check can see, with that shift."""
    chains: int
    draws: int
    data: str
    prior: dict[str, Any]

    def to_dict(self) -> dict[str, Any]:
        document: dict[str, Any] = plain(self)
        return document

    def blocks(self) -> list[Block]:
        return check_blocks(self.to_dict())


def check(
    draws: Any,
    data: Any = None,
    model: Model | None = None,
    *,
    counts: Mapping[Any, Any] | None = None,
    prior: PriorSpec | None = None,
    fix: Mapping[str, Any] | None = None,
    options: Mapping[str, Any] | None = None,
    map: Mapping[str, str] | None = None,
    alpha: float = ALPHA,
    **reading: Any,
) -> CheckResult:
    """Test draws against the exact posterior of `model`, `data` and `prior`.

    `draws` is a NetCDF or CSV file, a DataTree, a DataFrame, or a dict of arrays of shape
    (chains, draws). `map` renames its columns: `{"sigma": "sd"}`.
    """
    alpha = McmcTable.read({"alpha": alpha}).alpha
    request = read_request(data, model, counts, prior, fix, options, reading)
    request = request.for_data(request.dataset.pooled().statistics(request.family))
    family, belief = request.family, request.prior
    if not isinstance(family, Exact) or belief is None:
        raise InputError(f"{family.name} has no exact posterior to check draws against.")
    if len(request.priors) > 1 or list(request.dataset.samples) != [""]:
        raise InputError("A check takes one prior and one group. Pick rows with --where.")
    statistics = request.dataset.samples[""].statistics(family)
    posterior = family.posterior(belief, statistics)
    if not posterior.proper()[0]:
        raise InputError(IMPROPER)
    chains = read_draws(draws, family, map or {})
    if chains.draws.shape[-1] < FEWEST_DRAWS:
        raise InputError(
            f"A chain needs at least {FEWEST_DRAWS} draws, and these have "
            f"{chains.draws.shape[-1]}. Arrays must have the shape (chains, draws)."
        )

    found, columns = check_chains(chains, posterior, alpha), column_names(family.free_parameters)
    mistakes = mistake_shifts(family, belief, statistics, stream(0, "blind spots"))
    rows = zip(
        columns,
        *(each[0].tolist() for each in (found.shift, found.spread_ratio, found.ess)),
        strict=True,
    )
    return CheckResult(
        check=found.verdict(0),
        reason=found.reason(0, columns),
        p_value=float(found.p_value[0]),
        alpha=alpha,
        smallest_shift=float(found.smallest_shift[0]),
        kolmogorov_distance=float(found.distance[0]),
        parameters={column: ParameterCheck(*numbers) for column, *numbers in rows},
        blind_spots={
            k: shift
            for k, shift in mistakes.items()
            if found.passed[0] and shift < found.smallest_shift[0]
        },
        chains=chains.draws.shape[2],
        draws=chains.draws.shape[3],
        data=family.describe(statistics),
        prior=prior_document(next(iter(request.priors)), request),
    )

"""`fit`: the three ways, side by side, on one data set or on its groups."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, Unpack

from workbench.commands.inputs.catalogue import ModelSpec
from workbench.commands.inputs.data_options import DataOptions, shows_data_options
from workbench.commands.inputs.request import PriorSpec, Request, read_request, with_states
from workbench.commands.outputs.csv_files import refuse_to_replace
from workbench.commands.outputs.document import as_call
from workbench.core import InputError
from workbench.core.errors import unknown
from workbench.measures.trial import McmcTable
from workbench.verdicts.groups.yardstick import compared_by
from workbench.verdicts.sampler.check import ALPHA

from .groups.lifts import check_lifts
from .options import FitOptions
from .result import FitResult, result_of
from .several import requests_of, with_ranking


@shows_data_options
def fit(
    data: Any = None,
    model: ModelSpec | Sequence[ModelSpec | tuple[ModelSpec, Mapping[str, Any]]] | None = None,
    *,
    counts: Mapping[Any, Any] | None = None,
    prior: PriorSpec | Sequence[PriorSpec] | None = None,
    fix: Mapping[str, Any] | None = None,
    options: Mapping[str, Any] | None = None,
    methods: str | Sequence[str] | None = None,
    level: float = 0.95,
    tolerance: float = 0.01,
    above: float | Sequence[float] = (),
    below: float | Sequence[float] = (),
    within: Sequence[float] | str | None = None,
    next: float | None = None,
    threshold: Mapping[str, float | Sequence[float]] | None = None,
    baseline: str | None = None,
    compare: str | None = None,
    lower_is_better: bool = False,
    at: Mapping[str, Any] | Sequence[Mapping[str, Any]] = (),
    over: Mapping[str, Sequence[float]] | None = None,
    steps: Sequence[int] = (),
    true_states: str | None = None,
    figures: str | Sequence[str] = (),
    seed: int = 1,
    chains: int = 4,
    draws: int = 1000,
    tune: int = 400,
    alpha: float = ALPHA,
    hidden: str | os.PathLike[str] | None = None,
    out: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
    **reading: Unpack[DataOptions],
) -> FitResult:
    """Fit a model by maximum likelihood, exact Bayes and MCMC.

    `data` is a path, a list, an array, a Series or a DataFrame; `counts` is `{label: count}` or
    `{group: {label: count}}`. With neither, the result shows the prior. `column`, `by` and the
    rest have their command-line meanings.
    """
    arguments = dict(locals(), threshold=threshold or {}, over=over or {})
    call = as_call(fit, arguments)
    arguments["mcmc"] = McmcTable.read(
        {"chains": chains, "draws": draws, "tune": tune, "alpha": alpha}
    )
    settings = FitOptions.read({name: arguments[name] for name in FitOptions.model_fields})
    refuse_to_replace(hidden, overwrite, call.inputs, out)
    models = model if isinstance(model, list | tuple) else [model]

    def checked_request(model: ModelSpec | None, **given: Any) -> Request:
        request = read_request(data, model, counts, **given, evaluates=len(models) < 2)
        if true_states is not None:
            request = with_states(request, data, true_states)
        if request.given and (
            methods or next or threshold or baseline or compare or lower_is_better
        ):
            raise InputError(
                "With every parameter fixed, nothing is estimated or ranked. Leave out "
                "--methods, --next, --threshold and the options that compare groups, or give the "
                "values with --at."
            )
        groups = list(filter(None, request.dataset.samples))
        if groups and not request.family.parameters:
            raise InputError(
                f"{request.family.name} has no parameters to compare between groups. Pick one with "
                "--where."
            )
        if (compare or lower_is_better or settings.baseline) and not groups:
            raise InputError(
                "--baseline, --compare and --lower-is-better are about groups. Give --by COLUMN, "
                "or --counts once for each group."
            )
        if settings.baseline is not None and settings.baseline not in groups:
            raise unknown("group", settings.baseline, groups)
        if groups and not request.given:
            compared_by(request.family, compare)
        check_lifts(request.family, len(groups), compare, settings.lifts(request.family))
        return request

    given = {"prior": prior, "fix": fix, "options": options, "reading": reading}
    requests, notes = requests_of(data, models, checked_request, given)
    if hidden is not None and len(requests) > 1:
        raise InputError("--hidden writes the states of one model. Give --model once.")
    results = {name: result_of(request, settings, call) for name, request in requests.items()}
    result = with_ranking(results, notes)
    states = None if hidden is None else result._hidden()
    if out is not None:
        result.save(out, overwrite=overwrite)
    if hidden is not None and states is not None:
        from workbench.store.tables.summary_file import write_csv

        write_csv(hidden, states)
    return result

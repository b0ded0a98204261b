"""Which of several models of one truth does best, and from which n."""

from collections.abc import Iterator

import numpy as np

from workbench.core import Array
from workbench.store.case_result import CaseResult, Series
from workbench.text.blocks import Block, Paragraph
from workbench.text.wording import joined, method_name, sizes_text
from workbench.verdicts.agreement.criteria import agreement_size
from workbench.verdicts.agreement.differences import clear_sign

MOST_TRUTHS = 6


def model_findings(cases: list[CaseResult]) -> Iterator[Block]:
    """Judged by integrated squared error, which every kind of estimate has."""
    rivals: dict[tuple[str, ...], dict[str, tuple[CaseResult, Series]]] = {}
    for case in cases:
        labels = case.record.labels
        if "model" in labels and (error := case.series(case.methods[0], "ise")):
            others = [value for key, value in labels.items() if key not in ("model", "prior")]
            models = rivals.setdefault((case.record.source, str(case.record.sizes), *others), {})
            models.setdefault(labels["model"], (case, error))
    contests = [(key[2:], models) for key, models in rivals.items() if len(models) > 1]
    for values, models in contests[:MOST_TRUTHS]:
        opening = f"For {', '.join(filter(None, values))}, t" if any(values) else "T"
        yield from _compare(models, opening)


def _clearly_below(one: Series, other: Series) -> Array:
    """The two errors are taken as independent. Sharing their samples makes that cautious."""
    with np.errstate(invalid="ignore"):
        lead = np.nan_to_num(other.mean, nan=np.inf, posinf=np.inf) - one.mean
    error, replicates = np.hypot(one.mcse, other.mcse), np.minimum(one.defined, other.defined)
    return clear_sign(lead, error, replicates) > 0


def _compare(models: dict[str, tuple[CaseResult, Series]], opening: str) -> Iterator[Block]:
    errors = {name: series for name, (_, series) in models.items()}
    records = {name: case.record for name, (case, _) in models.items()}
    sizes = next(iter(errors.values())).n

    def beats(name: str, rivals: list[str]) -> Array:
        return np.all([_clearly_below(errors[name], errors[each]) for each in rivals], axis=0)

    best = {name: beats(name, [each for each in errors if each != name]) for name in errors}
    wins = [f"{name} at {sizes_text(where, sizes)}" for name, where in best.items() if where.any()]
    if not wins:
        verdict = f"{opening}he replicates cannot tell which model has the least squared error."
    else:
        verdict = f"{opening}he least squared error is that of {joined(wins)}."
        if (close := ~np.any(list(best.values()), axis=0)).any():
            verdict += f" At {sizes_text(close, sizes)} it is too close to call."
    yield Paragraph(verdict, "verdict")
    free = [name for name, record in records.items() if not record.columns]
    for name in (name for name in records if free and name not in free):
        fitted = f"Fitted by {method_name(models[name][0].methods[0])}, it"
        if not records[name].model_error:
            ahead = beats(name, free)
            where = sizes_text(ahead, sizes) if ahead.any() else "none of these sizes"
            yield Paragraph(
                f"{name} is a right model. {fitted} measurably beats every non-parametric one at "
                f"{where}."
            )
            continue
        starts = {each: agreement_size(sizes, beats(each, [name]).astype(float)) for each in free}
        passed = [f"{each} from n = {size:,}" for each, size in starts.items() if size]
        outcome = (
            f"is overtaken by {joined(passed)}"
            if passed
            else f"is not measurably behind any non-parametric one at n = {sizes[-1]:,}"
        )
        yield Paragraph(f"{name} is a wrong model. {fitted} {outcome}.")

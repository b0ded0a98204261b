"""A goodness-of-fit result in words and a table."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from workbench.commands.outputs.facts import data_paragraphs
from workbench.commands.outputs.plain import OPTIONAL, PYTHON_ONLY
from workbench.core import Univariate
from workbench.text.blocks import Block, Paragraph, Table
from workbench.text.wording import joined, number

if TYPE_CHECKING:
    from .command import GofResult

type Ranking = GofResult

REJECTED_UP_TO = 0.05
CLEAR_LEAD = 2
"""A smaller gap in BIC is odds of under 3 to 1."""


@dataclass(frozen=True)
class Candidate:
    model: str
    ks: float = np.nan
    p_value: float = np.nan
    log_likelihood: float = np.nan
    aic: float = np.nan
    bic: float = np.nan
    parameters: dict[str, float] = field(default_factory=dict)
    reciprocals: dict[str, float] = field(default_factory=dict, metadata=OPTIONAL)
    """Such as a gamma's scale."""
    reason: str | None = field(default=None, metadata=OPTIONAL)
    """Why it could not be fitted."""
    distribution: Univariate | None = field(default=None, metadata=PYTHON_ONLY, repr=False)


def finding(result: Ranking) -> str:
    best = result.models[0]
    if best.reason:
        return "No candidate can be fitted to these data"
    rejected, p = best.p_value <= REJECTED_UP_TO, _p_value(best, result, "p ", "= ")
    if len(result.models) == 1:
        return f"The data {'reject' if rejected else 'do not reject'} {best.model} ({p})"
    outcome = "but the data reject it" if rejected else "and the data do not reject it"
    return f"{best.model} comes closest, {outcome} ({p})"


def _p_value(candidate: Candidate, result: Ranking, name: str = "", equals: str = "") -> str:
    is_floor = candidate.p_value * (result.resamples + 1) < 1.5
    return f"{name}{'≤ ' if is_floor else equals}{number(candidate.p_value, 2)}"


def _rivals(fitted: list[Candidate]) -> Iterator[Block]:
    if len(fitted) < 2:
        return
    best, second = fitted[:2]
    lead = second.bic - best.bic
    text = f"Its BIC is {lead:,.1f} lower than {second.model}'s" + (
        "." if lead >= CLEAR_LEAD else ", which is too little to choose between them."
    )
    kept = [each.model for each in fitted if each.p_value > REJECTED_UP_TO]
    if best.model not in kept:
        text += f" The data do not reject {joined(kept)}." if kept else " The data reject them all."
    yield Paragraph(text)


def gof_blocks(result: Ranking) -> list[Block]:
    fitted = [each for each in result.models if not each.reason]
    # A stored result with no step is in the order of its KS statistics.
    by_bic = not math.isnan(result.step)
    rows = [
        [
            each.model,
            ", ".join(
                f"{name} {number(value, 5)}"
                for name, value in list((each.parameters | each.reciprocals).items())[:4]
            ),
            *(f"{value:,.2f}" for value in (each.bic, each.aic, each.log_likelihood)),
            number(each.ks, 4),
            _p_value(each, result),
        ]
        for each in fitted
    ]
    note = (
        "KS is the largest gap between the fitted and empirical CDFs. Its p-value is from "
        f"{result.resamples:,} simulated samples, allows for the fitting, and rejects at "
        f"{REJECTED_UP_TO} or less."
    )
    if (step := result.step) > 0:
        note += (
            f" Values are taken as rounded to the nearest {step:.6g}, so every number here rests "
            "on the probabilities of those intervals."
        )
    header = ["model", "ML estimates", "BIC", "AIC", "log-likelihood", "KS", "p-value"]
    ranking = "Ranked by BIC, the lowest first" if by_bic else "Ranked by KS"
    return [
        Paragraph(f"{finding(result)}.", "verdict"),
        *_rivals(fitted if by_bic else []),
        *data_paragraphs(result.data, f"{result.n:,} values", result.dropped),
        *([Table(ranking, header, rows, 2, note)] if rows else []),
        *(
            Paragraph(f"{each.model} was not fitted. {each.reason}")
            for each in result.models
            if each.reason
        ),
    ]

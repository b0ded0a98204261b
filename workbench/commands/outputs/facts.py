"""What a command took its data and its prior to be, and their words."""

from collections.abc import Iterator, Sequence
from typing import Any, NotRequired, TypedDict, cast

import numpy as np

from workbench.commands.inputs.request import Request
from workbench.core import Belief
from workbench.text.blocks import Block, Paragraph

NO_SCALE = "undefined, as these data are too few, or too alike, to give it a scale"


class DataFacts(TypedDict):
    origin: str
    unit: str
    notes: Sequence[str]
    description: NotRequired[str]


class PriorFacts(TypedDict):
    """The prior's own keys stand beside these."""

    name: str
    description: str
    proper: bool
    empirical: bool


def keys_of(belief: Belief) -> dict[str, Any]:
    return {key: value[0].tolist() for key, value in belief.hyperparameters().items()}


def prior_facts(request: Request) -> list[PriorFacts]:
    """Of a request for one group's data, the main prior first."""

    def facts(name: str, belief: Belief) -> PriorFacts:
        proper, empirical = bool(belief.proper()[0]), name in request.empirical
        has_gaps = empirical and any(np.isnan(v).any() for v in belief.hyperparameters().values())
        words = NO_SCALE if has_gaps else belief.describe()
        known = PriorFacts(name=name, description=words, proper=proper, empirical=empirical)
        return cast(PriorFacts, {**known, **keys_of(belief)})

    return [facts(*each) for each in request.priors.items()]


def prior_of_groups(request: Request, each: list[PriorFacts | None]) -> PriorFacts | None:
    """The one that they all got, or else the rule that gave each its own."""
    if request.prior is None or all(prior == each[0] for prior in each):
        return each[0]
    return PriorFacts(
        name=next(iter(request.priors)),
        description=request.prior.describe(),
        proper=all(prior["proper"] for prior in each if prior),
        empirical=all(prior["empirical"] for prior in each if prior),
    )


def data_paragraphs(data: DataFacts, description: str, dropped: int) -> Iterator[Block]:
    where = (
        f"column{'s' * (', ' in data['unit'])} {data['unit']} of {data['origin']}"
        if data["unit"]
        else data["origin"]
    )
    gaps = f" Dropped {dropped:,} row{'s' * (dropped > 1)} with a missing value." if dropped else ""
    rows, clause, fixed = description.partition("; the ")
    yield Paragraph(f"Data: {rows}, from {where}{clause}{fixed}.{gaps}")
    yield from (Paragraph(note, "warning") for note in data["notes"])


def prior_paragraph(prior: PriorFacts) -> Paragraph:
    name = (
        ""
        if {"=", "("} & set(prior["name"])
        else f" ({prior['name']}{', scaled to the data' * prior['empirical']})"
    )
    return Paragraph(f"Prior{name}: {prior['description']}")

"""All that one tab shows. The server keeps none of it: it travels in the page's address."""

import json
from base64 import urlsafe_b64decode, urlsafe_b64encode
from typing import Annotated, Literal, Self

from pydantic import Field, field_validator

from workbench.core import InputError
from workbench.data.labels import plain_label
from workbench.data.settings import Settings, Whole

MOST_ROWS = 20_000
MOST_LABELS = 12
LONGEST_ADDRESS = 1_000_000
"""Browsers stop at about two million characters."""

type Prior = str | dict[str, float]
"""A preset's name, or the position of each slider."""


class Step(Settings):
    """One thing done to the data. Undoing drops the last."""

    kind: Literal["add", "draw", "truth", "clear"]
    rows: tuple[tuple[float, ...], ...] = ()
    """Those added, with a label as its position."""
    count: Annotated[Whole, Field(ge=0, le=MOST_ROWS)] = 0
    truth: str = ""


class State(Settings):
    subject: str
    labels: tuple[str, ...] = ()
    steps: tuple[Step, ...] = ()
    shown: Annotated[Whole, Field(ge=0)] | None = None
    """How many of the observations count, if not all."""
    prior: Prior | None = None
    pinned: Prior | None = None
    revealed: bool = False
    parameter: str | None = None
    """The one that is pictured, where there are too many for a panel each."""

    @field_validator("labels")
    @classmethod
    def _can_be_typed(cls, given: tuple[str, ...]) -> tuple[str, ...]:
        labels = tuple(map(plain_label, given))
        if not all(0 < len(x) <= 40 and x.isprintable() and not {*x} & {*',"'} for x in labels):
            raise InputError("Each needs 1 to 40 characters, with no comma or double quote")
        if not len({label.casefold() for label in labels}) == len(labels) <= MOST_LABELS:
            raise InputError(f"Give at most {MOST_LABELS}, all different")
        return labels

    def but(self, **changes: object) -> Self:
        return self.read(vars(self) | changes)

    def after(self, step: Step) -> Self:
        return self.but(steps=(*self.steps, step), shown=None)

    @property
    def address(self) -> str:
        """Encoded, so that the address bar does not give a hidden truth away."""
        text = urlsafe_b64encode(self.model_dump_json(exclude_defaults=True).encode()).decode()
        if len(text) > LONGEST_ADDRESS:
            raise InputError("That is more than an address can hold. Use workbench fit on a file.")
        return text.rstrip("=")

    @classmethod
    def at(cls, address: str) -> Self:
        try:
            return cls.model_validate(json.loads(urlsafe_b64decode(address + "==")))
        except (ValueError, RecursionError):
            raise InputError("This address is damaged or cut short, so it was not used.") from None

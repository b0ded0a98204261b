"""Whether each fit in a batch gave an answer, and why not."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from .arrays.records import Array

type StatusName = Literal["ok", "boundary", "undefined", "unconverged"]

IMPROPER = (
    "The posterior is improper: these data are too few, or too alike, for this prior. Give a "
    "proper prior."
)


class Outcome(NamedTuple):
    name: StatusName
    reason: str | None = None


@dataclass(frozen=True)
class Status:
    codes: Array
    outcomes: tuple[Outcome, ...]

    @classmethod
    def unless(cls, *faults: tuple[Array, StatusName, str]) -> "Status":
        """`ok`, except where a fault's condition holds. The first that holds is the one given."""
        codes = np.select([where for where, _, _ in faults], list(range(1, len(faults) + 1)), 0)
        return cls(codes, (Outcome("ok"), *(Outcome(name, why) for _, name, why in faults)))

    @classmethod
    def undefined_where(cls, reasons: list[str | None]) -> "Status":
        """From each fit's reason for having no answer, if it has one."""
        known = list(dict.fromkeys([None, *reasons]))
        outcomes = (Outcome("undefined" if reason else "ok", reason) for reason in known)
        return cls(np.array([known.index(reason) for reason in reasons]), tuple(outcomes))

    @classmethod
    def of(cls, each: Sequence[Outcome]) -> "Status":
        outcomes = tuple(dict.fromkeys([Outcome("ok"), *each]))
        return cls(np.array([*map(outcomes.index, each)], int), outcomes)

    def __getitem__(self, fit: int) -> Outcome:
        return self.outcomes[int(self.codes[fit])]

    def equals(self, name: StatusName) -> Array:
        return np.take([outcome.name == name for outcome in self.outcomes], self.codes)

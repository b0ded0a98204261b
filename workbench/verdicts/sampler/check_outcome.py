"""What a sampler check found, and the sentence that says it."""

from dataclasses import dataclass
from enum import IntEnum, auto

import numpy as np

from workbench.core import Array

from .shape import Stretch

FARTHEST_SHIFT = 5
"""Scores are capped where tail probabilities run out, so a larger shift is not measured."""


class Finding(IntEnum):
    NONE = 0
    OUTSIDE = auto()
    STILL = auto()
    COPIED = auto()
    IMPOSSIBLE = auto()
    REPEATS = auto()
    SHIFT = auto()
    SPREAD = auto()
    SHAPE = auto()
    SHORT = auto()
    STRAY = auto()
    CHAIN = auto()
    DEPENDENCE = auto()


FAULTS = {
    Finding.OUTSIDE: "Some draws of {} are missing, not finite, or outside its range.",
    Finding.STILL: "A chain's draws of {} never move.",
    Finding.COPIED: "Two chains are copies of one another; give each its own seed.",
    Finding.IMPOSSIBLE: "Some draws are impossible as a whole, though each value is in range.",
    Finding.REPEATS: (
        "The draws of {} keep returning to the same values, though its posterior is continuous."
    ),
}


def p_text(p_value: float) -> str:
    return f"p = {p_value:.2g}" if p_value > 1e-12 else "p < 1e-12"


def reach_text(shift: float, spread: float) -> str:
    """Rounded up, since a smaller error than was worked out might not be seen."""
    shift, spread = np.ceil(100 * np.array([shift, spread])) / 100
    return f"shift of {shift:.2f} posterior sd or an error of {spread:.0%} in spread"


@dataclass(frozen=True)
class Check:
    """Arrays of shape (fits,), but for the last three, of shape (fits, columns)."""

    finding: Array
    column: Array
    """The one that the finding is about."""
    powerful: Array
    lumped: Array
    resampled: Array
    """Whether repeated values cost more of the ESS than autocorrelation does."""
    p_value: Array
    """Adjusted for the number of tests; 0 for a fault that needs none."""
    smallest_shift: Array
    smallest_spread: Array
    distance: Array
    stretch: Stretch
    unreached: Array
    shift: Array
    spread_ratio: Array
    ess: Array

    @property
    def failed(self) -> Array:
        return np.asarray(self.finding != Finding.NONE)

    @property
    def passed(self) -> Array:
        return ~self.failed & self.powerful & ~self.lumped

    def verdict(self, fit: int) -> str:
        return "fail" if self.failed[fit] else "pass" if self.passed[fit] else "inconclusive"

    def reason(self, fit: int, columns: list[str], subject: str = "The draws") -> str:
        finding, name = Finding(self.finding[fit]), columns[self.column[fit]]
        if finding in FAULTS:
            return FAULTS[finding].format(name)
        if finding:
            return f"{self._error(fit, finding, name)} ({p_text(self.p_value[fit])})."
        if self.lumped[fit]:
            return (
                "No error was found, but the draws are rounded too coarsely for this posterior, "
                "which could hide one."
            )
        advice = (
            "They repeat values, so more distinct ones are needed."
            if self.resampled[fit]
            else "Draw more."
        )
        if not self.smallest_spread[fit] < 10:
            return f"No error was found, but too few of the draws are independent to tell. {advice}"
        reach = reach_text(self.smallest_shift[fit], self.smallest_spread[fit])
        if self.powerful[fit]:
            return (
                f"{subject} match the exact posterior. The check had a 95% chance or more of "
                f"seeing a {reach}."
            )
        return f"No error was found, but these draws reliably reveal only a {reach}. {advice}"

    def _error(self, fit: int, finding: Finding, name: str) -> str:
        shift, ratio = (each[fit, self.column[fit]] for each in (self.shift, self.spread_ratio))
        match finding:
            case Finding.SHIFT if abs(shift) > FARTHEST_SHIFT:
                return f"{name} lies far {'above' if shift > 0 else 'below'} its exact posterior"
            case Finding.SHIFT:
                return f"{name} is shifted by {shift:+.2g} posterior sd"
            case Finding.SPREAD:
                return f"{name} has {ratio:.2f} times the right spread"
            case Finding.SHAPE:
                return f"{name} has the wrong shape: {self._stretch(fit)}"
            case Finding.SHORT:
                return (
                    f"The draws of {name} stop short of its tails, and leave "
                    f"{100 * self.unreached[fit]:.2g}% of the exact posterior unvisited"
                )
            case Finding.CHAIN:
                return f"At least one chain's draws of {name} are off centre"
            case Finding.STRAY:
                return f"Some draws of {name} lie too far out in its tails"
        return "The parameters depend on one another wrongly"

    def _stretch(self, fit: int) -> str:
        low, high, share = (
            100 * each[fit] for each in (self.stretch.low, self.stretch.high, self.stretch.share)
        )
        if low > 0 and high - low > 50:
            place = f"outside the exact {low:g}% and {high:g}% quantiles"
            share, due = 100 - share, 100 - high + low
        elif low > 0:
            place, due = f"between the exact {low:g}% and {high:g}% quantiles", high - low
        elif high > 50:
            place, share, due = f"above the exact {high:g}% quantile", 100 - share, 100 - high
        else:
            place, due = f"below the exact {high:g}% quantile", high
        return f"{round(share, 2):.3g}% of its draws lie {place}, where {due:.3g}% should"

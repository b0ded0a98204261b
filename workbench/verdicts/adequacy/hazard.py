"""Whether events come at a constant rate, among times that may be censored.

At a constant rate, events fall evenly over the total time at risk, however rows are censored.
"""

from dataclasses import dataclass

import numpy as np

from workbench.core import Array


@dataclass(frozen=True)
class Bunching:
    time: float
    events: float
    """The share of the events that came by then, or before then if that is too few."""
    at_risk: float
    """The share of the total time at risk that had passed."""
    gap: float
    """Between the two shares, less what rounding the times could explain."""


def worst_bunching(times: Array, seen: Array, weights: Array) -> Bunching:
    points, place = np.unique(times, return_inverse=True)
    rows, events = np.bincount(place, weights), np.bincount(place, weights * seen)
    passed = np.cumsum(np.diff(points, prepend=0) * np.cumsum(rows[::-1])[::-1])
    shares, up_to = passed / passed[-1], np.cumsum(events) / events.sum()
    step = np.diff(points).min(initial=points[-1])
    earliest, latest = np.interp([points - step, points + step], [0, *points], [0, *shares])
    before = up_to - events / events.sum()
    early, late = up_to - latest, earliest - before
    at = int(np.argmax(gaps := np.maximum(early, late)))
    share = up_to[at] if early[at] > late[at] else before[at]
    return Bunching(points[at], share, shares[at], gaps[at])

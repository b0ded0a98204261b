"""Sliders that set a prior, in terms that a student knows."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from workbench.core.arrays.records import Array
from workbench.core.parameters import Parameter


class Dial(NamedTuple):
    name: str
    label: str
    start: float
    stops: Array
    """Where the slider can rest. Any other value between the limits may be typed."""
    limits: tuple[float, float] = (0, np.inf)


class Dials(NamedTuple):
    each: Sequence[Dial]
    keys: Callable[..., Mapping[str, Any]] = dict
    """From the dials' values, by name, to the prior's keys."""


def _decade(size: float) -> float:
    return 10.0 ** np.floor(np.log10(size))


def scale_dial(name: str, label: str, start: float, lower: float = 0) -> Dial:
    """For a positive number, in round steps from a tenth of its decade to a thousand times it."""
    stops = np.outer([0.1, 1, 10, 100], [1, 1.5, 2, 3, 4, 5, 6, 8, 10]) * _decade(start - lower)
    return Dial(name, label, float(f"{start:.2g}"), lower + stops.ravel(), (lower, np.inf))


def place_dial(name: str, label: str, start: float, spread: float) -> Dial:
    """For any number, in round steps to at least four times `spread` on either side."""
    step = _decade(spread) * (0.2 if spread < 2.5 * _decade(spread) else 1)
    stops = step * (np.round(start / step) + np.arange(-50, 51))
    return Dial(name, label, float(stops[50]), stops, (-np.inf, np.inf))


def chance_dial(name: str, label: str, start: float) -> Dial:
    return Dial(name, label, start, np.arange(1, 100) / 100, (0, 1))


def worth_dial(start: float) -> Dial:
    return scale_dial("worth", "Worth, in observations", start)


def dial_for(key: Parameter, default: Any) -> Dial:
    """For a prior's key as it stands. One number serves for every entry of a vector."""
    start = float(np.mean(default))
    if key.lower < start < key.upper and start > 0:
        return scale_dial(key.name, key.name, start, max(key.lower, 0))._replace(
            start=start, limits=(key.lower, key.upper)
        )
    if np.isfinite(key.lower):
        return scale_dial(key.name, key.name, key.lower + 1, key.lower)
    return place_dial(key.name, key.name, start if np.isfinite(start) else 1, 1)

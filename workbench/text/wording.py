"""Numbers and names as a reader wants them."""

import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from typing import Protocol

type Number = float | None
"""None is undefined, as NaN is."""

METHOD_NAMES = {
    "ml": "ML", "bayes": "Bayes", "mcmc": "MCMC", "nuts": "PyMC NUTS", "metropolis": "Metropolis",
    "smc": "SMC", "advi": "ADVI", "numpyro": "NumPyro", "blackjax": "BlackJAX",
    "hmc": "HMC", "density": "non-parametric",
}  # fmt: skip
NEGLIGIBLE = 1e-9


def method_name(method: str) -> str:
    return METHOD_NAMES.get(method, method)


def as_float(value: Number) -> float:
    return math.nan if value is None else float(value)


def number(value: Number, digits: int = 3) -> str:
    x = as_float(value)
    if not math.isfinite(x):
        return "undefined" if math.isnan(x) else "inf" if x > 0 else "-inf"
    if 10**digits - 0.5 <= abs(x) < 1e13:
        return f"{x:,.0f}"
    return f"{x:.{digits}g}".replace("e-0", "e-").replace("e+", "e")


def from_logarithm(log: float, digits: int = 3) -> str:
    """The number with this natural logarithm, though no float could hold it."""
    if not 700 < abs(log) < math.inf:
        return number(math.exp(log), digits)
    power, rest = divmod(log / math.log(10), 1)
    first, _, carried = f"{10**rest:.{digits - 1}e}".partition("e")
    return f"{float(first):g}e{int(power) + int(carried)}"


def to_precision(value: Number, width: float) -> str:
    """With the digits that matter beside an interval of this width."""
    x = as_float(value)
    if not (math.isfinite(x) and x and 0 < width < math.inf):
        return number(x, 6)
    magnitude = math.floor(math.log10(abs(x)))
    digits = min(max(magnitude - math.floor(math.log10(width)) + 3, 3), 15)
    if -5 < magnitude < 13:
        return f"{x:.{max(digits - 1 - magnitude, 0)}f}"
    return number(x, digits)


class HasEnds(Protocol):
    @property
    def lower(self) -> float: ...

    @property
    def upper(self) -> float: ...


def width_of(summary: HasEnds) -> float:
    return summary.upper - summary.lower


def span(summary: HasEnds, width: float | None = None) -> str:
    if math.isnan(summary.lower):
        return "undefined"
    width = width or width_of(summary)
    return f"[{to_precision(summary.lower, width)}, {to_precision(summary.upper, width)}]"


def percent(share: Number, digits: int = 3) -> str:
    x = as_float(share)
    if 1 - 10.0**-digits < x < 1:
        return f"over {100 - 10.0 ** (2 - digits):g}%"
    return f"{number(100 * x, digits)}%" if math.isfinite(x) else number(x)


def chance(probability: Number) -> str:
    """Never 0 or 1, and never a figure so small that it could be rounding error."""
    x = as_float(probability)
    if x < NEGLIGIBLE:
        return "under 1 in a billion"
    if x > 1 - NEGLIGIBLE:
        return "over 0.999999999"
    if x < 1e-3:
        return f"{number(x * 1e6)} per million"
    return f"{x:.{1 - math.floor(math.log10(1 - x))}f}" if x >= 0.999 else number(x)


def share_of_draws(share: Number, draws: int) -> str:
    """Draws cannot tell a small probability from none."""
    if share in (0, 1):
        return f"{'all' if share else 'none of'} {draws:,} draws"
    return chance(share)


def digits_beside(value: float, bound: float, fewest: int) -> int:
    """As many as it takes to show which side of `bound` the value is on."""
    shown = (
        d
        for d in range(fewest, 12)
        if (float(f"{value:.{d}g}") - round(bound, 12)) * (value - bound) > 0
    )
    return next(shown, fewest)


def beside(probability: float, bound: float, digits: int = 3) -> str:
    if not 1e-3 <= probability < 0.999:
        return chance(probability)
    return number(probability, digits_beside(probability, bound, digits))


def with_error(mean: float, error: float) -> str:
    return f"{number(mean)} ± {number(error, 2)}" if math.isfinite(error) else number(mean)


def joined(items: Sequence[object]) -> str:
    words = [str(item) for item in items]
    return " and ".join([", ".join(words[:-1]), words[-1]] if len(words) > 1 else words)


def distinguishing(labels: Sequence[Mapping[str, str]]) -> list[str]:
    """A short name for each case, from the labels that differ between them."""
    varying = [key for key in labels[0] if len({each[key] for each in labels}) > 1]
    if "model" in varying and len({each["model"] for each in labels}) == len(
        {(each["model"], each.get("prior")) for each in labels}
    ):
        varying = [key for key in varying if key != "prior"]
    return [", ".join(label_text(key, each[key]) for key in varying) for each in labels]


def label_text(key: str, value: str) -> str:
    if key in ("prior", "truth"):
        return f"{value} {key}"
    return value if key in ("model", "group") else f"{key.rpartition('.')[2]} = {value}"


def sizes_text(chosen: Iterable[bool], sizes: Iterable[int]) -> str:
    """Such as "n = 5 to 20 and 100"."""
    runs = [
        [n for n, _ in run]
        for picked, run in groupby(zip(sizes, chosen, strict=True), lambda pair: pair[1])
        if picked
    ]
    return "n = " + joined(
        [f"{run[0]:,}" + (f" to {run[-1]:,}" if len(run) > 1 else "") for run in runs]
    )


def from_to(low: float, high: float) -> str:
    """Both ends to the same place: the second figure of half the distance between them."""
    if not 0 < high - low < math.inf or not 1e-5 < max(abs(low), abs(high)) < 1e13:
        return " to ".join(dict.fromkeys(to_precision(end, high - low) for end in (low, high)))
    places = max(1 - math.floor(math.log10((high - low) / 2)), 0)
    return f"{low:z,.{places}f} to {high:z,.{places}f}".replace("-", "−")


def observation_of(outcome_name: str | None) -> str:
    """What a prediction is of, to follow "the next"."""
    return f"value of {outcome_name}" if outcome_name else "observation"

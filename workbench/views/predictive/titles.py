"""What one sample's predictives show, in the data's own terms."""

import numpy as np

from workbench.core import quietly
from workbench.store.manifest import CaseRecord
from workbench.store.tables.curves import Curves
from workbench.text.wording import number, percent


def leading_outcome(record: CaseRecord, curves: Curves) -> int:
    """The success, of two; of more, the one on which ML and Bayes differ most, as a ratio."""
    chances = [c.y for c in curves.where(view="predictive") if c.series in ("ml", "bayes")]
    if len(record.categories) == 2 or len(chances) < 2:
        return int(len(record.categories) == 2)
    with np.errstate(invalid="ignore"):
        return int(np.nan_to_num(np.ptp(chances, axis=0) / np.max(chances, axis=0)).argmax())


def outcome_words(record: CaseRecord, at: int) -> str:
    """What follows "the chance"."""
    outcome = record.categories[at]
    return f"that {record.predicted} is {outcome}" if record.discrete else f"of {outcome}"


@quietly
def predictive_title(record: CaseRecord, curves: Curves, sizes: list[int]) -> str:
    """True of the sample that is drawn."""
    plain, first = f"What each method predicts for {record.predicted}", sizes[0]
    found = {n: curves.where(view="predictive", n=n).by_series() for n in (first, sizes[-1])}
    if not all({"ml", "bayes"} <= each.keys() for each in found.values()):
        return plain
    if record.categories and record.discrete:
        ml, bayes = (found[first][method].y for method in ("ml", "bayes"))
        if (unseen := (ml == 0) & (bayes > 0)).sum() > 1:
            return (
                f"At n = {first:,}, ML calls the {unseen.sum():,} unseen outcomes impossible; "
                f"Bayes gives them {percent(bayes[unseen].sum(), 2)} together"
            )
        at = leading_outcome(record, curves.where(n=first))
        each = [
            f"{number(own['ml'].y[at], 2)} by ML and {number(own['bayes'].y[at], 2)} by Bayes at "
            f"n = {n:,}"
            for n, own in found.items()
        ]
        return f"In this sample the chance {outcome_words(record, at)} is {', then '.join(each)}"
    widths = {
        n: {each.series: np.ptp(each.x) for each in curves.where(view="range", n=n)} for n in found
    }
    if not all(
        0 < own.get("ml", 0) < np.inf and np.isfinite(own["bayes"]) for own in widths.values()
    ):
        return plain
    wider, *later = (_wider(own["bayes"] / own["ml"]) for own in widths.values())
    wider += " than ML's" if wider.endswith("er") else " as ML's"
    if not later:
        return f"At n = {first:,}, Bayes's 95% range for {record.predicted} is {wider}"
    return (
        f"In this sample Bayes's 95% range is {wider} at n = {first:,}, and {later[0]} at "
        f"n = {sizes[-1]:,}"
    )


def _wider(ratio: float) -> str:
    if ratio >= 2:
        return f"{number(ratio, 2)} times as wide"
    if abs(ratio - 1) < 0.005:
        return "as wide"
    return f"{abs(ratio - 1):.0%} {'wider' if ratio > 1 else 'narrower'}"

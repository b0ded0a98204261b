"""What a classification or timing study found, in words and a table."""

from collections.abc import Callable, Iterator

from workbench.core.arrays.records import evenly_spaced
from workbench.store.case_result import CaseResult, Series
from workbench.studies.tables import ERRORS, SHORT_ROWS, mean_cell, titled
from workbench.text.blocks import Block, Paragraph, Table
from workbench.text.wording import joined, method_name, number, percent, sizes_text
from workbench.verdicts.agreement.differences import ROUNDING, clear_sign


def floors(case: CaseResult) -> list[float]:
    """The Bayes error, and then that plus the model error if there is any."""
    return [
        curve.values[0] or 0
        for curve in case.record.theory
        if curve.measure == "error" and curve.label.startswith("Bayes error")
    ]


def _each(amounts: dict[str, str]) -> str:
    """A lone method needs no name."""
    return joined(
        [amount + f" for {method_name(m)}" * (len(amounts) > 1) for m, amount in amounts.items()]
    )


def _parts_of_error(
    errors: dict[str, Series], least: list[float], amount: Callable[..., str]
) -> str:
    def beyond(floor: float) -> str:
        return _each({m: amount(each.mean[-1] - floor, 2) for m, each in errors.items()})

    opening = f"Of that, {amount(least[0])} is Bayes error, which no classifier avoids"
    model_error = amount(least[-1] - least[0], 2)
    # A fixed width or k has an error of its own, which is not worked out.
    if "density" in errors or len(least) == 1:
        return f"{opening}, and the rest is {beyond(least[0])}."
    if any(each.mean[-1] < least[-1] for each in errors.values()):
        return (
            f"{opening}, and the rest is {beyond(least[0])}. With endless data the rest would be "
            f"the model error, {model_error}."
        )
    return f"{opening}; {model_error} is model error; and estimation adds {beyond(least[-1])}."


def class_findings(case: CaseResult) -> Iterator[Block]:
    errors = {m: found for m in case.methods if (found := case.series(m, "error"))}
    name, amount = ("mean loss", number) if case.record.unit else ("error", percent)
    sizes = case.record.sizes
    for at in dict.fromkeys([0, len(sizes) - 1]):
        each = _each({m: amount(found.mean[at]) for m, found in errors.items()})
        yield Paragraph(f"At n = {sizes[at]:,} the {name} is {each}.", "plain" if at else "verdict")
    if least := floors(case):
        yield Paragraph(_parts_of_error(errors, least, amount))
    if gap := case.series("ml", "error_gap"):
        side = clear_sign(gap.mean, gap.mcse, gap.defined) * (abs(gap.mean) > ROUNDING)
        ahead = {"Bayes": side > 0, "ML": side < 0}
        feat = "has the smaller mean loss" if case.record.unit else "errs less"
        wins = [
            f"{who} {feat} at {sizes_text(where, gap.n)}."
            for who, where in ahead.items()
            if where.any()
        ]
        yield Paragraph(
            " ".join(wins)
            or "Paired on the same samples, the replicates cannot tell ML and Bayes apart."
        )
    for method, found in errors.items():
        if found.undefined.any():
            where = sizes_text(found.undefined > 0, found.n)
            yield Paragraph(
                f"{method_name(method)} gives some class no density in {found.undefined.sum():,} "
                f"fits, at {where}. Means leave them out.",
                "note",
            )


def timing_findings(case: CaseResult) -> Iterator[Block]:
    for method in case.methods:
        learning, deciding = (
            case.series(method, f"{work}_seconds") for work in ("learning", "deciding")
        )
        if learning and deciding:
            yield Paragraph(
                f"{method_name(method)} learns from {learning.n[-1]:,} rows in "
                f"{number(learning.median[-1] * 1e3)} ms, "
                f"and decides a row in {number(deciding.median[-1] * 1e6)} µs.",
                "verdict" if method == case.methods[0] else "plain",
            )


def errors_table(case: CaseResult, most: int) -> Table | None:
    names = {"error": "mean loss" if case.record.unit else "error", "log_loss": "log loss"}
    columns = {
        f"{name}, {method_name(m)}": found
        for key, name in names.items()
        for m in case.methods
        if (found := case.series(m, key))
    }
    rows = [
        [
            f"{case.record.sizes[at]:,}",
            *(mean_cell(s, at, most > SHORT_ROWS) for s in columns.values()),
        ]
        for at in evenly_spaced(len(case.record.sizes), most)
    ]
    return Table(
        titled("Errors", case), ["n", *columns], rows, 0, ERRORS if most > SHORT_ROWS else ""
    )

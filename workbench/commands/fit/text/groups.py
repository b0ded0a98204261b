"""What every group says of itself, with a row for each and no sentence repeated."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

import numpy as np

from workbench.commands.fit.answers import Fitted, McmcAnswer, Summary
from workbench.core import counted
from workbench.core.errors import listed
from workbench.text.blocks import Block, Paragraph, Table
from workbench.text.wording import joined, method_name, number
from workbench.verdicts.agreement.criteria import RATIO_TOLERANCE, SPREAD_TOLERANCE

from .agreement import distance_beside
from .lead import axes_of, chief_method, level_clause, named, next_batch, with_ends
from .questions import dear_tables, question_blocks
from .tables import MOST_ROWS, cut_short, under

MOST_NAMED = 6
MOST_DEAR = 10
"""Groups in a table whose rows are dear, where it must be cut short anyway."""
MOST_ALIKE = 3
"""Of paragraphs that open with the same words, so many are given in full."""
OPENING = 30


def group_lead(result: Fitted) -> Iterator[Block]:
    """Each group's estimate, for when no ranking gives them."""
    first = next(iter(result.groups.values()))
    if not (prediction := first.prediction) or not prediction.parameters:
        return
    method, column = chief_method(first), prediction.parameters[0]
    groups = dict(list(result.groups.items())[:MOST_NAMED])
    summaries = {name: group.answers[method].parameters[column] for name, group in groups.items()}
    what, (x, y) = named(first, column), axes_of(first)
    if prediction.slope and len(prediction.parameters) > 1:
        what = f"average slope of {y} on {x}"
        summaries = {
            name: Summary(estimate=group.prediction.slope[method], lower=np.nan, upper=np.nan)
            for name, group in groups.items()
            if group.prediction
        }
    elif prediction.slope:
        what = f"slope of {y} on {x}"
    if all(math.isnan(summary.estimate) for summary in summaries.values()):
        return
    parts = [f"{with_ends(summary)} in {name}" for name, summary in summaries.items()]
    yield Paragraph(
        f"By {method_name(method)}, the {what} is {joined(parts)}"
        f"{level_clause(result, summaries.values())}."
        + " The other groups are below."
        * (len(groups) < len(result.groups)),
        "verdict",
    )


def merged(blocks: Mapping[str, Iterable[Block]]) -> Iterator[Block]:
    """Groups share a paragraph that they have in common, and a table that has the same head."""
    said: dict[Paragraph, list[str]] = {}
    tables: dict[tuple[str, ...], dict[str, Table]] = {}
    for name, own in blocks.items():
        for block in own:
            if isinstance(block, Table):
                tables.setdefault((block.title, *block.header), {})[name] = block
            elif isinstance(block, Paragraph):
                said.setdefault(block, []).append(name)

    def label(names: list[str]) -> str:
        return "Every group" if len(names) == len(blocks) > 1 else listed(names)

    alike: dict[str, list[Paragraph]] = {}
    for paragraph in said:
        alike.setdefault(paragraph.text[:OPENING], []).append(paragraph)
    for some in alike.values():
        for paragraph in some[:MOST_ALIKE]:
            yield replace(paragraph, text=f"{label(said[paragraph])}: {paragraph.text}")
        if rest := [name for paragraph in some[MOST_ALIKE:] for name in said[paragraph]]:
            yield Paragraph(f"Likewise {listed(rest)}; --json has their figures.", some[0].tone)
    for each in tables.values():
        rows = [row for name, own in each.items() for row in under([name], own.rows)]
        notes: dict[str, list[str]] = {}
        for name, table in each.items():
            notes.setdefault(table.note, []).append(name)
        note = " ".join(
            text if len(notes) == 1 else f"{listed(names)}: {text}"
            for text, names in list(notes.items())[:MOST_NAMED]
            if text
        )
        first = next(iter(each.values()))
        yield cut_short(first.title, ["group", *first.header], rows, first.text_columns + 1, note)


def group_questions(result: Fitted) -> Iterator[Block]:
    groups, few = result.groups, len(result.groups) <= MOST_ROWS
    yield from merged({name: question_blocks(group, few) for name, group in groups.items()})
    if not few and (dear := [*merged({k: dear_tables(groups[k]) for k in [*groups][:MOST_DEAR]})]):
        yield from dear
        yield Paragraph(f"Those figures are of the first {MOST_DEAR} groups. --json has them all.")


def data_table(result: Fitted) -> Table:
    """A closing clause that every description has is said once."""
    split = {name: g.data["description"].partition(", where ") for name, g in result.groups.items()}
    clauses = {clause for _, _, clause in split.values()}
    shared = clauses.pop() if len(clauses) == 1 else ""
    rows = [[name, parts[0] if shared else "".join(parts)] for name, parts in split.items()]
    priors = [group.prior for group in result.groups.values()]
    header = ["group", "data"]
    if any(prior != result.prior for prior in priors):
        header.append("prior")
        for row, prior in zip(rows, priors, strict=True):
            row.append(f"{prior['name']}: {prior['description']}" if prior else "")
    return cut_short("Each group's data", header, rows, 3, shared and f"In each, {shared}.")


def _verdict_cells(
    n: int, agree: bool, size: int | None, distance: float, most: float
) -> list[str]:
    if math.isnan(distance):
        return ["", ""]
    reach = "none found" if size is None else f"{min(size, n) if agree else size:,}"
    return [distance_beside(distance, most), reach]


def agreement_tables(result: Fitted) -> Iterator[Block]:
    head = ["group", "agree", "total variation", "from about n"]
    rows: list[list[str]] = []
    ahead, agreeing, unknown, tolerance, title = [], 0, 0, 0.0, ""
    count, projections = len(result.groups), set[str]()
    for name, group in result.groups.items():
        if not (own := group.agreement):
            return
        agreeing, unknown = agreeing + own.agree, unknown + math.isnan(own.total_variation)
        if count > MOST_ROWS and len(rows) == MOST_DEAR:
            continue
        why = [
            words
            for words, fails in [
                ("too far apart", own.total_variation > own.tolerance),
                ("a probability differs", own.largest_mismatch > RATIO_TOLERANCE),
                ("wide posterior", own.expected_total_variation >= SPREAD_TOLERANCE),
            ]
            if fails
        ]
        tolerance, answer = own.tolerance, "yes" if own.agree else ": ".join(["no", *why[:1]])
        if math.isnan(own.total_variation):
            answer = "cannot be compared"
        cells = _verdict_cells(group.n, own.agree, own.n, own.total_variation, tolerance)
        rows.append([name, answer, *cells])
        projections.add(own.projection or "the posterior")
        if group.next and (later := group.next.agreement):
            title = f"Do they agree on {next_batch(group, group.next)}?"
            cells = _verdict_cells(group.n, later.agree, later.n, later.total_variation, tolerance)
            ahead.append([name, "yes" if later.agree else "no" if cells[0] else answer, *cells])
    if unknown == count:
        yield Paragraph("ML and Bayes cannot be compared in any group.", "verdict")
        return
    where = {0: "no group", count: "every group"}.get(
        agreeing, f"{agreeing:,} of the {count:,} groups"
    )
    rest = f" In {counted(unknown, 'group')} they cannot be compared." * bool(unknown)
    yield Paragraph(f"On the next observation, ML and Bayes agree in {where}.{rest}", "verdict")
    note = (
        f"To agree, their predictions must be within {tolerance:g} in total variation, with "
        "matching probabilities and a narrow posterior. The size is projected from "
        f"{' or '.join(sorted(projections))}."
    )
    yield cut_short("Do ML and Bayes agree?", head, rows, 2, note, count)
    if ahead:
        yield cut_short(title, head, ahead, 2, total=count)


def extremes(answer: McmcAnswer) -> tuple[str, str]:
    """The largest R-hat and the smallest ESS. One that is undefined makes the extreme so."""
    summaries = answer.parameters.values()
    r_hat = np.max([summary.r_hat for summary in summaries])
    ess = np.min([(each.ess_bulk, each.ess_tail) for each in summaries])
    return (
        f"{r_hat:,.3f}" if math.isfinite(r_hat) else number(r_hat),
        f"{ess:,.0f}" if math.isfinite(ess) else number(ess),
    )


def sampler_table(result: Fitted) -> Iterator[Block]:
    answers = {
        name: group.mcmc
        for name, group in result.groups.items()
        if group.mcmc and group.mcmc.status != "undefined"
    }
    if not answers:
        return
    rows = [
        [name, own.check or "none", *extremes(own), f"{own.retries}"]
        for name, own in answers.items()
    ]
    runs = dict.fromkeys(
        f"{own.sampler}, {own.chains} chains of {own.draws:,} draws" for own in answers.values()
    )
    header = ["group", "check", "largest R-hat", "smallest ESS", "retries"]
    yield cut_short("MCMC", header, rows, 2, f"By {'; '.join(runs)}.")

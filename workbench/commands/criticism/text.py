"""A ranking in words and a table."""

from collections.abc import Iterator

from workbench.core import counted
from workbench.text.blocks import Block, Paragraph, Table
from workbench.text.wording import joined, number

from .ranking import SMALLEST_LEAD, Contest, Ranking

FEW_OBSERVATIONS = 100
NOTE = (
    "elpd is the sum of each observation's log predictive density when it is left out; higher is "
    f"better. A lead is clear when it is over {SMALLEST_LEAD} and over {{:.2g}} standard errors. "
    "p_loo is the effective number of parameters. The best of these models may still fit badly."
)


def ranking_blocks(ranking: Ranking) -> Iterator[Block]:
    if not ranking.contests:
        yield Paragraph("These models cannot be ranked against one another.", "verdict")
    for contest in ranking.contests:
        yield Paragraph(f"{headline(contest)}. {_reason(contest)}", "verdict")
        yield _table(contest)
        yield from _cautions(contest)
    if len(ranking.contests) > 1:
        yield Paragraph("Scores in different tables cannot be compared.", "warning")
    for name, reason in ranking.unranked.items():
        yield Paragraph(f"{name} is not ranked. {reason}", "warning")
    yield from (Paragraph(note, "note") for note in ranking.notes)


def headline(contest: Contest) -> str:
    if contest.winner:
        return f"{contest.winner} predicts left-out observations best"
    close = [score.model for score in contest.scores if not score.clearly_worse]
    return f"Leave-one-out finds no clear winner among {joined(close)}"


def _reason(contest: Contest) -> str:
    best, *rest = contest.scores
    rival = next((score for score in rest if not score.clearly_worse), rest[0])
    lead = f"leads {rival.model} by {_tenths(-rival.elpd_diff)} in elpd"
    doubt = ", but the Pareto k values put that in doubt" * bool(best.doubtful or rival.doubtful)
    subject = "It" if contest.winner else f"The first, {best.model},"
    return f"{subject} {lead}, with a standard error of {_tenths(rival.diff_se)}{doubt}."


def _tenths(value: float) -> str:
    return f"{value:,.1f}" if 0.1 <= abs(value) < 1e13 else number(value + 0, 1)


def _table(contest: Contest) -> Table:
    header = ["model", "elpd", "se", "difference", "its se", "p_loo", "largest Pareto k"]
    rows = [
        [
            s.model,
            *map(_tenths, (s.elpd, s.se, s.elpd_diff, s.diff_se, s.p_loo)),
            f"{s.largest_k:.2f}",
        ]
        for s in contest.scores
    ]
    return Table(
        f"Leave-one-out, over {counted(contest.n, 'observation')}",
        header,
        rows,
        note=NOTE.format(contest.errors),
    )


def _cautions(contest: Contest) -> Iterator[Block]:
    for score in contest.scores:
        high = f"For {score.model}, the Pareto k is too high at"
        if score.doubtful:
            yield Paragraph(
                f"{high} {counted(score.doubtful, 'observation')}, so its elpd is unreliable, and "
                "probably too high. No lead over it or by it counts as clear.",
                "warning",
            )
        if score.refitted:
            yield Paragraph(
                f"{high} {counted(score.refitted, 'observation')}, which the exact posterior of "
                "the other observations scores instead.",
                "note",
            )
    if contest.n < FEW_OBSERVATIONS:
        yield Paragraph(
            f"With under {FEW_OBSERVATIONS} observations, standard errors tend to be too small.",
            "note",
        )

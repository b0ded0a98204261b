"""What a fit's tables share."""

from collections.abc import Iterable, Sequence

from workbench.commands.fit.answers import Fitted
from workbench.text.blocks import Table
from workbench.text.wording import chance, share_of_draws

MOST_ROWS = 120

type Rows = list[list[str]]


def under(names: Sequence[str], rows: Iterable[Sequence[str]]) -> Rows:
    """The first row begins with these names, and the others with blanks."""
    return [[*(name * (not at) for name in names), *row] for at, row in enumerate(rows)]


def cut_short(
    title: str, header: list[str], rows: Rows, words: int, note: str = "", total: int = 0
) -> Table:
    """`words` is the number of columns that are not numbers. `rows` may be the first of `total`."""
    if (more := max(total, len(rows)) - len(shown := rows[:MOST_ROWS])) > 0:
        note += f" {more:,} more rows are in --json."
    return Table(title, header, shown, words, note.strip())


def chance_by(method: str, probability: float, result: Fitted) -> str:
    """MCMC's is a share of the draws that every group has."""
    if method != "mcmc":
        return chance(probability)
    sampled = (each.mcmc for each in result.groups.values() or [result])
    return share_of_draws(probability, min(own.chains * own.draws for own in sampled if own))


def by_method_and_prior(methods: dict[str, float], priors: dict[str, float]) -> dict[str, float]:
    return methods | {f"Bayes, {prior} prior": p for prior, p in priors.items()}


def lies(side: str) -> str:
    """Of ML's interval and a threshold."""
    return "contains" if side == "around" else f"lies {side}"

"""The figure of a ranking."""

from collections.abc import Iterator
from functools import partial

from workbench.views.canvas import Drawing, Figure, wrapped_grid
from workbench.views.looks import literal

from .ranking import Contest, Ranking
from .text import headline


def ranking_drawings(ranking: Ranking) -> Iterator[Drawing]:
    for contest in ranking.contests:
        caption = (
            f"Each model's leave-one-out score less the highest, with {contest.errors:.2g} "
            "standard errors of that difference on either side."
        )
        yield Drawing("loo", headline(contest), caption, partial(_figure, contest))


def _figure(contest: Contest) -> Figure:
    figure, (ax,) = wrapped_grid(1)
    scores, places = contest.scores, range(len(contest.scores))
    figure.set_figheight(1.5 + 0.45 * len(scores))
    ax.axvline(0, color="#999999", linewidth=1)
    errors = [contest.errors * score.diff_se for score in scores]
    gaps = [score.elpd_diff for score in scores]
    ax.errorbar(gaps, places, xerr=errors, fmt="o", color="#333333", markersize=6)
    ax.set_yticks(places, [literal(score.model, 40) for score in scores])
    ax.set(
        xlabel="elpd less the highest; further left predicts worse", ylim=(len(scores) - 0.4, -0.6)
    )
    return figure

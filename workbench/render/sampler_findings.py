"""What a study found out about its samplers, in plain words."""

from collections.abc import Iterator

import polars as pl

from workbench.measures.uniformity import uniformity_p_value

from .blocks import Block, Paragraph
from .series import CaseView
from .wording import joined, method_name, number, percent


def check_counts(view: CaseView, method: str) -> tuple[int, int, int]:
    """How many fits passed, failed and were inconclusive."""
    passed, failed = (view.series(method, name) for name in ("check_passed", "check_failed"))
    if not (passed and failed):
        return 0, 0, 0
    return passed.total, failed.total, int(passed.defined.sum()) - passed.total - failed.total


def sampler_health(view: CaseView) -> Iterator[Block]:
    if not (converged := view.series("mcmc", "converged")) or not (
        fits := int(converged.defined.sum())
    ):
        return
    text = f"MCMC converged in {converged.total:,} of {fits:,} fits."
    passed, failed, unsure = check_counts(view, "mcmc")
    expected = view.record.alpha * fits
    if passed + failed + unsure:
        text += (
            f" Against the exact posterior {passed:,} passed, {failed:,} failed and {unsure:,} "
            f"were inconclusive; a right sampler fails about {number(expected, 2)} of so many by "
            "chance."
        )
    worrying = converged.total < 0.99 * fits or failed > expected + 4 * expected**0.5 + 1
    yield Paragraph(text, "warning" if worrying else "plain")


def sampler_findings(view: CaseView) -> Iterator[Block]:
    counts = {method: check_counts(view, method) for method in view.methods}
    right = [method for method, (_, failed, unsure) in counts.items() if not failed + unsure]
    wrong = [method for method, (_, failed, _) in counts.items() if failed]
    unsure = [method for method in counts if method not in right + wrong]
    if right:
        yield Paragraph(
            f"{joined([*map(method_name, right)])} matched the exact posterior in every fit.",
            "verdict",
        )
    if wrong:
        failures = [f"{method_name(m)} in {counts[m][1]} of {sum(counts[m])} fits" for m in wrong]
        yield Paragraph(f"The check failed for {joined(failures)}.", "verdict")
    if unsure:
        yield Paragraph(
            f"{joined([*map(method_name, unsure)])} never failed, but at times had too small an "
            "ESS for a verdict."
        )
    rates = {
        m: rate.median.mean() for m in right + unsure if (rate := view.series(m, "ess_per_second"))
    }
    if len(rates) > 1:
        best = max(rates, key=lambda method: rates[method])
        yield Paragraph(
            f"Of those that never failed, {method_name(best)} was fastest, at "
            f"{number(rates[best])} effective draws a second."
        )
    yield Paragraph(
        f"A right sampler fails {percent(view.record.alpha)} of checks by chance.", "note"
    )


def rank_columns(fits: pl.DataFrame) -> dict[str, pl.Series]:
    ranks = {
        name.removeprefix("rank:"): fits[name] for name in fits.columns if name.startswith("rank:")
    }
    return ranks | {"log-likelihood": fits["likelihood_rank"]}


def calibration_p_value(fits: pl.DataFrame) -> tuple[float, str]:
    """Adjusted for the number of quantities and sizes, with the one that looks worst."""
    p_values = {
        f"{name} at n = {n:,}": uniformity_p_value(ranks.to_numpy())
        for (n,), part in fits.partition_by("n", as_dict=True).items()
        for name, ranks in rank_columns(part).items()
    }
    worst = min(p_values, key=lambda name: p_values[name])
    return min(p_values[worst] * len(p_values), 1), worst


def calibration_findings(view: CaseView, fits: pl.DataFrame) -> Iterator[Block]:
    for method in view.methods:
        own = fits.filter(method=method)
        p_value, worst = calibration_p_value(own)
        chance = f"p = {number(p_value, 2)}" if p_value > 1e-12 else "p < 1e-12"
        if p_value < view.record.alpha:
            yield Paragraph(
                f"{method_name(method)} is not calibrated: the ranks of {worst} are not uniform "
                f"({chance}).",
                "verdict",
            )
        else:
            yield Paragraph(
                f"{method_name(method)} shows no sign of miscalibration in {len(own):,} "
                f"simulations ({chance}).",
                "verdict",
            )
        converged = int(own["converged"].fill_nan(0).sum())
        yield Paragraph(
            f"{converged:,} of its {len(own):,} fits converged. All are ranked, converged or not."
        )

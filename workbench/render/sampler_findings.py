"""What a study found out about its samplers, in plain words."""

from collections.abc import Iterator

import polars as pl

from workbench.core import counted
from workbench.measures.check import beyond_chance
from workbench.measures.check_outcome import p_text, reach_text
from workbench.measures.uniformity import RANKED_DRAWS, Calibrated, Ranks, judge_ranks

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
            f"were inconclusive; a right sampler fails up to {number(expected, 2)} of so many on "
            "average."
        )
    worrying = converged.total < 0.99 * fits or beyond_chance(failed, fits, view.record.alpha)
    yield Paragraph(text, "warning" if worrying else "plain")


def sampler_findings(view: CaseView) -> Iterator[Block]:
    counts = {m: found for m in view.methods if sum(found := check_counts(view, m))}
    if not counts:
        yield Paragraph("No fit had an exact posterior to be checked against.", "verdict")
        return
    right = [method for method, (_, failed, unsure) in counts.items() if not failed + unsure]
    failing = [method for method, (_, failed, _) in counts.items() if failed]
    wrong = [m for m in failing if beyond_chance(counts[m][1], sum(counts[m]), view.record.alpha)]
    unsure = [method for method in counts if method not in right + failing]

    def tally(methods: list[str], verdict: int) -> str:
        return joined(
            [
                f"{method_name(m)} in {counts[m][verdict]:,} of {counted(sum(counts[m]), 'fit')}"
                for m in methods
            ]
        )

    if right:
        yield Paragraph(
            f"{joined([*map(method_name, right)])} matched the exact posterior in every fit.",
            "verdict",
        )
    if wrong:
        yield Paragraph(f"The check failed for {tally(wrong, 1)}.", "verdict")
    if unlucky := [method for method in failing if method not in wrong]:
        yield Paragraph(
            f"The check failed for {tally(unlucky, 1)}, which chance alone could explain.",
            "verdict",
        )
    if unsure:
        yield Paragraph(
            f"The check never failed, but lacked the power for a verdict, for {tally(unsure, 2)}.",
            "plain" if right or failing else "verdict",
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
        f"A right sampler fails at most {percent(view.record.alpha)} of checks by chance.", "note"
    )


def rank_columns(fits: pl.DataFrame) -> dict[str, pl.Series]:
    ranks = {
        name.removeprefix("rank:"): fits[name] for name in fits.columns if name.startswith("rank:")
    }
    return ranks | {"log-likelihood": fits["likelihood_rank"]}


def calibration_of(fits: pl.DataFrame, alpha: float) -> Calibrated:
    """One sampler's fits, over every quantity and size."""
    sets = {}
    for (n,), part in fits.partition_by("n", as_dict=True).items():
        for name, ranks in rank_columns(part).items():
            known = [f"{measure}:{name}" for measure in ("estimate", "sd", "mcse")]
            summaries = part.select(known).to_numpy().T if known[0] in part else None
            sets[f"{name} at n = {n:,}"] = Ranks(ranks.to_numpy(), summaries)
    ess = fits.select(pl.selectors.starts_with("ess_bulk:").fill_nan(0).median()).to_numpy().min()
    return judge_ranks(sets, float(ess), alpha)


def calibration_findings(view: CaseView, fits: pl.DataFrame) -> Iterator[Block]:
    for method in view.methods:
        own = fits.filter(method=method)
        found = calibration_of(own, view.record.alpha)
        yield Paragraph(_calibration_verdict(method_name(method), found, len(own)), "verdict")
        converged = int(own["converged"].fill_nan(0).sum())
        text = (
            f"{converged:,} of its {len(own):,} fits converged. All are ranked, converged or not."
        )
        if found.verdict != "pass" and found.ess < RANKED_DRAWS:
            text += (
                f" Its typical ESS is only {found.ess:,.0f}, and chains that short bend the ranks "
                "even where their target is right. Draw more."
            )
        yield Paragraph(text)


def _calibration_verdict(sampler: str, found: Calibrated, simulations: int) -> str:
    chance, run = p_text(found.p_value), counted(simulations, "simulation")
    if found.verdict == "fail":
        return f"Fail. {sampler} is not calibrated: the ranks of {found.worst} ({chance})."
    power = (
        f"They had a 95% chance of revealing a consistent {reach_text(found.shift, found.spread)}."
        if found.spread < 10
        else "They could reveal almost nothing."
    )
    if found.verdict == "pass":
        return f"Pass. {sampler} shows no sign of miscalibration in {run} ({chance}). {power}"
    if found.suspect:
        return (
            f"Inconclusive. {sampler} may be miscalibrated: in {run} the ranks of {found.worst} "
            f"({chance}), though not clearly enough to fail. {power} Run four times as many."
        )
    advice = f" A pass needs about {found.needed:,} replicates." if found.needed else ""
    return (
        f"Inconclusive. {sampler} shows no sign of miscalibration in {run} ({chance}), but they "
        f"are too few for a pass. {power}{advice}"
    )

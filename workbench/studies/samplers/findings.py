"""What a study found out about its samplers, in plain words."""

from collections.abc import Iterator

from workbench.core import counted
from workbench.store.case_result import CaseResult
from workbench.studies.tables import titled
from workbench.text.blocks import Block, Paragraph, Table
from workbench.text.wording import joined, method_name, number, percent
from workbench.verdicts.sampler.check import beyond_chance

MODELS = {
    "textbook": "The built-in samplers were given the textbook model, as a user would write it.",
    "fast": (
        "The built-in samplers were given the family's fast density, from its pymc_model. If that "
        "is rescaled to be easy to sample, they may do far worse on the model as a user writes it."
    ),
}


def check_counts(case: CaseResult, method: str) -> tuple[int, int, int]:
    """How many fits passed, failed and were inconclusive."""
    passed, failed = (case.series(method, name) for name in ("check_passed", "check_failed"))
    if not (passed and failed):
        return 0, 0, 0
    return passed.total, failed.total, int(passed.defined.sum()) - passed.total - failed.total


def sampler_health(case: CaseResult) -> Iterator[Block]:
    if not (converged := case.series("mcmc", "converged")) or not (
        fits := int(converged.defined.sum())
    ):
        return
    text = f"MCMC converged in {converged.total:,} of {fits:,} fits."
    passed, failed, unsure = check_counts(case, "mcmc")
    expected = case.record.alpha * fits
    if passed + failed + unsure:
        text += (
            f" Against the exact posterior {passed:,} passed, {failed:,} failed and {unsure:,} "
            f"were inconclusive; a right sampler fails up to {number(expected, 2)} of so many on "
            "average."
        )
    worrying = converged.total < 0.99 * fits or beyond_chance(failed, fits, case.record.alpha)
    yield Paragraph(text, "warning" if worrying else "plain")


def sampler_findings(case: CaseResult) -> Iterator[Block]:
    counts = {m: found for m in case.methods if sum(found := check_counts(case, m))}
    if not counts:
        yield Paragraph("No fit had an exact posterior to be checked against.", "verdict")
        return
    right = [method for method, (_, failed, unsure) in counts.items() if not failed + unsure]
    failing = [method for method, (_, failed, _) in counts.items() if failed]
    wrong = [m for m in failing if beyond_chance(counts[m][1], sum(counts[m]), case.record.alpha)]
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
        m: rate.median.mean() for m in right + unsure if (rate := case.series(m, "ess_per_second"))
    }
    if len(rates) > 1:
        best = max(rates, key=lambda method: rates[method])
        yield Paragraph(
            f"Of those that never failed, {method_name(best)} was fastest, at "
            f"{number(rates[best])} effective draws a second."
        )
    if case.record.pymc_model:
        yield Paragraph(MODELS[case.record.pymc_model])
    yield Paragraph(
        f"A right sampler fails at most {percent(case.record.alpha)} of checks by chance.", "note"
    )


def samplers_table(case: CaseResult, most: int) -> Table:
    rows = []
    for method in case.methods:
        distance, rate = (case.series(method, name) for name in ("ks_to_bayes", "ess_per_second"))
        if distance and rate:
            averages = number(distance.mean.mean(), 2), number(rate.median.mean())
            rows.append([method_name(method), *averages, *map(str, check_counts(case, method))])
    header = ["sampler", "error", "ESS per second", "pass", "fail", "inconclusive"]
    note = (
        "Over all sizes. The error is the largest marginal Kolmogorov distance from the exact "
        "posterior."
    )
    return Table(titled("Samplers", case), header, rows, note=note)

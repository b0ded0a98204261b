"""Whether each sampler is calibrated, in plain words."""

from collections.abc import Iterator, Sequence

import numpy as np

from workbench.core import counted
from workbench.store.case_result import CaseResult
from workbench.text.blocks import Block, Paragraph
from workbench.text.wording import method_name
from workbench.verdicts.sampler.check_outcome import p_text, reach_text
from workbench.verdicts.sampler.uniformity import RANKED_DRAWS, Calibrated, Ranks, judge_ranks


def ranks_of(case: CaseResult, method: str, n: int) -> dict[str, Ranks]:
    names = case.parameters_of("rank")
    columns = [
        f"{measure}:{name}" for name in names for measure in ("rank", "estimate", "sd", "mcse")
    ]
    fits = case.fits(method, [*columns, "likelihood_rank"])
    *rows, likelihood = np.array([*fits.values()])[2:, fits["n"] == n]
    by_name = zip(names, np.reshape(rows, (len(names), 4, -1)), strict=True)
    sets = {name: Ranks(own[0], own[1:]) for name, own in by_name}
    return sets | {"log-likelihood": Ranks(likelihood, None)}


def calibration_of(case: CaseResult, method: str, sizes: Sequence[int] = ()) -> Calibrated:
    """One sampler's fits, over every quantity, and by default every size."""
    sizes = sizes or case.record.sizes
    sets = {
        f"{name} at n = {n:,}": ranks
        for n in sizes
        for name, ranks in ranks_of(case, method, n).items()
    }
    columns = [f"ess_bulk:{name}" for name in case.record.columns]
    fits = case.fits(method, columns)
    ess = min(np.median(np.nan_to_num(fits[key][np.isin(fits["n"], sizes)])) for key in columns)
    return judge_ranks(sets, float(ess), case.record.alpha)


def calibration_findings(case: CaseResult) -> Iterator[Block]:
    for method in case.methods:
        found, own = calibration_of(case, method), case.fits(method, ["converged"])["converged"]
        yield Paragraph(_calibration_verdict(method_name(method), found, len(own)), "verdict")
        converged = int(np.nansum(own))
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

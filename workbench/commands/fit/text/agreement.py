"""Whether ML and Bayes agree, and whether the model misfits, in words."""

import math
from collections.abc import Iterator

from workbench.commands.fit.answers import AgreementAnswer, Ahead, Fitted
from workbench.text.blocks import Block, Paragraph
from workbench.text.wording import (
    NEGLIGIBLE,
    digits_beside,
    joined,
    method_name,
    number,
    percent,
)
from workbench.verdicts.agreement.criteria import RATIO_TOLERANCE, SPREAD_TOLERANCE
from workbench.verdicts.agreement.stand_in import ALLOWED_ERRORS

from .lead import next_batch


def agreement_blocks(result: Fitted) -> Iterator[Block]:
    has_estimates = not all(answer.is_blank for answer in result.answers.values())
    if not (has_estimates and result.n and (agreement := result.agreement)):
        return
    if math.isnan(agreement.total_variation):
        status = {method: answer.status for method, answer in result.answers.items()}
        lacking = [
            m for m in ("ml", "bayes" if result.bayes else "mcmc") if status[m] == "undefined"
        ]
        cause = agreement.reason or "the distance between their predictives is undefined"
        if lacking:
            cause = f"{joined([method_name(m) for m in lacking])} gave no answer"
        elif status.get("bayes") == "unconverged":
            cause = "quadrature gave no answer"
        elif not (result.bayes or agreement.reason) and status["mcmc"] != "ok":
            cause = "there is no exact posterior, and MCMC did not converge"
        yield Paragraph(f"ML and Bayes cannot be compared: {cause}.", "verdict")
        return
    if result.next:
        yield from _ahead(result, result.next)
    yield from _agreement(result, agreement)


def misfit_blocks(result: Fitted) -> Iterator[Block]:
    if misfits_shape(result):
        yield Paragraph(
            f"Warning: the {result.model} model plainly misfits these data, so the methods "
            f"may agree and all be wrong. {result.misfit}",
            "warning",
        )
    elif result.misfit_causes == ["sorted"]:
        yield Paragraph(result.misfit or "", "note")
    elif result.misfit:
        yield Paragraph(f"Warning: the rows may not be independent. {result.misfit}", "warning")


def misfits_shape(result: Fitted) -> bool:
    """Whether the model misfits the values themselves, whatever their order."""
    causes = set(result.misfit_causes or ["shape"])
    return bool(result.misfit and causes - {"sorted", "dependence"})


def distance_beside(distance: float, bound: float) -> str:
    """With the digits that show which side of `bound` it is on."""
    if distance < NEGLIGIBLE <= bound:
        return f"under {number(NEGLIGIBLE)}"
    return number(distance, digits_beside(distance, bound, 2))


def _apart(what: str, distance: float, tolerance: float) -> str:
    return (
        f"Their predictions of {what} are {distance_beside(distance, tolerance)} apart in total "
        f"variation, {'within' if distance <= tolerance else 'over'} the tolerance of "
        f"{tolerance:g}."
    )


def _mismatch(what: str, mismatch: float) -> Iterator[str]:
    if mismatch > RATIO_TOLERANCE:
        gap = "many times over" if mismatch > 100 else f"by {number(100 * mismatch)}%"
        yield (
            f"For {what}, ML's probability differs from Bayes's {gap}; "
            f"to agree they must be within {RATIO_TOLERANCE:.0%}."
        )


def _projection(agree: bool, size: int | None, n: int) -> Iterator[str]:
    if size is None:
        yield "Projection: they would not reliably agree at any size that was tried."
    elif not agree or size < n:
        tense = "would have agreed" if agree else "would agree"
        yield f"Projection from the posterior: they {tense} from about n = {size:,}."


def _ahead(result: Fitted, ahead: Ahead) -> Iterator[Block]:
    if not (verdict := ahead.agreement):
        return
    outcome = "agree" if verdict.agree else "do not agree"
    yield Paragraph(
        f"On {next_batch(result, ahead)}, ML and Bayes {outcome} at n = {result.n:,}.", "verdict"
    )
    what = "that count" if len(ahead.counts) == 1 else "the count on which they differ most"
    sentences = [
        _apart(what, verdict.total_variation, verdict.tolerance),
        *_mismatch("a tail that you asked about", verdict.largest_mismatch),
        *_projection(verdict.agree, verdict.n, result.n),
    ]
    yield Paragraph(" ".join(sentences))


def _agreement(result: Fitted, agreement: AgreementAnswer) -> Iterator[Block]:
    outcome = f"ML and Bayes {'agree' if agreement.agree else 'do not agree'} at n = {result.n:,}."
    yield Paragraph("On one more observation, " * bool(result.next) + outcome, "verdict")
    what = "the next observation" + f", averaged over {agreement.over}," * bool(agreement.over)
    sentences = [_apart(what, agreement.total_variation, agreement.tolerance)]
    if agreement.mcse is not None:
        sentences.append(
            "MCMC stands in for an exact posterior, and gives that a Monte Carlo error of about "
            f"{number(agreement.mcse, 1)}."
        )
        near = (
            abs(agreement.total_variation - agreement.tolerance) < ALLOWED_ERRORS * agreement.mcse
        )
        if near and agreement.agree:
            sentences.append("That cannot be told from the tolerance; more --draws would tell.")
    if not math.isnan(outside := agreement.outside_99):
        share = "almost none" if outside < NEGLIGIBLE else percent(min(outside, 1 - NEGLIGIBLE), 2)
        sentences.append(f"Bayes puts {share} of its probability outside ML's 99% region.")
    what = "a tail that you asked about" if result.tails else "one outcome"
    sentences += _mismatch(what, agreement.largest_mismatch)
    if (spread := agreement.expected_total_variation) >= SPREAD_TOLERANCE:
        sentences.append(
            "The posterior is still wide: it expects ML's prediction to be "
            f"{distance_beside(spread, SPREAD_TOLERANCE)} from the truth, and agreement needs "
            f"under {SPREAD_TOLERANCE}."
        )
    if not agreement.projection:
        sentences += _projection(agreement.agree, agreement.n, result.n)
    elif agreement.n and not agreement.agree:
        sentences.append(
            f"By {agreement.projection}, they would agree from about n = {agreement.n:,}."
        )
    if agreement.agree:
        sentences.append(
            "Whether an interval is narrow enough depends on your purpose, not on their agreeing."
        )
    yield Paragraph(" ".join(sentences))

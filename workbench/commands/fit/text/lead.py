"""The opening of a fit: each method's answer, in the user's units."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping

from workbench.commands.fit.answers import Ahead, Count, Fitted, Prediction, Summary, Tail
from workbench.core import counted
from workbench.text.blocks import Block, Paragraph
from workbench.text.wording import (
    NEGLIGIBLE,
    chance,
    joined,
    method_name,
    number,
    observation_of,
    percent,
    span,
    to_precision,
    width_of,
)

_NOUNS = ("mean", "rate", "variance")


def by_method[T](answers: Mapping[str, T], shown: Callable[[T], str]) -> str:
    return joined([f"{shown(each)} by {method_name(method)}" for method, each in answers.items()])


def chances_of(result: Fitted, chances: Mapping[str, float], digits: int = 3) -> dict[str, str]:
    """Only ML on a boundary, or with gaps, is certain. Any other 0 or 1 was rounded to that."""
    certain = result.ml is not None and result.ml.status in ("boundary", "undefined")

    def shown(method: str, p: float) -> str:
        if math.isnan(p):
            return "undefined"
        if method == "ml" and certain and p in (0, 1):
            return f"{p:g}"
        return number(p, digits) if 1e-3 <= p < 0.999 and method != "mcmc" else chance(p)

    return {method: shown(method, p) for method, p in chances.items()}


def _chance(result: Fitted, event: str, chances: Mapping[str, float], digits: int = 3) -> str:
    return f"The chance {event} is {by_method(chances_of(result, chances, digits), str)}."


def limits_of(tail: Tail) -> str:
    return f"{tail.side} {tail.value:.12g}" + ("" if tail.high is None else f" to {tail.high:.12g}")


def observation(result: Fitted) -> str:
    return observation_of(result.prediction.of if result.prediction else None)


def next_observation(result: Fitted) -> str:
    if result.prediction and (exposure := result.prediction.exposure):
        return f"the next count, over an exposure of {exposure:,.6g},"
    return f"the next {observation(result)}"


def next_batch(result: Fitted, ahead: Ahead) -> str:
    exposed = result.prediction and result.prediction.exposure
    return (
        f"the next {counted(ahead.n, 'unit')} of exposure"
        if exposed
        else f"the next {ahead.n:,.12g}"
    )


def lead_blocks(result: Fitted) -> Iterator[Block]:
    """What was asked comes first."""
    if all(answer.is_blank for answer in result.answers.values()):
        methods = joined([*map(method_name, result.answers)])
        yield Paragraph(f"{methods} gave no estimate. The notes below say why.", "verdict")
        return
    sentences = [*_asked(result)]
    if result.prediction and not result.next:
        sentences += _usual(result, result.prediction)
    if sentences:
        prior = ", so this is the prior" * bool(result.bayes or result.mcmc)
        yield Paragraph(f"There are no data{prior}. " * (not result.n) + sentences[0], "verdict")
    if sentences[1:]:
        yield Paragraph(" ".join(sentences[1:]))


def _asked(result: Fitted) -> Iterator[str]:
    if ahead := result.next:
        yield from _ahead(result, ahead)
    for tail in result.tails[:1]:
        event = f"that {next_observation(result)} is {limits_of(tail)}"
        yield _chance(result, event, tail.probability)


def _ahead(result: Fitted, ahead: Ahead) -> Iterator[str]:
    label = max(ahead.counts, key=lambda label: [*ahead.counts[label].values()][-1].estimate)
    counts, batch = ahead.counts[label], next_batch(result, ahead)
    what = f'"{label}"' if ahead.is_bounded else label

    def expected(count: Count) -> str:
        return f"{number(count.estimate)} {count_span(count)}".strip()

    for tail in ahead.tails.get(label, [])[:1]:
        event = f"that the number of {what} in {batch} is {limits_of(tail)}"
        yield _chance(result, event, tail.probability)
    yield (
        f"The expected number of {what} in {batch}, with its {percent(result.level, 6)} interval, "
        f"is {by_method(counts, expected)}."
    )
    none = {method: each.probability_none for method, each in counts.items()}
    every = {method: each.probability_all for method, each in counts.items()}
    if ahead.is_bounded and [*every.values()][-1] > max([*none.values()][-1], NEGLIGIBLE):
        yield _chance(result, f"that every one is {what}", every, 6)
    elif [*none.values()][-1] > NEGLIGIBLE:
        yield _chance(result, "of none", none, 6)


def count_span(count: Summary) -> str:
    return "" if math.isnan(count.lower) else f"[{count.lower:,.0f}, {count.upper:,.0f}]"


def _usual(result: Fitted, prediction: Prediction) -> Iterator[str]:
    if prediction.chances:
        yield from _labels(result, prediction.chances, prediction.after)
    elif prediction.slope:
        yield from _slope(result, prediction)
    elif len(columns := prediction.parameters) == 1:
        yield f"The {named(result, columns[0])} is {_estimates(result, columns[0])}."
    elif columns:
        method = chief_method(result)
        summaries = result.answers[method].parameters
        parts = [f"{column} is {with_ends(summaries[column])}" for column in columns]
        level = level_clause(result, map(summaries.__getitem__, columns))
        yield f"By {method_name(method)}, {joined(parts)}{level}."
    if len(prediction.parameters) == 1:
        yield from _interval(result, prediction.parameters[0])
    if known := {m: s for m, s in prediction.intervals.items() if _is_interval(s)}:
        whole = all(end % 1 == 0 for each in known.values() for end in (each.lower, each.upper))
        yield (
            f"With {'at least ' * whole}{percent(result.level, 6)} probability, "
            f"{next_observation(result)} is in {by_method(known, count_span if whole else span)}."
        )


def _is_interval(ends: Summary) -> bool:
    """A fit with no spread has none, unless it is of a count that is all but sure to be 0."""
    return math.isfinite(ends.lower) and (ends.lower < ends.upper or ends.upper == 0)


def named(result: Fitted, column: str) -> str:
    unit = "" if result.prediction and result.prediction.of else result.data["unit"]
    if result.prediction and result.prediction.exposure:
        return f"{column} of {unit or 'events'} for each unit of exposure"
    if column == "mean" and unit and ", " not in unit:
        return f"mean of {unit}"
    return column if column in _NOUNS else f"estimate of {column}"


def the(column: str) -> str:
    return f"the {column}" if column in _NOUNS else column


def chief_method(result: Fitted) -> str:
    """The one to quote where there is room for only one."""
    answered = [method for method, each in result.answers.items() if each.status != "undefined"]
    return next((m for m in ("bayes", "mcmc") if m in answered), [*answered, *result.answers][0])


def with_ends(summary: Summary) -> str:
    ends = "" if math.isnan(summary.lower) else f" {span(summary)}"
    return to_precision(summary.estimate, width_of(summary)) + ends


def level_clause(result: Fitted, summaries: Iterable[Summary]) -> str:
    count, level = sum(not math.isnan(each.lower) for each in summaries), percent(result.level, 6)
    return {0: "", 1: f", with its {level} interval"}.get(count, f", with {level} intervals")


def narrowest(summaries: Iterable[Summary]) -> float:
    return min((width for each in summaries if (width := width_of(each)) > 0), default=math.nan)


def _estimates(result: Fitted, column: str) -> str:
    summaries = {method: answer.parameters[column] for method, answer in result.answers.items()}
    width = narrowest(summaries.values())
    return by_method(summaries, lambda each: to_precision(each.estimate, width))


def _interval(result: Fitted, column: str) -> Iterator[str]:
    answer = result.bayes or result.mcmc or result.ml
    if answer and not math.isnan((summary := answer.parameters[column]).lower):
        kind = "confidence" if answer is result.ml else "posterior" if result.n else "prior"
        name = "the slope" if result.prediction and result.prediction.slope else the(column)
        yield f"The {percent(result.level, 6)} {kind} interval for {name} is {span(summary)}."


def leading_label(chances: Mapping[str, Mapping[str, float]], columns: int) -> str:
    """The success, or else the likeliest."""
    if columns == 1:
        return [*chances][-1]
    return max(chances, key=lambda label: [*chances[label].values()][-1])


def _labels(
    result: Fitted, chances: dict[str, dict[str, float]], after: str | None
) -> Iterator[str]:
    columns = len(next(iter(result.answers.values())).parameters)
    label = leading_label(chances, columns)
    subject = f"next {observation(result)}" if after is None else f'state after "{after}"'
    yield _chance(result, f'that the {subject} is "{label}"', chances[label])
    rarest = min(chances, key=lambda label: [*chances[label].values()][-1])
    if len(chances) > 2 and rarest != label:
        shown = by_method(chances_of(result, chances[rarest]), str)
        yield f'No outcome is likelier. The lowest chance, that of "{rarest}", is {shown}.'


def axes_of(result: Fitted) -> tuple[str, str]:
    x, _, y = result.data["unit"].partition(", ")
    return (x, y) if y and ", " not in y else ("x", "y")


def _slope(result: Fitted, prediction: Prediction) -> Iterator[str]:
    x, y = axes_of(result)
    if len(prediction.parameters) == 1:
        yield (
            f"The slope is {_estimates(result, prediction.parameters[0])}: that is the change in "
            f"the mean of {y} for each unit of {x}."
        )
    else:
        yield (
            f"From one end of the range of {x} to the other, the curve's average slope is "
            f"{by_method(prediction.slope, number)}, in {y} for each unit of {x}."
        )

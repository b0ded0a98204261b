"""What each control does to the state."""

import re

from workbench.core import InputError, Labels, Numbers, Vectors, counted
from workbench.core.errors import listed, unknown
from workbench.data.observations import read_dataset
from workbench.data.selection import Selection

from .lecture import Lecture
from .state import State, Step

PLAYED = 1000
"""How many observations Play draws, where there are none."""


def acted(lecture: Lecture, action: str, value: str) -> tuple[State, str]:
    """The new state, and anything that should be said of how the value was taken."""
    if action == "add":
        step, notes = _typed(lecture, value)
        return lecture.state.after(step), " ".join(notes)
    return _changed(lecture, action, value), ""


def _changed(lecture: Lecture, action: str, value: str) -> State:
    state, n, total = lecture.state, len(lecture.rows), len(lecture.every_row)
    verb, _, name = action.partition(" ")
    match verb:
        case "draw":
            return state.after(Step.read({"kind": "draw", "count": value}))
        case "truth":
            lecture.population(value)
            return state.after(Step(kind="truth", truth=value))
        case "clear":
            return state.after(Step(kind="clear"))
        case "undo":
            return state.but(steps=state.steps[:-1], shown=None)
        case "shown":
            return state.but(shown=None if value == str(total) else value)
        case "play" if n == total:
            state = state if total else state.after(Step(kind="draw", count=PLAYED))
            return state.but(shown=None if total == 1 else 1)
        case "play":
            following = n + 1 + n // 8
            return state.but(shown=following if following < total else None)
        case "reveal":
            return state.but(revealed=not state.revealed)
        case "labels":
            return state.but(labels=value.split(","))
        case "parameter":
            return state.but(parameter=value)
        case "prior":
            return state.but(prior=value or positions(lecture))
        case "dial":
            return state.but(prior=positions(lecture) | {name: _number(value)})
        case "pin":
            return state.but(pinned=None if state.pinned else lecture.prior)
    raise unknown("action", action, [])


def positions(lecture: Lecture) -> dict[str, float]:
    prior = lecture.state.prior
    return (
        prior if isinstance(prior, dict) else {dial.name: dial.start for dial in lecture.dials.each}
    )


def _number(text: str) -> float:
    if not re.fullmatch(r"\s*[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d\d?)?\s*", text, re.IGNORECASE):
        raise InputError(f'"{text[:40]}" is not a number. Write it as in 0.25 or 1000.')
    return float(text)


def _typed(lecture: Lecture, text: str) -> tuple[Step, list[str]]:
    """One observation, several on a line, or columns from a spreadsheet."""
    lines, width = text.strip().splitlines(), len(lecture.columns)
    if width > 1:
        between = r"\s*[;\t]\s*" if re.search("[;\t]", text) else r"\s*,\s*|\s+"
        rows = [re.split(between, line.strip()) for line in lines if line.strip()]
    else:
        # A comma parts two numbers only with a space after it, since 1,5 may be one.
        between = r"\s*;\s*|,?\s+"
        if lecture.outcomes:
            between = r"\s*[,\t]\s*" if " " in "".join(lecture.outcomes) else r"[,\s]+"
        rows = [[cell] for cell in (re.split(between, lines[0]) if len(lines) == 1 else lines)]
    if not rows:
        raise InputError("Type an observation, or paste a column of them.")
    for place, row in enumerate(rows, 1):
        if len(row) != width:
            raise InputError(f"Row {place} needs one value for each of {listed(lecture.columns)}.")
    try:
        return _read(lecture, rows)
    except InputError:
        if len(lines) < 2 or re.match(r"\W*\d", lines[0]) or not _is_foreign(lecture, rows[0]):
            raise
    step, notes = _read(lecture, [[""] * width, *rows[1:]], blank=1)
    return step, [f'"{lines[0][:40]}" was taken for a heading.', *notes]


def _is_foreign(lecture: Lecture, row: list[str]) -> bool:
    return row[0].strip().casefold() not in map(str.casefold, lecture.outcomes)


def _read(lecture: Lecture, rows: list[list[str]], blank: int = 0) -> tuple[Step, list[str]]:
    """By the reader that `fit` uses. A heading is left as a blank row, so that rows keep their
    numbers in its messages."""
    table = dict(zip(lecture.columns, zip(*rows, strict=True), strict=True))
    layout: Labels | Numbers | Vectors = Vectors() if len(table) > 1 else lecture.subject.cell
    selection = Selection(categories=lecture.outcomes, case="fold")
    try:
        dataset = read_dataset(table, layout, selection)
    except InputError as error:
        # Its advice may name an option, which the page does not have.
        kept = [part for part in re.split(r"(?<=\.) ", str(error)) if not re.search(r" --\w", part)]
        reason = re.sub(r"^the data[,:] | in column x\b", "", " ".join(kept or [str(error)]))
        raise InputError(f"Nothing was added: {reason}") from None
    if dataset.notes and len(rows) == 1 and not lecture.outcomes:
        # Down a column, letters after each number are a unit. After one, they may be a slip.
        raise InputError(f'Nothing was added: write "{" ".join(rows[0])[:40]}" as a plain number.')
    found = dataset.pooled().observations.reshape(-1, len(table))
    missing = dataset.dropped - blank
    notes = [f"Left out {counted(missing, 'row')} with a missing value."] * (missing > 0)
    return Step(kind="add", rows=found.tolist()), [*notes, *dataset.notes]

"""The page for a state, and the answer to each thing that the browser asks."""

import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from workbench.commands.fit.result import FitResult
from workbench.commands.fit.text.agreement import agreement_blocks, misfit_blocks
from workbench.core import InputError
from workbench.core.priors.dials import Dial
from workbench.methods.bayes import BAYES
from workbench.methods.method import choose_methods
from workbench.text import wording
from workbench.text.blocks import Paragraph
from workbench.text.pages import template

from .actions import acted, positions
from .lecture import Lecture, tidy
from .panels import choices, panels_of, pictured
from .scene import scene_of
from .shell import as_command
from .state import State, Step
from .subjects import Subject

type Subjects = Mapping[str, Subject]
type Reply = dict[str, Any]

FEW_ROWS = 9
TAKEN_KEYS = "abckpru"
"""The page's own shortcuts, which no outcome gets."""


class Slider(NamedTuple):
    """It moves among stops, so that the browser works out no value itself."""

    dial: Dial
    value: float
    stops: list[float]


def lecture_at(subjects: Subjects, address: str) -> Lecture:
    return Lecture(subjects, State.at(address) if address else State(subject=next(iter(subjects))))


def change(subjects: Subjects, address: str, action: str, value: str) -> Reply:
    """Where the change is refused, the page as it was; where that is too, a fresh one."""

    def changed() -> Reply:
        if action == "subject":
            return reply(Lecture(subjects, State(subject=value)))
        lecture = lecture_at(subjects, address)
        state, note = acted(lecture, action, value) if action else (lecture.state, "")
        return reply(Lecture(subjects, state)) | {"message": note}

    attempts: list[Callable[[], Reply]] = [changed, lambda: reply(lecture_at(subjects, address))]
    refusal: Reply = {}
    for attempt in attempts:
        try:
            return attempt() | refusal
        except InputError as error:
            refusal = refusal or {"message": str(error), "refused": True}
    return reply(lecture_at(subjects, "")) | refusal


def sample(subjects: Subjects, address: str) -> Reply:
    lecture = lecture_at(subjects, address)
    if not len(lecture.every_row):
        # A fit that nobody sees loads PyMC and compiles the model before the first observation.
        with suppress(InputError):
            Lecture(subjects, lecture.state.after(Step(kind="draw", count=10))).fit(sampled=True)
    return reply(lecture, sampled=True)


def report(subjects: Subjects, address: str) -> Reply:
    lecture = lecture_at(subjects, address)
    result = replace(lecture.fit(sampled=True), _call=as_command(lecture))
    with tempfile.TemporaryDirectory() as folder:
        return {"text": result.save(f"{folder}/explore").read_text("utf-8")}


def command(subjects: Subjects, address: str) -> Reply:
    return {"text": as_command(lecture_at(subjects, address))}


def reply(lecture: Lecture, sampled: bool = False) -> Reply:
    result, hindrance = None, ""
    try:
        result = lecture.fit(sampled) if lecture.can_be_fitted else None
    except InputError as error:
        # A user's function may need several rows before it can be built, so these are kept.
        if not lecture.subject.is_plain or len(lecture.rows) > FEW_ROWS:
            raise
        hindrance = str(error)
    scene, blocks = scene_of(lecture, result), result.blocks() if result else []
    methods = [method.name for method in choose_methods(scene.model)]
    upper, lower = panels_of(lecture, scene)
    first = [*agreement_blocks(result)][:1] if result else []
    said = [block for block in [*first, *blocks] if isinstance(block, Paragraph)]
    prior = scene.trial.case.prior
    html = template("explore_parts.html").render(
        lecture=lecture,
        state=lecture.state,
        result=result,
        blocks=blocks,
        verdict=next((each.text for each in said if each.tone == "verdict"), None),
        warnings=[*misfit_blocks(result)] if result else [],
        prior=result.prior if result else prior and {"description": prior.describe()},
        hindrance=hindrance,
        methods=methods,
        health=_health(result),
        upper=upper,
        lower=lower,
        choices=choices(scene),
        pictured=pictured(lecture, scene),
        latest=_latest(lecture),
        shortcuts=_shortcuts(lecture.outcomes),
        sliders=[*_sliders(lecture)],
        can_pin=BAYES.name in methods or bool(lecture.state.pinned),
        wording=wording,
    )
    return {
        "html": html,
        "address": lecture.state.address,
        "subject": lecture.state.subject,
        "partway": len(lecture.rows) < len(lecture.every_row),
        "unsampled": not result or len(result.answers) < len(methods),
    }


def _health(result: FitResult | None) -> str:
    if not (result and (mcmc := result.mcmc)) or mcmc.status == "undefined":
        return ""
    r_hat = np.max([each.r_hat for each in mcmc.parameters.values()])
    ess = np.min([(each.ess_bulk, each.ess_tail) for each in mcmc.parameters.values()])
    check = f"check: {mcmc.check}" if mcmc.check else "no exact check"
    return f"R-hat {r_hat:.3f}, ESS {ess:,.0f}, {check}"


def _latest(lecture: Lecture) -> list[str]:
    rows = lecture.rows[::-1][:8]
    if lecture.outcomes:
        return [lecture.outcomes[int(code)] for code in rows[:, 0]]
    return [" ".join(wording.number(value, 4) for value in row) for row in rows]


def _shortcuts(outcomes: tuple[str, ...]) -> dict[str, str]:
    """Each outcome's first character where those tell them apart, and otherwise its place."""
    firsts = [label[0].lower() for label in outcomes]
    if len(set(firsts) - set(TAKEN_KEYS)) < len(outcomes):
        firsts = [str(place) * (place < 10) for place in range(1, len(outcomes) + 1)]
    return dict(zip(outcomes, firsts, strict=True))


def _sliders(lecture: Lecture) -> Iterator[Slider]:
    for dial in lecture.dials.each:
        value = tidy(positions(lecture)[dial.name])
        yield Slider(dial, value, sorted({*tidy(dial.stops), value}))

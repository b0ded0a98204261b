"""A `classify` result in words and tables."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from workbench.classifier.training import EXPLAINS
from workbench.core import counted
from workbench.core.errors import listed
from workbench.text.blocks import Block, Paragraph, Table
from workbench.text.wording import joined, method_name, number, percent

from .performance import Discriminant, Performances, Projection, Rule, Training

MOST_CLASSES = 20
MOST_TERMS = 21
MOST_THRESHOLDS = 6
MOST_DIRECTIONS = 6


def finding(methods: Performances) -> str:
    errors = [
        f"{percent(each.error)} for {method_name(m)}"
        for m, each in methods.items()
        if each.confusion
    ]
    if errors:
        return f"The error is {joined(errors)}"
    trained = any(each.status == "ok" for each in methods.values())
    return (
        "The test rows have no classes to score against"
        if trained
        else "No method gives a classifier that can be scored"
    )


def classify_blocks(methods: Performances) -> list[Block]:
    setup = min(methods.values(), key=lambda each: each.status != "ok").setup
    sizes = listed(
        f"{name} {count:,}" for name, count in zip(setup["classes"], setup["counts"], strict=True)
    )
    scored = (
        f"on {setup['test']}"
        if setup["test"]
        else f"by {setup['folds']}-fold stratified cross-validation"
    )
    projected = f", projected by {name.upper()}" if (name := setup.get("projection")) else ""
    notes = []
    if dropped := setup["dropped"]:
        notes.append(f"Dropped {counted(dropped, 'training row')} with no class.")
    if gaps := setup["incomplete"]:
        also = "" if setup["test"] else " They are scored on the features that they have."
        notes.append(f"Left out of training, for lack of a feature: {counted(gaps, 'row')}.{also}")
    if constant := setup.get("constant"):
        notes.append(f"Left out, as they never vary: {listed(constant)}.")
    notes += [
        *setup["notes"],
        *(
            f"{method_name(m)} is undefined. {each.reason}"
            for m, each in methods.items()
            if each.reason
        ),
    ]
    return [
        Paragraph(f"{finding(methods)}.", "verdict"),
        Paragraph(f"Model: {setup['model']}, of {listed(setup['features'])}{projected}."),
        Paragraph(f"Trained on {setup['origin']} ({sizes}), and scored {scored}."),
        *(Paragraph(note, "warning") for note in notes),
        *_tables(methods, setup),
    ]


def _tables(methods: Performances, setup: Training) -> Iterator[Block]:
    scored = {method_name(method): each for method, each in methods.items() if each.confusion}
    has_loss = any(np.isfinite(each.mean_loss) for each in scored.values())
    rows = [
        [
            name,
            percent(each.error),
            f"[{percent(each.lower)}, {percent(each.upper)}]",
            number(each.log_loss),
            *([number(each.mean_loss)] if has_loss else []),
        ]
        for name, each in scored.items()
    ]
    if rows:
        note = _interval_note(setup, sum(map(sum, next(iter(scored.values())).confusion or [])))
        header = [
            "method",
            "error",
            f"{percent(setup['level'], 6)} interval",
            "log loss",
            *["mean loss"] * has_loss,
        ]
        yield Table("Errors", header, rows, note=note)
    classes = setup["classes"]
    for name, each in scored.items() if len(classes) <= MOST_CLASSES else ():
        counts = [
            [label, *(f"{count:,}" for count in row)]
            for label, row in zip(classes, each.confusion or [], strict=True)
        ]
        yield Table(
            f"Confusion, {name}", ["true class", *(f"called {label}" for label in classes)], counts
        )
    for method, each in methods.items():
        if each.tuned:
            chosen = [f"{key} {value:g}" for key, value in each.tuned.items()]
            yield Paragraph(f"For {method_name(method)}, cross-validation chose {joined(chosen)}.")
        if each.rule:
            yield _rule(method, each.rule, setup["features"][0])
    for projection in [each.projection for each in methods.values() if each.projection][:1]:
        yield _directions(projection, setup)
    for method, each in methods.items():
        if each.discriminants and len(classes) <= MOST_CLASSES:
            yield from _discriminants(method, each.discriminants, setup)


def _interval_note(setup: Training, rows: int) -> str:
    if "interval" not in setup:  # a stored result that names none has Wilson's
        return "Wilson intervals."
    scored = f"From {counted(rows, 'scored row')}. The interval is for the error on new rows"
    if setup["test"]:
        return f"{scored} like these, with the same mix of classes."
    return (
        f"{scored} like these, of a classifier trained on {1 - 1 / (setup['folds'] or 1):.0%} of "
        "the rows, as each fold's was. It is widened because the folds share training rows."
    )


def _rule(method: str, rule: Rule, feature: str) -> Paragraph:
    cuts, calls = [number(cut, 6) for cut in rule["thresholds"]], rule["classes"]
    who = (
        "Within the training rows' range, the rule" if method == "density" else method_name(method)
    )
    if not cuts:
        return Paragraph(f"{who} calls every row {calls[0]}.")
    if len(cuts) > MOST_THRESHOLDS:
        return Paragraph(f"{who} changes its decision {len(cuts)} times; --json has the places.")
    places = [
        f"where {feature} is below {cuts[0]}",
        *(f"from {low} to {high}" for low, high in pairwise(cuts)),
        f"above {cuts[-1]}",
    ]
    each = [f"{call} {place}" for call, place in zip(calls, places, strict=True)]
    return Paragraph(f"{who} calls a row {joined(each)}.")


def _directions(projection: Projection, setup: Training) -> Table:
    name, features = setup.get("projection") or "", setup["features"]
    shown = np.array(projection["directions"][:MOST_DIRECTIONS], float)
    largest = np.sort(np.argsort(-np.abs(shown).max(axis=0), kind="stable")[:MOST_TERMS])
    rows = [["explains", *map(percent, projection["explained"][:MOST_DIRECTIONS])]]
    rows += [[features[at], *(f"{entry:z.4f}" for entry in shown[:, at])] for at in largest]
    note = f"Each has unit length, and explains a share of {EXPLAINS[name]} in the training rows."
    if len(largest) < len(features) or len(shown) < len(projection["directions"]):
        note += " --json has the entries that are not shown."
    header = ["direction", *(str(at + 1) for at in range(len(shown)))]
    return Table(f"{name.upper()}'s directions", header, rows, note=note)


def _discriminants(
    method: str, discriminants: dict[str, Discriminant], setup: Training
) -> Iterator[Table]:
    each, features = list(discriminants.values()), setup["features"]
    is_linear = all(np.array_equal(one["quadratic"], each[0]["quadratic"]) for one in each)
    if (len(features) + 1) * (1 if is_linear else len(features) / 2 + 1) > MOST_TERMS:
        return
    note = "Under zero-one loss, the class with the largest sum wins."
    if ones := setup.get("ones"):
        features = [f"{name} = {one}" for name, one in zip(features, ones, strict=True)]
        note += " A term counts where its equation holds."
    terms = {"1": [one["constant"] for one in each]} | {
        name: [one["linear"][at] for one in each] for at, name in enumerate(features)
    }
    for i, first in enumerate([] if is_linear else features):
        for j in range(i, len(features)):
            terms[f"{first}²" if i == j else f"{first} × {features[j]}"] = [
                one["quadratic"][i][j] * (1 + (i != j)) for one in each
            ]
    header = ["term", *discriminants]
    if len(each) == 2:
        header.append(" − ".join(discriminants))
        terms = {term: [first, second, first - second] for term, (first, second) in terms.items()}
    rows = [[term, *(number(value + 0, 6) for value in values)] for term, values in terms.items()]
    yield Table(f"{method_name(method)}'s discriminants", header, rows, note=note)

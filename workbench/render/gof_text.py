"""A goodness-of-fit result in words and a table."""

from collections.abc import Iterator
from typing import Any

from .blocks import Block, Paragraph, Table
from .fit_text import data_paragraphs
from .wording import joined, number

REJECTED_UP_TO = 0.05
CLEAR_LEAD = 2
"""A smaller gap in BIC is odds of under 3 to 1."""


def title(document: dict[str, Any]) -> str:
    return f"Which family fits {document['data']['unit'] or document['data']['origin']}?"


def finding(document: dict[str, Any]) -> str:
    best = document["models"][0]
    if best["ks"] is None:
        return "No candidate can be fitted to these data"
    outcome = (
        "but the data reject it"
        if best["p_value"] <= REJECTED_UP_TO
        else "and the data do not reject it"
    )
    return f"{best['model']} comes closest, {outcome} ({_p_value(best, document, 'p ', '= ')})"


def _p_value(
    candidate: dict[str, Any], document: dict[str, Any], name: str = "", equals: str = ""
) -> str:
    is_floor = candidate["p_value"] * (document["resamples"] + 1) < 1.5
    return f"{name}{'≤ ' if is_floor else equals}{number(candidate['p_value'], 2)}"


def _rivals(fitted: list[dict[str, Any]]) -> Iterator[Block]:
    if len(fitted) < 2:
        return
    best, second = fitted[:2]
    lead = float(second["bic"]) - float(best["bic"])
    text = f"Its BIC is {lead:,.1f} lower than {second['model']}'s" + (
        "." if lead >= CLEAR_LEAD else ", which is too little to choose between them."
    )
    kept = [each["model"] for each in fitted if each["p_value"] > REJECTED_UP_TO]
    if best["model"] not in kept:
        text += f" The data do not reject {joined(kept)}." if kept else " The data reject them all."
    yield Paragraph(text)


def blocks(document: dict[str, Any]) -> list[Block]:
    fitted = [each for each in document["models"] if each["ks"] is not None]
    # A stored result with no step is in the order of its KS statistics.
    by_bic = "step" in document
    rows = [
        [
            each["model"],
            ", ".join(
                f"{name} {number(value, 5)}" for name, value in list(each["parameters"].items())[:4]
            ),
            *(f"{float(each[key]):,.2f}" for key in ("bic", "aic", "log_likelihood")),
            number(each["ks"], 4),
            _p_value(each, document),
        ]
        for each in fitted
    ]
    note = (
        "KS is the largest gap between the fitted and empirical CDFs. Its p-value is from "
        f"{document['resamples']:,} simulated samples, allows for the fitting, and rejects at "
        f"{REJECTED_UP_TO} or less."
    )
    if step := document.get("step"):
        note += (
            f" Values are taken as rounded to the nearest {step:.6g}, so every number here rests "
            "on the probabilities of those intervals."
        )
    header = ["model", "ML estimates", "BIC", "AIC", "log-likelihood", "KS", "p-value"]
    ranking = "Ranked by BIC, the lowest first" if by_bic else "Ranked by KS"
    return [
        Paragraph(f"{finding(document)}.", "verdict"),
        *_rivals(fitted if by_bic else []),
        *data_paragraphs(document, f"{document['n']:,} values"),
        *([Table(ranking, header, rows, 2, note)] if rows else []),
        *(
            Paragraph(f"{each['model']} was not fitted. {each['reason']}")
            for each in document["models"]
            if "reason" in each
        ),
    ]

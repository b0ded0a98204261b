"""A goodness-of-fit result in words and a table."""

from typing import Any

from .blocks import Block, Paragraph, Table
from .fit_text import data_paragraphs
from .wording import number

REJECTED_BELOW = 0.05


def title(document: dict[str, Any]) -> str:
    return f"Which family fits {document['data']['unit'] or document['data']['origin']}?"


def finding(document: dict[str, Any]) -> str:
    best = document["models"][0]
    if best["ks"] is None:
        return "No candidate can be fitted to these data"
    outcome = (
        "but the data reject it"
        if best["p_value"] < REJECTED_BELOW
        else "and the data do not reject it"
    )
    return f"{best['model']} comes closest, {outcome} ({_p_value(best, document, 'p ', '= ')})"


def _p_value(
    candidate: dict[str, Any], document: dict[str, Any], name: str = "", equals: str = ""
) -> str:
    is_floor = candidate["p_value"] * (document["resamples"] + 1) < 1.5
    return f"{name}{'≤ ' if is_floor else equals}{number(candidate['p_value'], 2)}"


def blocks(document: dict[str, Any]) -> list[Block]:
    rows = [
        [
            each["model"],
            ", ".join(
                f"{name} {number(value, 5)}" for name, value in list(each["parameters"].items())[:4]
            ),
            number(each["ks"], 4),
            _p_value(each, document),
            *(f"{each[key]:,.2f}" for key in ("log_likelihood", "aic", "bic")),
        ]
        for each in document["models"]
        if each["ks"] is not None
    ]
    note = (
        f"p-values are from {document['resamples']:,} simulated samples, each fitted anew and "
        "rounded as the data are."
    )
    header = ["model", "ML estimates", "KS", "p-value", "log-likelihood", "AIC", "BIC"]
    return [
        Paragraph(f"{finding(document)}.", "verdict"),
        *data_paragraphs(document, f"{document['n']:,} values"),
        *(
            [Table("Ranked by the Kolmogorov–Smirnov statistic", header, rows, 2, note)]
            if rows
            else []
        ),
        *(
            Paragraph(f"{each['model']} was not fitted. {each['reason']}")
            for each in document["models"]
            if "reason" in each
        ),
    ]

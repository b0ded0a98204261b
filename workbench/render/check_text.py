"""A sampler check in words and a table."""

from collections.abc import Iterator

from workbench.core import counted
from workbench.core.errors import listed

from .blocks import Block, Document, Paragraph, Table
from .fit_text import prior_paragraph
from .wording import as_float, number, percent

FORMATS = {"shift": "+.3f", "spread_ratio": ".3f", "ess": ",.0f"}
MISTAKES = {
    "a wrong prior": "a wrong prior: the model's presets would shift this posterior by",
    "a lost Jacobian": "a lost Jacobian, which would shift this posterior by",
}


def check_blocks(document: Document) -> list[Block]:
    rows = [
        [
            name,
            *("undefined" if p[k] is None else f"{as_float(p[k]):{f}}" for k, f in FORMATS.items()),
        ]
        for name, p in document["parameters"].items()
    ]
    return [
        Paragraph(f"{document['check'].capitalize()}. {document['reason']}", "verdict"),
        *_warnings(document),
        Paragraph(f"Data: {document['data']}."),
        prior_paragraph(document["prior"]),
        Table(
            f"{counted(document['chains'], 'chain')} of {document['draws']:,} draws",
            ["parameter", "shift (posterior sd)", "spread ratio", "ESS"],
            rows,
            note=f"A right sampler fails at most {percent(document['alpha'])} of checks.",
        ),
        *(Paragraph(note, "note") for note in document["notes"]),
    ]


def _warnings(document: Document) -> Iterator[Block]:
    if unchecked := document["unchecked"]:
        text = (
            f"The draws lack {listed(unchecked)}, which went unchecked, as did the dependence "
            "between parameters."
        )
        if document["unused"]:
            text += (
                f" They also hold {listed(document['unused'])}; use --map COLUMN=PARAMETER if that "
                "is a parameter under another name."
            )
        yield Paragraph(text, "warning")
    for mistake, shift in document["blind_spots"].items():
        amount = f"only {number(shift, 2)}" if shift >= 0.01 else "under 0.01"
        yield Paragraph(
            f"This check could have missed {MISTAKES[mistake]} {amount} sd. Check the sampler "
            "with a few observations and a weak prior too.",
            "warning",
        )

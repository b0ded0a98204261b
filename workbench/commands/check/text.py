"""A sampler check in words and a table."""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

from workbench.commands.outputs.facts import prior_paragraph
from workbench.core import counted
from workbench.core.errors import listed
from workbench.text.blocks import Block, Paragraph, Table
from workbench.text.wording import number, percent

if TYPE_CHECKING:
    from .command import CheckResult

type Checked = CheckResult
MISTAKES = {
    "a wrong prior": "a wrong prior: the model's presets would shift this posterior by",
    "a lost Jacobian": "a lost Jacobian, which would shift this posterior by",
}


def check_blocks(result: Checked) -> list[Block]:
    def cell(value: float, form: str) -> str:
        return "undefined" if math.isnan(value) else format(value, form)

    rows = [
        [name, cell(each.shift, "+.3f"), cell(each.spread_ratio, ".3f"), cell(each.ess, ",.0f")]
        for name, each in result.parameters.items()
    ]
    return [
        Paragraph(f"{result.check.capitalize()}. {result.reason}", "verdict"),
        *_warnings(result),
        Paragraph(f"Data: {result.data}."),
        prior_paragraph(result.prior),
        Table(
            f"{counted(result.chains, 'chain')} of {result.draws:,} draws",
            ["parameter", "shift (posterior sd)", "spread ratio", "ESS"],
            rows,
            note=f"A right sampler fails at most {percent(result.alpha)} of checks.",
        ),
        *(Paragraph(note, "note") for note in result.notes),
    ]


def _warnings(result: Checked) -> Iterator[Block]:
    if unchecked := result.unchecked:
        text = (
            f"The draws lack {listed(unchecked)}, which went unchecked, as did the dependence "
            "between parameters."
        )
        if result.unused:
            text += (
                f" They also hold {listed(result.unused)}; use --map COLUMN=PARAMETER if that "
                "is a parameter under another name."
            )
        yield Paragraph(text, "warning")
    for mistake, shift in result.blind_spots.items():
        amount = f"only {number(shift, 2)}" if shift >= 0.01 else "under 0.01"
        yield Paragraph(
            f"This check could have missed {MISTAKES[mistake]} {amount} sd. Check the sampler "
            "with a few observations and a weak prior too.",
            "warning",
        )

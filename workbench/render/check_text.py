"""A sampler check in words and a table."""

from .blocks import Block, Document, Paragraph, Table
from .fit_text import prior_paragraph
from .wording import as_float, number, percent


def check_blocks(document: Document) -> list[Block]:
    rows = [
        [
            name,
            f"{as_float(p['shift']):+.3f}",
            f"{as_float(p['spread_ratio']):.3f}",
            f"{as_float(p['ess']):,.0f}",
        ]
        for name, p in document["parameters"].items()
    ]
    blind = [
        Paragraph(
            f"These data are too many to expose {mistake}, which would shift the posterior by only "
            f"{number(shift, 2)} sd. Check the sampler on a few observations too.",
            "warning",
        )
        for mistake, shift in document["blind_spots"].items()
    ]
    return [
        Paragraph(f"{document['check'].capitalize()}. {document['reason']}", "verdict"),
        *blind,
        Paragraph(f"Data: {document['data']}."),
        prior_paragraph(document["prior"]),
        Table(
            f"{document['chains']} chains of {document['draws']:,} draws",
            ["parameter", "shift (posterior sd)", "spread ratio", "ESS"],
            rows,
            note=f"A right sampler fails {percent(document['alpha'])} of checks.",
        ),
    ]

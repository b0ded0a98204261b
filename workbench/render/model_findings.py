"""Which of several models of one truth does best, and from which n."""

from collections.abc import Iterator

import numpy as np

from workbench.measures.agreement import agreement_size

from .blocks import Block, Paragraph
from .series import CaseView, Series
from .wording import joined, sizes_text

MOST_TRUTHS = 6


def model_findings(views: list[CaseView]) -> Iterator[Block]:
    """Judged by integrated squared error, which every kind of estimate has."""
    rivals: dict[tuple[str, ...], dict[str, tuple[CaseView, Series]]] = {}
    for view in views:
        labels = view.record.labels
        if "model" in labels and (error := view.series(view.methods[0], "ise")):
            others = [value for key, value in labels.items() if key not in ("model", "prior")]
            rivals.setdefault((view.record.source, str(view.record.sizes), *others), {}).setdefault(
                labels["model"], (view, error)
            )
    for (_, _, *others), models in [each for each in rivals.items() if len(each[1]) > 1][
        :MOST_TRUTHS
    ]:
        yield from _compare(
            models, f"For {', '.join(filter(None, others))}, t" if any(others) else "T"
        )


def _compare(models: dict[str, tuple[CaseView, Series]], opening: str) -> Iterator[Block]:
    errors = {name: np.nan_to_num(series.mean, nan=np.inf) for name, (_, series) in models.items()}
    sizes = next(iter(models.values()))[1].n
    best = np.array(list(errors))[np.argmin(list(errors.values()), axis=0)]
    wins = [f"{name} at {sizes_text(best == name, sizes)}" for name in dict.fromkeys(best)]
    yield Paragraph(f"{opening}he least squared error is that of {joined(wins)}.", "verdict")
    records = {name: view.record for name, (view, _) in models.items()}
    free = [name for name, record in records.items() if not record.columns]
    for wrong in (name for name, record in records.items() if record.model_error and free):
        starts = {
            name: agreement_size(sizes, (errors[name] < errors[wrong]).astype(float))
            for name in free
        }
        each = [
            f"{name} {f'from n = {size:,}' if size else 'at none of these sizes'}"
            for name, size in starts.items()
        ]
        yield Paragraph(f"{wrong} is a wrong model. It is overtaken for good by {joined(each)}.")
    for right in (
        name
        for name, record in records.items()
        if record.columns and not record.model_error and free
    ):
        ahead = errors[right] < np.min([errors[name] for name in free], axis=0)
        where = sizes_text(ahead, sizes) if ahead.any() else "none of these sizes"
        yield Paragraph(f"{right} is a right model. It beats every non-parametric one at {where}.")

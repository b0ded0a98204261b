"""From which n the choice of prior stops mattering."""

from collections.abc import Iterator
from itertools import groupby

import numpy as np

from workbench.store.case_result import CaseResult
from workbench.studies.tables import MOST_CASES
from workbench.text.blocks import Block, Paragraph
from workbench.text.wording import joined, number, percent
from workbench.verdicts.agreement.criteria import agreement_size
from workbench.verdicts.agreement.differences import WASHED_OUT, prior_gaps


def prior_findings(cases: list[CaseResult]) -> Iterator[Block]:
    def others(case: CaseResult) -> list[str]:
        return [value for key, value in case.record.labels.items() if key != "prior"]

    for labels, group in [(k, list(g)) for k, g in groupby(cases, others)][:MOST_CASES]:
        columns = group[0].record.columns
        if len(group) < 2 or "bayes" not in group[0].methods or not columns:
            continue
        means, sds = ([f"{measure}:{name}" for name in columns] for measure in ("estimate", "sd"))
        fits = [case.fits("bayes", means + sds) for case in group]
        gaps = prior_gaps(
            fits[0]["n"],
            *(
                np.array([np.transpose([table[name] for name in names]) for table in fits])
                for names in (means, sds)
            ),
        )
        sizes = gaps.sizes
        if (size := agreement_size(sizes, (gaps.largest < WASHED_OUT).astype(float))) is not None:
            outcome = f"stops mattering from n = {size:,}"
        elif np.isnan(gaps.largest[-1]):
            outcome = f"cannot be judged at n = {sizes[-1]:,}, where no posterior has an sd"
        else:
            outcome = f"still matters at n = {sizes[-1]:,}"
        subject = f"For {', '.join(labels)}, the" if labels else "The"
        yield Paragraph(f"{subject} choice of prior {outcome}.", "verdict")
        if len(known := np.flatnonzero(np.isfinite(gaps.means))):
            ends = [
                f"{number(gaps.means[at])} at n = {sizes[at]:,}"
                for at in dict.fromkeys(known[[0, -1]])
            ]
            last = known[-1]
            spread = (
                f"Their sds there differ by {percent(gaps.sds[last], 2)}."
                if np.isfinite(gaps.sds[last])
                else "There, only some of them give a finite sd."
            )
            yield Paragraph(
                "On the same sample, the average gap between the priors' estimates, in posterior "
                f"sds, is {joined(ends)}. {spread} The prior counts as not mattering under "
                f"{WASHED_OUT} and {WASHED_OUT:.0%}, for every parameter."
            )

"""The `workbench fit` command that repeats a lecture's fit."""

import csv
import io
import re
import shlex

import numpy as np

from workbench.core import Binary, Labels

from .lecture import Lecture
from .subjects import as_keys


def as_command(lecture: Lecture) -> str:
    """For a POSIX shell. The data are in it, so that it needs no file."""
    subject, outcomes, reading = lecture.subject, lecture.outcomes, lecture.reading
    words = ["workbench", "fit", "--model", subject.model]
    for prior in lecture.priors:
        words += ["--prior", prior if isinstance(prior, str) else as_keys(prior)]
    for option, given in [("--fix", subject.fix), ("--option", subject.options)]:
        words += [word for key in given for word in (option, as_keys({key: given[key]}))]
    words += [f"--{key}={value}" for key, value in reading.items() if key != "categories"]

    are_words = all(re.fullmatch(r"\w+", label) for label in outcomes)
    if isinstance(subject.layout, Binary | Labels) and are_words:
        counts = np.bincount(lecture.rows[:, 0].astype(int), minlength=len(outcomes)).tolist()
        return shlex.join([*words, "--counts", as_keys(dict(zip(outcomes, counts, strict=True)))])

    if outcomes:
        words += ["--categories=" + ",".join(f'"{label}"' for label in outcomes)]
    # Every label is quoted, so that no row can be taken for the line that ends them.
    table, rows = lecture.table, io.StringIO()
    writer = csv.writer(rows, quoting=csv.QUOTE_STRINGS, lineterminator="\n")
    writer.writerows([table, *zip(*table.values(), strict=True)])
    words += ["--header", "--delimiter=,", "--decimal=.", "--summaries=keep", "-"]
    return f"{shlex.join(words)} <<'END'\n{rows.getvalue()}END"

"""A data set with no rows, under which a fit shows its prior."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from workbench.core import Binary, InputError, Labels, Model, Numbers, Sequences, Vectors
from workbench.core.layouts import Layout
from workbench.core.model import numbered
from workbench.core.priors.notation import written_values
from workbench.data.dataset import Dataset, Sample
from workbench.data.selection import Selection

GIVE_DATA = "Give the data, either as a file or as --counts such as yes=12,no=30."


def no_data(family: type[Model], layout: Layout, selection: Selection, prior: Any) -> Dataset:
    """Its categories are those that were named, or as many as the prior has entries."""
    given = selection.model_dump(exclude_defaults=True).keys() - {"categories", "success"}
    if given or not isinstance(layout, Numbers | Binary | Labels | Sequences | Vectors):
        raise InputError(GIVE_DATA)
    labels = selection.categories
    if isinstance(layout, Binary):
        success = selection.success or (labels[-1] if labels else "success")
        failures = [label for label in labels if label != success]
        if len(failures) > 1:
            raise InputError("This model takes two categories, and --success names one of them.")
        labels = (*(failures or [f"not {success}"]), success)
    elif isinstance(layout, Numbers):
        labels = ()
    elif not labels and isinstance(prior, Mapping):
        labels = family.truth_categories(prior)
    elif not labels and prior and "(" in prior and (values := written_values(prior)):
        labels = numbered(len(values[0] if isinstance(values[0], list) else values))
    shape = (0, len(labels)) if isinstance(layout, Vectors) and len(labels) > 1 else (0,)
    rows = np.empty((0, 2) if isinstance(layout, Sequences) else shape)
    return Dataset({"": Sample(rows, np.empty(0), np.empty(0, int))}, labels, "no data", "", 0, ())

"""Cases that differ only in one swept number, at one size, as a curve over that number."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from workbench.core.arrays.records import concatenate, take
from workbench.store.case_result import CaseResult, Series
from workbench.store.manifest import TheoryCurve
from workbench.store.tables.curves import Curves


class Sweep(CaseResult):
    def __init__(self, cases: list[CaseResult], key: str, n: int) -> None:
        first = cases[0].record
        self._cases, self._places = cases, [case.record.sizes.index(n) for case in cases]
        self._values = np.array([float(case.record.labels[key]) for case in cases])
        labels = {k: v for k, v in first.labels.items() if k != key} | {"n": f"{n:,}"}
        record = first.model_copy(update={"labels": labels, "theory": list(self._theory())})
        super().__init__(record, Curves)
        self.methods = cases[0].methods

    def _theory(self) -> Iterator[TheoryCurve]:
        """The curves that every case has, and the model error, which some lack."""
        if any(floors := [case.record.model_error for case in self._cases]):
            yield TheoryCurve(
                method="", measure="kl", parameter="", label="model error", values=[*floors]
            )
        known = [{(c.measure, c.label): c for c in case.record.theory} for case in self._cases]
        for key, curve in known[0].items():
            if (
                all(key in each for each in known)
                and not curve.parameter
                and key[1] != "model error"
            ):
                values = [
                    each[key].values[at] for each, at in zip(known, self._places, strict=True)
                ]
                yield curve.model_copy(update={"values": values})

    def series(self, method: str, measure: str, parameter: str = "") -> Series | None:
        found = [case.series(method, measure, parameter) for case in self._cases]
        if not all(found):
            return None
        points = concatenate(
            [take(each, [at]) for each, at in zip(filter(None, found), self._places, strict=True)]
        )
        return replace(points, n=self._values)

    def parameters_of(self, measure: str) -> list[str]:
        return self._cases[0].parameters_of(measure)


def across(cases: list[CaseResult], key: str, sizes: tuple[int, ...]) -> list[CaseResult]:
    groups: dict[tuple[str, ...], list[CaseResult]] = {}
    for case in sorted(cases, key=lambda case: float(case.record.labels[key])):
        others = tuple(value for name, value in case.record.labels.items() if name != key)
        groups.setdefault(others, []).append(case)
    sweeps = []
    for group in groups.values():  # each may have sizes of its own
        stored = group[0].record.sizes
        own = dict.fromkeys(stored[at] for at in (0, len(stored) // 2, -1))
        for n in [n for n in sizes if n in stored] or own:
            sweeps.append((n, Sweep([c for c in group if n in c.record.sizes], key, n)))
    return [sweep for _, sweep in sorted(sweeps, key=lambda pair: pair[0])]

"""The likelihood and its logarithm, in their own values, over a range and at given parameters."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from workbench.core import Array, InputError, Parameter, Values
from workbench.core.arrays.records import blocks
from workbench.core.errors import unknown
from workbench.core.parameters import column_names, from_columns, to_columns
from workbench.measures.trial import Case
from workbench.methods.ml import ML
from workbench.store.case_result import CaseResult
from workbench.store.manifest import CaseRecord
from workbench.store.tables.curves import Curves
from workbench.text.wording import from_logarithm, number
from workbench.views.canvas import Drawing, Figure, grid
from workbench.views.looks import axis_label, line_look, method_look
from workbench.views.view import (
    VIEWS,
    FigureTable,
    Scene,
    View,
    has_point,
    point_method,
    size_by_size,
)

POINTS = 201
MOST_PARAMETERS = 3
DROP = 7
"""A range that is not given reaches this far below the marked value's log-likelihood."""
OTHERS = {"profile": "at their best for each value", "slice": "held at the marked values"}
MARKS = {"ml": "ML estimate", "given": "fixed value", "at": "asked for"}


def _parameters(model: Any) -> dict[str, Parameter]:
    return {column: parameter for parameter in model.parameters for column in parameter.columns}


def _moved(model: Any, point: Values, column: str, x: Array) -> Values:
    """With one column at each x. Probabilities that must sum to one with it keep their ratios."""
    parameter = _parameters(model)[column]
    values = from_columns(
        model.parameters, to_columns(model.parameters, point)[None].repeat(len(x), 0)
    )
    entries, at = values[parameter.name].reshape(len(x), -1), parameter.columns.index(column)
    if parameter.simplex:
        run = parameter.size // parameter.simplex
        row = entries[:, at - at % run :][:, :run]
        row += entries[0, at] == 1  # no ratios are left to keep, so the others share alike
        entries[:, at] = 0
        row *= ((1 - x) / row.sum(axis=1))[:, None]
    entries[:, at] = x
    own = {parameter.name: entries.reshape(values[parameter.name].shape)}
    return values | own | (model.from_derived(own) if parameter.derived else {})


def _section(
    scene: Scene, method: str, point: Values, column: str
) -> tuple[str, Callable[[Array], Array]]:
    """Its kind, and the log-likelihood as a function of one column."""
    model, data = scene.model, scene.data
    profile = partial(model.profile, data)
    position = column_names(model.parameters).index(column)
    here = to_columns(model.parameters, point)[:, position]
    if method == ML.name and profile(position, here) is not None:
        return "profile", lambda x: model.log_likelihood(profile(position, x), data)
    at_once = 2**19 // max(scene.n, 1)

    def along(x: Array) -> Array:
        parts = (_moved(model, point, column, x[part]) for part in blocks(len(x), at_once))
        return np.concatenate([model.log_likelihood(values, data)[:, 0] for values in parts])

    return "slice", along


def _range(logs: Callable[[Array], Array], parameter: Parameter, centre: float) -> Array:
    """A probability gets all of 0 to 1, unless its peak would then be a needle."""
    bounds = np.array([parameter.lower, parameter.upper])
    reach = (abs(centre) or 1) * 2.0 ** np.arange(-40, 20, 0.5)
    floor, ends = logs(np.array([centre]))[0] - DROP, []
    for side in (centre - reach, centre + reach):
        # Toward a bound the steps shrink again, so that they never cross it.
        side = np.where(side > parameter.lower, side, (centre - parameter.lower) ** 2 / reach / 2)
        side = side.clip(*bounds)
        ends.append(side[np.append(~(logs(side[:-1]) > floor), True).argmax()])
    share = (ends[1] - ends[0]) / np.ptp(bounds) if np.isfinite(floor) else 1
    return bounds if share > 1 / 4 and np.isfinite(bounds).all() else np.array(ends)


def _columns(model: Any, spec: FigureTable) -> list[str]:
    free = column_names(model.free_parameters)[:MOST_PARAMETERS]
    return list(dict.fromkeys([*spec.parameters, *spec.over])) or free


def store(scene: Scene) -> None:
    if not (scene.spread_answer(point_method(scene.trial.case)) and (found := scene.point())):
        return
    (method, point), model, specs = found, scene.model, scene.asked("likelihood")
    if not np.isfinite(centre := to_columns(model.parameters, point)[0]).all():
        return
    marks = {method: [point], "at": [model.read_values(at) for spec in specs for at in spec.at]}
    names = column_names(model.parameters)
    for column in dict.fromkeys(name for spec in specs for name in _columns(model, spec)):
        add = partial(scene.curves.add, scene.n, "likelihood", column)
        position = names.index(column)
        places = {
            series: [to_columns(model.parameters, values)[0, position] for values in each]
            for series, each in marks.items()
        }
        kind, logs = _section(scene, method, point, column)
        marked = np.concatenate(list(places.values()))
        spans: list[Any] = [spec.over[column] for spec in specs if column in spec.over] or [
            np.append(_range(logs, _parameters(model)[column], centre[position]), marked)
        ]
        x = np.unique([np.linspace(min(span), max(span), POINTS) for span in spans])
        x = np.union1d(x, marked[(x[0] <= marked) & (marked <= x[-1])])
        add(kind, x, logs(x))
        for series, each in marks.items():
            if each:
                add(series, places[series], [model.log_likelihood(v, scene.data)[0] for v in each])


def _height(logs: Array, power: int | None) -> Array:
    return logs if power is None else np.exp(logs - power * np.log(10))


def _figure(record: CaseRecord, panels: list[tuple[Curves, Array]]) -> Figure:
    figure, axes = grid(2, len(panels), 2.1, sharex="col")
    for (above, below), ((curve, *marks), shown) in zip(axes.T, panels, strict=True):
        x, logs = curve.x[shown], curve.y[shown]
        highest = np.max(logs, initial=-np.inf, where=np.isfinite(logs))
        # Most likelihoods are too small for a float, so a power of ten goes in the label.
        power = int(np.nan_to_num(highest, neginf=0) // np.log(10))
        power *= abs(power) > 3
        for ax in (above, below):
            height = partial(_height, power=power if ax is above else None)
            ax.plot(x, height(logs), **line_look("ml", linestyle="-"))
            for mark in marks:
                inside = (x[0] <= mark.x) & (mark.x <= x[-1])
                style = method_look("ml", linestyle="", markersize=6, clip_on=False)
                if mark.series != ML.name:
                    style |= {"color": "#222222", "marker": "D" if mark.series == "given" else "o"}
                if inside.any():
                    ax.plot(
                        mark.x[inside], height(mark.y[inside]), label=MARKS[mark.series], **style
                    )
            ax.ticklabel_format(axis="y", useOffset=False, scilimits=(-5, 9))
            ax.locator_params(nbins=5)
        above.set(ylabel="likelihood" + f", in units of 1e{power}" * bool(power), ylim=(0, None))
        below.set(xlabel=axis_label(record, curve.parameter), ylabel="log-likelihood")
    return figure


@size_by_size
def drawings(case: CaseResult, spec: FigureTable, n: int) -> Drawing | None:
    stored, panels = case.curves.where(view="likelihood", n=n), []
    for name in dict.fromkeys([*spec.parameters, *spec.over]) or stored.parameters():
        if curves := stored.where(parameter=name):
            low, high = spec.over.get(name, (-np.inf, np.inf))
            panels.append((curves, (low <= curves[0].x) & (curves[0].x <= high)))
    if not panels:
        return None
    curve, mark, *_ = panels[0][0]
    height = from_logarithm(mark.y[0])
    title = f"At n = {n:,} the fixed values have likelihood {height}"
    if mark.series == ML.name:
        where = f"{curve.parameter} = {number(mark.x[0], 6)}"
        title = f"At n = {n:,} the likelihood peaks at {height}, where {where}"
    caption = "The likelihood in its own values, and its natural logarithm."
    if len(case.record.free_columns) > 1:
        caption += f" The other parameters are {OTHERS[curve.series]}."
    return Drawing("likelihood", title, caption, partial(_figure, case.record, panels))


def check(case: Case, spec: FigureTable) -> None:
    model: Any = case.model
    known = _parameters(model)
    for column, (low, high) in spec.over.items():
        if column not in known:
            raise unknown("parameter", column, known)
        if low < known[column].lower or high > known[column].upper:
            raise InputError(
                f"The range of {column} must lie between {known[column].lower:g} and "
                f"{known[column].upper:g}; it is {low:g} to {high:g}."
            )
    for values in spec.at:
        model.read_values(values)


NEEDS = "the ml method, and an estimate that is finite and not degenerate"
VIEWS.add(View("likelihood", drawings, store, has_point, NEEDS, check))

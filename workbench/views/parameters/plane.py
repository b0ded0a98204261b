"""The joint posterior of two parameters, or of three that sum to one."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from workbench.core import Array
from workbench.core.parameters import from_columns, to_columns
from workbench.measures.trial import Case
from workbench.methods.bayes import BAYES
from workbench.store.case_result import CaseResult
from workbench.store.manifest import CaseRecord
from workbench.store.tables.curves import Curve, Curves
from workbench.text.wording import joined
from workbench.views.canvas import Axes, Drawing, Figure, wrapped_grid
from workbench.views.looks import COLOURS, TRUTH, axis_label, literal, method_look
from workbench.views.marks import label_first_column
from workbench.views.view import VIEWS, FigureTable, Scene, View, case_by_case, one_sample

from .marginals import PLANE_POINTS, add_points, exact_posterior, shown_columns

CORNERS = np.array([[0, 0], [1, 0], [0.5, np.sqrt(3) / 2], [0, 0]])


def store(scene: Scene) -> None:
    if not (posterior := exact_posterior(scene)):
        return
    free = scene.model.free_parameters
    if any(each.simplex for each in free) and [each.size for each in free] != [3]:
        return  # the first two columns need not be free to vary apart
    columns = [each for each in shown_columns(scene.model) if not each.parameter.derived][:2]
    x, y = np.meshgrid(*(np.linspace(*column.span(posterior), PLANE_POINTS) for column in columns))
    if scene.model.dimension == 2 and free[0].simplex:
        # The density may be infinite on the triangle's sides, so the grid stays just inside them.
        inset = min(np.ptp(x), np.ptp(y)) / 200
        x = x.clip(inset, 1 - 2 * inset)
        y = y.clip(inset, 1 - inset - x)
    if scene.model.dimension == 2:
        points = np.stack([x, y, 1 - x - y][: 2 + free[0].simplex], axis=-1)[..., None, :]
        logs: Array | None = posterior.log_density(from_columns(free, points))
    else:
        logs = posterior.log_plane(np.stack([x, y], axis=-1)[..., None, :])
    if logs is None:
        return
    add = partial(scene.curves.add, scene.n, "plane", "")
    add("bayes", x, y, np.exp(logs[..., 0]))
    add_points(scene, "plane", "", [column.position for column in columns])
    if scene.truth:
        add("truth", *to_columns(free, scene.truth.target)[0, :2])


def _darkest(curve: Curve) -> float:
    """The highest density, unless it is a spike at an edge that would leave the rest blank."""
    x, y, z = np.nan_to_num(curve.grid(), posinf=0)
    mass = z * np.abs(np.gradient(y, axis=0)) + 1e-300
    away = sum(((each - np.average(each, weights=mass)) / np.ptp(each)) ** 2 for each in (x, y))
    return float(min(z.max(), 4 * z.flat[np.argmin(away)]) or z.max())


def _draw(ax: Axes, curve: Curve, simplex: bool) -> None:
    x, y, z = curve.grid() if curve.series == "bayes" else (curve.x, curve.y, curve.z)
    if simplex:
        x, y = y + (1 - x - y) / 2, (1 - x - y) * np.sqrt(3) / 2
    match curve.series:
        case "bayes":
            z = np.ma.masked_where(~np.isfinite(z) | (simplex & (y < -1e-9)), z)
            z, levels = (z / _darkest(curve)).clip(0, 1), np.linspace(0.03, 1.05, 9)
            ax.contourf(x, y, z, levels, cmap="Blues", vmin=-0.25, vmax=1.4)
            ax.fill([], [], color=COLOURS[0], alpha=0.6, label="posterior: darker is denser")
        case "mcmc":
            dots = method_look("mcmc", linestyle="", marker=".", markersize=1.5)
            ax.plot(x, y, label="MCMC draws", scalex=False, scaley=False, **dots)
        case "ml":
            mark = method_look("ml", linestyle="", markersize=6)
            ax.plot(x, y, label="ML estimate", clip_on=False, **mark)
        case _:
            ax.plot(x, y, "+", color="black", markersize=9, label="truth", zorder=7)


def _figure(record: CaseRecord, curves: Curves, sizes: list[int]) -> Figure:
    figure, axes = wrapped_grid(len(sizes), 4, sharex=True, sharey=True)
    for ax, n in zip(axes, sizes, strict=True):
        for curve in curves.where(n=n):
            _draw(ax, curve, record.simplex)
        ax.set_title(f"n = {n:,}")
        if record.simplex:
            ax.plot(*CORNERS.T, color=TRUTH, linewidth=1)
            for (x, y), name in zip(CORNERS, record.categories, strict=False):
                label, height = literal(f"all {name}", 14), y + (0.04 if y else -0.1)
                ax.text(x, height, label, ha="center", fontsize="small")
            ax.set(aspect="equal", xlim=(-0.12, 1.12), ylim=(-0.14, 1))
            ax.set_axis_off()
        else:
            across, up = (axis_label(record, name) for name in record.free_columns[:2])
            ax.set(xlabel=across, ylabel=up)
    label_first_column(axes)
    return figure


@case_by_case
def drawings(case: CaseResult, spec: FigureTable) -> Iterator[Drawing]:
    curves = spec.curves_of(case)
    if sizes := spec.sizes_of(curves):
        draw = partial(_figure, case.record, curves, sizes)
        title = f"The joint posterior at n = {joined([f'{n:,}' for n in sizes])}"
        yield Drawing("plane", title, one_sample(case.record), draw)


def applies(case: Case) -> bool:
    return BAYES in case.methods and case.model.dimension > 1


NEEDS = "an exact posterior of two parameters, of three that sum to one, or of several means"
VIEWS.add(View("plane", drawings, store, applies, NEEDS))

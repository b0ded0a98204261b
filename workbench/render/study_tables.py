"""A study's summary as tables that a person can read."""

from collections.abc import Iterator

import numpy as np

from workbench.store.stored import Stored

from .blocks import Table
from .findings import MOST_CASES, winners
from .sampler_findings import check_counts
from .series import CaseView, Series, case_views
from .wording import method_name, number, percent, with_error

SHORT_CASES = 4
SHORT_ROWS = 12
LONG_ROWS = 60
MOST_PARAMETERS = 6
ERRORS = (
    "Means over replicates ± their Monte Carlo error; none is given where the variance is infinite."
)


def mean_cell(series: Series, at: int, errors: bool = True) -> str:
    if series.infinite[at]:
        text = f"{number(series.mean[at])} ({series.infinite[at]:,} of {series.count[at]:,})"
    else:
        text = with_error(series.mean[at], series.mcse[at] if errors else np.nan)
    if 0 < series.undefined[at] < series.count[at]:
        text += f" ({series.undefined[at]:,} undefined)"
    return text


def _positions(view: CaseView, most: int) -> list[int]:
    return np.unique(np.linspace(0, len(view.record.sizes) - 1, most).round()).astype(int).tolist()


def _titled(title: str, view: CaseView) -> str:
    return f"{title}: {view.name}" if view.name else title


def short_tables(stored: Stored) -> list[Table]:
    views = case_views(stored)[:SHORT_CASES]
    if stored.manifest.kind == "samplers":
        return [_samplers(view) for view in views]
    return [table for view in views if (table := _overview(view, SHORT_ROWS))]


def long_tables(stored: Stored) -> Iterator[Table]:
    for view in case_views(stored)[:MOST_CASES]:
        overview = (
            _samplers(view) if stored.manifest.kind == "samplers" else _overview(view, LONG_ROWS)
        )
        yield from filter(None, [overview, _paired(view)])
        for column in view.record.columns[:MOST_PARAMETERS]:
            yield _estimation(view, column)


def _overview(view: CaseView, most: int) -> Table | None:
    if view.parameters_of("error"):
        return _errors(view, most)
    loss = {"kl": "KL", "log_loss": "log loss", None: ""}[view.loss]
    means = {f"{loss}, {method_name(m)}": view.series(m, view.loss or "") for m in view.methods}
    means["squared error"] = (
        view.series(view.methods[0], "ise") if not view.record.columns else None
    )
    means["ML to Bayes"] = view.series("ml", "tv_to_bayes")
    shares = {
        "agree": view.series("ml", "agree"),
        "check passed": view.series("mcmc", "check_passed"),
    }
    columns = {name: series for name, series in (means | shares).items() if series}
    if not columns:
        return None
    rows = [
        [f"{view.record.sizes[at]:,}"]
        + [
            percent(s.mean[at]) if name in shares else mean_cell(s, at, most > SHORT_ROWS)
            for name, s in columns.items()
        ]
        for at in _positions(view, most)
    ]
    note = f"{loss[:1].upper()}{loss[1:]} is in nats. " if loss else ""
    if "ML to Bayes" in columns:
        note += "ML to Bayes is the total variation between predictives. "
    note += ERRORS if most > SHORT_ROWS else "Monte Carlo errors are in summary.csv."
    return Table(_titled("Predictives", view), ["n", *columns], rows, 0, note)


def _errors(view: CaseView, most: int) -> Table:
    names = {"error": "mean loss" if view.record.unit else "error", "log_loss": "log loss"}
    columns = {
        f"{name}, {method_name(m)}": found
        for key, name in names.items()
        for m in view.methods
        if (found := view.series(m, key))
    }
    rows = [
        [
            f"{view.record.sizes[at]:,}",
            *(mean_cell(s, at, most > SHORT_ROWS) for s in columns.values()),
        ]
        for at in _positions(view, most)
    ]
    return Table(
        _titled("Errors", view), ["n", *columns], rows, 0, ERRORS if most > SHORT_ROWS else ""
    )


def _paired(view: CaseView) -> Table | None:
    gap, wins = view.series("ml", "loss_gap"), view.series("ml", "bayes_wins")
    if not (gap and wins):
        return None
    winner = winners(gap, wins)
    rows = [
        [
            f"{gap.n[at]:,}",
            mean_cell(gap, at),
            percent(wins.mean[at]),
            f"{gap.infinite[at]:,}",
            ["too close", "Bayes", "ML"][int(winner[at])],
        ]
        for at in _positions(view, LONG_ROWS)
    ]
    header = ["n", "ML's loss − Bayes's", "Bayes wins", "infinite", "better"]
    return Table(
        _titled("Which predicts better", view),
        header,
        rows,
        0,
        f"Paired on the same samples, in nats. {ERRORS}",
    )


def _estimation(view: CaseView, column: str) -> Table:
    names = {
        "bias": "bias",
        "variance": "variance",
        "squared_error": "squared error",
        "covered": "coverage",
        "width": "interval width",
    }
    measures = [measure for measure in names if view.parameters_of(measure)]
    series = {
        method: [view.series(method, measure, column) for measure in measures]
        for method in view.methods
    }
    rows = [
        [
            f"{view.record.sizes[at]:,}" if not position else "",
            method_name(method),
            *(mean_cell(s, at) if s else "" for s in each),
        ]
        for at in _positions(view, LONG_ROWS)
        for position, (method, each) in enumerate(series.items())
    ]
    return Table(
        _titled(f"Estimating {column}", view),
        ["n", "method", *(names[m] for m in measures)],
        rows,
        2,
        ERRORS,
    )


def _samplers(view: CaseView) -> Table:
    rows = []
    for method in view.methods:
        distance, rate = (view.series(method, name) for name in ("ks_to_bayes", "ess_per_second"))
        if distance and rate:
            averages = number(distance.mean.mean(), 2), number(rate.median.mean())
            rows.append([method_name(method), *averages, *map(str, check_counts(view, method))])
    header = ["sampler", "error", "ESS per second", "pass", "fail", "inconclusive"]
    note = (
        "Over all sizes. The error is the largest marginal Kolmogorov distance from the exact "
        "posterior."
    )
    return Table(_titled("Samplers", view), header, rows, note=note)

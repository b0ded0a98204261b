"""A convergence study's own tables."""

from workbench.core.arrays.records import evenly_spaced
from workbench.store.case_result import CaseResult
from workbench.studies.tables import ERRORS, LONG_ROWS, SHORT_ROWS, mean_cell, titled
from workbench.text.blocks import Table
from workbench.text.wording import method_name, percent

from .findings import winners


def predictives_table(case: CaseResult, most: int) -> Table | None:
    scored = [("kl", "KL"), ("log_loss", "log loss"), ("", "")]
    measure, loss = next(pair for pair in scored if not pair[0] or case.parameters_of(pair[0]))
    means = {f"{loss}, {method_name(m)}": case.series(m, measure) for m in case.methods}
    means["squared error"] = (
        case.series(case.methods[0], "ise") if not case.record.columns else None
    )
    means["ML to Bayes"] = case.series("ml", "tv_to_bayes")
    shares = {
        "agree": case.series("ml", "agree"),
        "check passed": case.series("mcmc", "check_passed"),
    }
    if (distance := means["ML to Bayes"]) and not distance.defined.any():
        means["ML to Bayes"] = shares["agree"] = None
    columns = {name: series for name, series in (means | shares).items() if series}
    if not columns:
        return None
    rows = [
        [f"{case.record.sizes[at]:,}"]
        + [
            percent(s.mean[at]) if name in shares else mean_cell(s, at, most > SHORT_ROWS)
            for name, s in columns.items()
        ]
        for at in evenly_spaced(len(case.record.sizes), most)
    ]
    note = f"{loss[:1].upper()}{loss[1:]} is in nats. " if loss else ""
    if "ML to Bayes" in columns:
        note += "ML to Bayes is the total variation between predictives. "
    note += ERRORS if most > SHORT_ROWS else "Monte Carlo errors are in summary.csv."
    return Table(titled("Predictives", case), ["n", *columns], rows, 0, note)


def paired_table(case: CaseResult) -> Table | None:
    gap, wins = case.series("ml", "loss_gap"), case.series("ml", "bayes_wins")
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
        for at in evenly_spaced(len(case.record.sizes), LONG_ROWS)
    ]
    header = ["n", "ML's loss − Bayes's", "Bayes wins", "infinite", "better"]
    return Table(
        titled("Which predicts better", case),
        header,
        rows,
        0,
        f"Paired on the same samples, in nats. {ERRORS}",
    )

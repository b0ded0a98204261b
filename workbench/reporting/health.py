"""How well a run's samplers worked, the worst fits first, and ArviZ's view of the worst."""

import shlex
from dataclasses import dataclass, field, replace
from itertools import islice

from workbench.store.stored import Stored
from workbench.store.tables.health import FitHealth, Health, worst_first
from workbench.text.blocks import Block, Heading, Paragraph, Table
from workbench.text.paths import from_here
from workbench.text.wording import method_name, number
from workbench.views.canvas import Drawing

WORST = 10
POINTERS = 3


@dataclass(frozen=True)
class Diagnostics:
    blocks: list[Block] = field(default_factory=list)
    drawings: list[Drawing] = field(default_factory=list)
    pointers: list[Block] = field(default_factory=list)


def _row(fit: FitHealth) -> list[str]:
    return [
        method_name(fit.method),
        fit.status,
        fit.check or "",
        f"{fit.n:,}",
        str(fit.replicate),
        f"{fit.r_hat:.3f}" if fit.r_hat else "undefined",
        number(fit.ess_bulk),
        number(fit.ess_tail),
        *("" if each is None else f"{each:.0f}" for each in (fit.retries, fit.stack_divergences)),
    ]


def health_blocks(health: Health) -> list[Block]:
    if not (worst := health.worst(WORST)):
        return [Paragraph("No fit was sampled: every posterior is improper.")]
    text = f"{health.count('status', 'ok'):,} of {len(health.table):,} sampled fits converged"
    if retried := health.count("retries", 1.0, 2.0):
        text += f", and {retried:,} were sampled again with safer settings"
    verdicts = {each: health.count("check", each) for each in ("pass", "fail", "inconclusive")}
    if any(verdicts.values()):
        text += f". Checks: {', '.join(f'{count:,} {each}' for each, count in verdicts.items())}"
    header = [
        "case",
        "method",
        "status",
        "check",
        "n",
        "replicate",
        "R-hat",
        "bulk ESS",
        "tail ESS",
    ]
    header += ["retries", "stack's divergences"]
    rows = [[health.names[fit.case], *_row(fit)] for fit in worst]
    filled = [at for at in range(len(header)) if any(row[at] for row in rows)]
    table = Table(
        "The worst fits",
        [header[at] for at in filled],
        [[row[at] for at in filled] for row in rows],
        sum(at < header.index("n") for at in filled),
        "Those that did not converge come first, then those whose check failed or was "
        "inconclusive, and then those with the largest R-hat.",
    )
    return [Paragraph(f"{text}.", "verdict"), table]


def diagnose_command(stored: Stored, folder: str, fit: FitHealth) -> str:
    cases = stored.manifest.cases
    words = ["workbench", "diagnose", f"./{folder}" if folder.startswith("-") else folder]
    if stored.manifest.summary_rows:
        words += ["--n", str(fit.n), "--replicate", str(fit.replicate)]
    words += ["--method", fit.method] * (fit.method != "mcmc")
    for key, value in cases[fit.case].labels.items():
        if any(case.labels.get(key) != value for case in cases):
            words += ["--where", f"{key}={value}"]
    return shlex.join(words)


def _has_draws(stored: Stored, fit: FitHealth) -> bool:
    return stored.has_trace(fit.case, fit.method, fit.n, fit.replicate)


def _with_draws(stored: Stored, health: Health) -> list[FitHealth]:
    """The worst that has any, and the next few of those that the table lists."""
    kept = ((place, fit) for place, fit in enumerate(health.fits()) if _has_draws(stored, fit))
    first = list(islice(kept, POINTERS))
    return [fit for place, fit in first if place < WORST or place == first[0][0]]


def pointers(stored: Stored, fits: list[FitHealth], folder: str | None) -> list[Block]:
    """`folder` is how the reader names the results folder; None for one who is to go there."""
    if not fits:
        return []
    where = "" if folder else ", in the folder that holds this page"
    commands = [diagnose_command(stored, folder or ".", fit) for fit in fits]
    return [
        Paragraph(f"For ArviZ's whole summary and all its plots of a fit, run{where}:"),
        *(Paragraph(command, "command") for command in commands),
    ]


def health_in_a_terminal(stored: Stored, health: Health) -> list[Block]:
    fits = _with_draws(stored, health)
    return [*health_blocks(health), *pointers(stored, fits, str(stored.folder.path))]


def why_worst(fit: FitHealth, among: int) -> str:
    r_hat = f"{fit.r_hat:.3f}" if fit.r_hat else "undefined"
    if fit.status != "ok":
        ess = number(min(fit.ess_bulk or 0, fit.ess_tail or 0))
        failed = " Its draws also fail the check against the exact posterior."
        return (
            f"It did not converge. {fit.reason} Its R-hat is {r_hat}, and its least ESS is {ess}."
            + failed * (fit.check == "fail")
        )
    converged = f"It converged, with an R-hat of {r_hat}"
    if fit.check == "fail":
        return (
            f"{converged}, but its draws fail the check against the exact posterior. ArviZ sees "
            "only the draws, so it may find nothing amiss. A right sampler fails now and then by "
            "chance."
        )
    if fit.check == "inconclusive":
        return f"{converged}, but its check against the exact posterior is inconclusive."
    if among == 1:
        return f"{converged}."
    return f"{converged}, and is the worst only in that no other's R-hat is larger."


def worst_fit(stored: Stored, fits: list[FitHealth], heading: str, why: str) -> Diagnostics:
    """ArviZ's view of the first of `fits`."""
    from workbench.views._arviz import brief_drawings, summary_table

    fit = fits[0]
    trace = stored.trace(fit.case, fit.method, fit.n, fit.replicate)
    summary, table = summary_table(trace, stored.manifest.cases[fit.case].level, WORST)
    return Diagnostics(
        [Heading(heading), Paragraph(why), table],
        brief_drawings(trace, summary),
        pointers(stored, fits, from_here(stored.folder.path)),
    )


def study_diagnostics(stored: Stored) -> Diagnostics:
    health = Health(stored)
    if not (fits := _with_draws(stored, health)):
        return Diagnostics(health_blocks(health))
    fit, title = fits[0], "The worst fit"
    if not _has_draws(stored, health.worst(1)[0]):
        title += " of those whose draws are kept"
    name = [method_name(fit.method), health.names[fit.case], f"n = {fit.n:,}"]
    heading = f"{title}: {', '.join(filter(None, name))}, replicate {fit.replicate}"
    found = worst_fit(stored, fits, heading, why_worst(fit, len(health.table)))
    return replace(found, blocks=[*health_blocks(health), *found.blocks])


def fit_diagnostics(stored: Stored, sampled: list[FitHealth]) -> Diagnostics:
    """Of one fit, or of the worst of its groups."""
    kept = [fit for fit in sampled if _has_draws(stored, fit)]
    if not (fits := worst_first(kept)[:POINTERS]):
        return Diagnostics()
    name = stored.case_names[fits[0].case]
    heading = f"The worst fit: {name}" if fits[1:] else name or "The sampled fit"
    return worst_fit(stored, fits, heading, why_worst(fits[0], len(fits)))

"""How well a run's samplers worked, the worst fits first."""

from workbench.store.tables.health import FitHealth, Health
from workbench.text.blocks import Block, Paragraph, Table
from workbench.text.wording import method_name, number

WORST = 10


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
    if first_try := health.count("retries", 0.0):
        text += f", and {len(health.table) - first_try:,} were sampled again with safer settings"
    verdicts = {each: health.count("check", each) for each in ("pass", "fail", "inconclusive")}
    if any(verdicts.values()):
        text += f". Checks: {', '.join(f'{count:,} {each}' for each, count in verdicts.items())}"
    has_names = bool(health.names[0])
    rows = [[health.names[fit.case]] * has_names + _row(fit) for fit in worst]
    keys = ["case"] * has_names + ["method", "status", "check"]
    numbers = ["n", "replicate", "R-hat", "bulk ESS", "tail ESS", "retries", "stack's divergences"]
    note = "For ArviZ's view of one: workbench diagnose DIR --n N --replicate R"
    table = Table("The worst fits", keys + numbers, rows, len(keys), note)
    return [Paragraph(f"{text}.", "verdict"), table]

"""How well a run's samplers worked, the worst fits first."""

import polars as pl

from workbench.store.stored import Stored

from .blocks import Block, Paragraph, Table
from .wording import distinguishing, method_name, number

WORST = 10


def health_of_fits(stored: Stored) -> pl.DataFrame:
    def across(prefix: str) -> pl.Expr:
        return pl.selectors.starts_with(prefix).fill_nan(None)

    tables = []
    for index, case in enumerate(stored.manifest.cases):
        fits = stored.fits(index).filter(
            pl.col("method").is_in(stored.sampled_methods()), pl.col("status") != "undefined"
        )
        if fits.is_empty():
            continue
        check = pl.lit(None, pl.String)
        if "check_passed" in fits.columns:
            check = (
                pl.when(check_failed=1)
                .then(pl.lit("fail"))
                .when(check_passed=1)
                .then(pl.lit("pass"))
                .otherwise(pl.lit("inconclusive"))
            )
        tables.append(
            fits.select(
                pl.lit(index).alias("case"),
                *(pl.lit(value).alias(key) for key, value in case.labels.items()),
                "n",
                "replicate",
                "method",
                "status",
                pl.selectors.by_name("retries", "stack_divergences", require_all=False),
                check=check,
                r_hat=pl.max_horizontal(across("r_hat:")),
                ess_bulk=pl.min_horizontal(across("ess_bulk:")),
                ess_tail=pl.min_horizontal(across("ess_tail:")),
            )
        )
    if not tables:
        return pl.DataFrame()
    severity = [
        pl.col("status") != "ok",
        pl.col("check") == "fail",
        pl.col("check") == "inconclusive",
        pl.col("r_hat"),
    ]
    return pl.concat(tables, how="diagonal").sort(severity, descending=True, maintain_order=True)


def health_blocks(stored: Stored, fits: pl.DataFrame) -> list[Block]:
    if fits.is_empty():
        return [Paragraph("No fit was sampled: every posterior is improper.")]
    converged = int((fits["status"] == "ok").sum())
    text = f"{converged:,} of {len(fits):,} sampled fits converged"
    text += (
        f", and {int((fits['retries'] > 0).sum()):,} were sampled again with safer settings."
        if "retries" in fits
        else "."
    )
    counts = [
        f"{int((fits['check'] == verdict).sum()):,} {verdict}"
        for verdict in ("pass", "fail", "inconclusive")
    ]
    text += f" Checks: {', '.join(counts)}." if fits["check"].is_not_null().any() else ""
    names = distinguishing([case.labels for case in stored.manifest.cases])
    rows = [
        ([names[fit["case"]]] if names[0] else [])
        + [
            method_name(fit["method"]),
            fit["status"],
            fit["check"] or "",
            f"{fit['n']:,}",
            str(fit["replicate"]),
        ]
        + [
            f"{fit['r_hat']:.3f}" if fit["r_hat"] else "undefined",
            *(number(fit[key]) for key in ("ess_bulk", "ess_tail")),
        ]
        + [
            f"{fit[key]:.0f}" if fit.get(key) is not None else ""
            for key in ("retries", "stack_divergences")
        ]
        for fit in fits.head(WORST).iter_rows(named=True)
    ]
    keys = (["case"] if names[0] else []) + ["method", "status", "check"]
    header = [
        *keys,
        "n",
        "replicate",
        "R-hat",
        "bulk ESS",
        "tail ESS",
        "retries",
        "stack's divergences",
    ]
    note = "For ArviZ's view of one: workbench diagnose DIR --n N --replicate R"
    return [Paragraph(text, "verdict"), Table("The worst fits", header, rows, len(keys), note)]

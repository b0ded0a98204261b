"""An interval for a classifier's error on new rows."""

from workbench.core import Beta

ROWS_PER_TRIAL = 2
"""Cross-validated rows that count as one independent trial. Each row also trains the classifiers
of the other folds, which about doubles the count's variance where the classes overlap most."""


def error_interval(
    errors: int, rows: int, level: float, *, cross_validated: bool
) -> tuple[float, float]:
    """Clopper and Pearson's, which keeps its level however rare errors are."""
    scale = ROWS_PER_TRIAL if cross_validated else 1
    wrong, right = errors / scale, (rows - errors) / scale
    return (
        float(Beta(wrong, right + 1).ppf((1 - level) / 2)) if wrong else 0.0,
        float(Beta(wrong + 1, right).ppf((1 + level) / 2)) if right else 1.0,
    )

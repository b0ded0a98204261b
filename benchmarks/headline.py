"""The rows that a user would choose by. All but the last two time whole processes."""

from . import in_process
from .jobs import FAMILIES, SMALL, classes, normals, saved
from .studies import Rows, extrapolated, faster, study, within
from .timing import command, peer


def headline() -> Rows:
    yield from _one_data_set()
    yield from _studies()
    work, *rest = next(in_process.classifiers(sizes=(10**6,)))
    yield faster(f"`BayesClassifier`: {work}", *rest)
    yield from (faster(*timing) for timing in in_process.learning_curve())


def _one_data_set() -> Rows:
    def against(work: str, words: list[str], tool: str, *script: str, runs: int = 3) -> Rows:
        yield faster(
            work, command(*words, runs=runs).seconds, tool, peer(*script, runs=runs).seconds
        )

    file = saved(normals("x")(SMALL), "gaussian")
    words = ["fit", file, "--model", "gaussian"]
    work = f"`fit`, {SMALL} rows, by ML and Bayes"
    yield from against(work, [*words, "--methods=ml,bayes"], "SciPy", "libraries", "gaussian", file)
    command(*words, runs=1), peer("pymc_scripts", "gaussian", file, runs=1)  # fills their caches
    work = f"`fit`, {SMALL} rows, all three ways"
    yield from against(work, words, "`pm.sample` alone", "pymc_scripts", "gaussian", file)

    for model, rows, what in [
        ("multivariate-gaussian", 10**6, "10⁶ rows of 4 columns, by ML and Bayes"),
        ("gaussian-mixture", 10**5, "a mixture of 10⁵ rows, by EM"),
    ]:
        job = FAMILIES[model]
        file = saved(job.table(rows), model)
        words = ["fit", file, "--model", model, "--methods", job.methods]
        yield from against(f"`fit`, {what}", words, job.against, "libraries", model, file)

    file = saved(classes(10**6), "classify")
    words = ["classify", file, "--label=kind", "--model=gaussian", "--methods=ml"]
    work = "`classify`, 10⁶ rows of 8 columns, by ML"
    yield from against(work, words, "scikit-learn", "libraries", "classify", file, runs=1)

    file = saved(normals(*(f"x{at}" for at in range(100)))(2000), "wide")
    words = ["fit", file, "--model", "multivariate-gaussian", "--methods"]
    both, alone = (command(*words, methods).seconds for methods in ("ml,bayes", "ml"))
    yield within("`fit`, 100 columns, by ML and Bayes", both, "ML alone", alone)


def _studies() -> Rows:
    for name in ("gaussian", "six", "hundred"):
        study(name, 1)  # fills the compiler's disk cache
    bare = peer("blackjax_map", "gaussian", 500, "diagnostics").seconds
    work, ours = "A Gaussian study, 5,000 MCMC fits", study("gaussian", 500).seconds
    yield faster(work, ours, "BlackJAX, diagnostics only", bare)
    loop = extrapolated(peer("pymc_loops", "sample", "gaussian", 1), 10, 5000)
    yield faster(work, ours, "`pm.sample` loop, from 10 fits", loop)
    for name, replicates, work in [
        ("six", 100, "6 categories, 1,000 MCMC fits"),
        ("hundred", 10, "100 categories, 100 MCMC fits"),
    ]:
        theirs = peer("blackjax_map", name, replicates).seconds
        yield faster(work, study(name, replicates).seconds, "BlackJAX", theirs)
    ours = study("gaussian", 100_000, "methods=ml,bayes").seconds
    tuned = 10**6 * peer("exact_loops", "tuned", 2000, runs=1).each_further_fit
    yield faster("10⁶ fits by ML and Bayes", ours, "a tuned loop, from 20,000 fits", tuned)

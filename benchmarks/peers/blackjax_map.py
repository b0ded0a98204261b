"""A hand-written density, BlackJAX's NUTS under `lax.map`, and a process per core.

With the word `diagnostics` last, it computes only R-hat, ESS and MCSE.
"""

import multiprocessing
import os
import sys
from concurrent.futures import ProcessPoolExecutor
from typing import Any

FITS_AT_ONCE = 50


def work(study: str, replicates: int, part: int, scored: bool) -> int:
    os.environ["XLA_FLAGS"] = "--xla_cpu_multi_thread_eigen=false"
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    import blackjax
    import jax
    import jax.numpy as jnp
    import numpy as np
    from blackjax.adaptation.base import get_filter_adapt_info_fn

    from .problems import CHAINS, DRAWS, TUNE, diagnose, score_counts, score_gaussian, simulate

    jax.config.update("jax_enable_x64", True)

    def gaussian(statistics: Any, x: Any) -> Any:
        n, average, scatter = statistics
        sd = jnp.exp(x[1])
        squares = 4 + (average + x[0] * sd / jnp.sqrt(n)) ** 2 + scatter
        return -(n + 4) * x[1] - squares / (2 * sd**2) - x[0] ** 2 / 2

    def sticks(counts: Any, x: Any) -> Any:
        later = jnp.cumsum((counts + 1)[:0:-1])[::-1]
        return jnp.sum((counts[:-1] + 1 + later) * jax.nn.log_sigmoid(x) - later * x)

    data = simulate(study, replicates, part)
    dimension = 2 if study == "gaussian" else data.shape[1] - 1

    def chain(job: Any) -> Any:
        statistics, key = job
        density = jax.tree_util.Partial(gaussian if study == "gaussian" else sticks, statistics)
        start_key, tune_key, draw_key = jax.random.split(key, 3)
        warm_up = blackjax.window_adaptation(
            blackjax.nuts, density, adaptation_info_fn=get_filter_adapt_info_fn()
        )
        start = jax.random.uniform(start_key, (dimension,), minval=-1)
        (state, tuned), _ = warm_up.run(tune_key, start, num_steps=TUNE)
        kernel = blackjax.nuts(density, **tuned).step

        def step(state: Any, key: Any) -> Any:
            state, _ = kernel(key, state)
            return state, state.position

        return jax.lax.scan(step, state, jax.random.split(draw_key, DRAWS))[1]

    sample = jax.jit(lambda jobs: jax.lax.map(chain, jobs))
    passed = 0
    for block, fits in enumerate(np.array_split(data, max(len(data) // FITS_AT_ONCE, 1))):
        keys = jax.random.split(jax.random.key(1000 * part + block), len(fits) * CHAINS)
        draws = np.asarray(sample((fits.repeat(CHAINS, axis=0), keys)))
        for statistics, x in zip(fits, draws.reshape(-1, CHAINS, DRAWS, dimension), strict=True):
            x = x.transpose(2, 0, 1)
            if study == "gaussian":
                sd = np.exp(x[1])
                values = np.array([statistics[1] + x[0] * sd / np.sqrt(statistics[0]), sd**2, sd])
            else:
                share, one = 1 / (1 + np.exp(-x)), np.ones_like(x[:1])
                left = np.concatenate([one, np.cumprod(1 - share, axis=0)])
                values = np.concatenate([share, one]) * left
            if not scored:
                passed += diagnose(values)[0].max() <= 1.01
            elif study == "gaussian":
                passed += score_gaussian(statistics, *values[:2])
            else:
                passed += score_counts(study, statistics, values)
    return passed


if __name__ == "__main__":
    study, replicates, cores = sys.argv[1], int(sys.argv[2]), len(os.sched_getaffinity(0))
    with ProcessPoolExecutor(cores, multiprocessing.get_context("fork")) as pool:
        each, scored = replicates // cores, sys.argv[-1] != "diagnostics"
        parts = [pool.submit(work, study, each, part, scored) for part in range(cores)]
    print(sum(part.result() for part in parts), "fits passed")

"""Calibration of two plain models: a hand-written density, BlackJAX's NUTS under `lax.map`, and a
process per core. Prints the typical fit's worst tail ESS."""

import multiprocessing
import os
import sys
from concurrent.futures import ProcessPoolExecutor
from typing import Any

FITS_AT_ONCE = 50
ROWS = 100
SCHOOL_SDS = [15, 10, 16, 11, 9, 11, 10, 18]


def work(workload: str, simulations: int, part: int) -> list[float]:
    os.environ["XLA_FLAGS"] = "--xla_cpu_multi_thread_eigen=false"
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    import blackjax
    import jax
    import jax.numpy as jnp
    import numpy as np
    from blackjax.adaptation.base import get_filter_adapt_info_fn

    from .problems import CHAINS, DRAWS, TUNE, diagnose

    jax.config.update("jax_enable_x64", True)
    rng, sds = np.random.default_rng(part), np.array(SCHOOL_SDS, float)
    prior_sds = np.array([1, 0.3, 0.3])

    def logistic(rows: Any, p: Any) -> Any:
        x, w, y = rows
        logit = p[0] + p[1] * x + p[2] * w
        return jnp.sum(y * logit - jax.nn.softplus(logit)) - jnp.sum((p / prior_sds) ** 2) / 2

    def schools(y: Any, p: Any) -> Any:
        tau, z = jnp.exp(p[1]), p[2:]
        squares = jnp.sum(((y - p[0] - tau * z) / sds) ** 2 + z**2) + (p[0] ** 2 + tau**2) / 25
        return p[1] - squares / 2

    if workload == "logistic":
        truths = rng.normal(0, prior_sds, (simulations, 3))
        x, w = rng.normal(3, 1, (simulations, ROWS)), rng.normal(2, 0.8, (simulations, ROWS))
        logit = truths[:, :1] + truths[:, 1:2] * x + truths[:, 2:] * w
        log_density, data = logistic, np.stack([x, w, rng.logistic(logit) > 0], axis=1)
    else:
        truths = rng.normal(0, [5, 5, *[1] * 8], (simulations, 10))
        tau, truths[:, 1] = np.abs(truths[:, 1:2]), np.log(np.abs(truths[:, 1]))
        log_density, data = schools, rng.normal(truths[:, :1] + tau * truths[:, 2:], sds)

    def chain(job: Any) -> Any:
        rows, key = job
        density = jax.tree_util.Partial(log_density, rows)
        start_key, tune_key, draw_key = jax.random.split(key, 3)
        warm_up = blackjax.window_adaptation(
            blackjax.nuts, density, adaptation_info_fn=get_filter_adapt_info_fn()
        )
        start = jax.random.uniform(start_key, truths.shape[1:], minval=-1)
        (state, tuned), _ = warm_up.run(tune_key, start, num_steps=TUNE)
        kernel = blackjax.nuts(density, **tuned).step

        def step(state: Any, key: Any) -> Any:
            state, _ = kernel(key, state)
            return state, state.position

        return jax.lax.scan(step, state, jax.random.split(draw_key, DRAWS))[1]

    sample = jax.jit(lambda jobs: jax.lax.map(chain, jobs))
    tail_sizes = []
    for block, fits in enumerate(np.array_split(range(simulations), -(-len(data) // FITS_AT_ONCE))):
        keys = jax.random.split(jax.random.key(1000 * part + block), len(fits) * CHAINS)
        draws = np.asarray(sample((data[fits].repeat(CHAINS, axis=0), keys)))
        for truth, drawn in zip(truths[fits], np.split(draws, len(fits)), strict=True):
            (drawn[:, ::40] < truth).sum(axis=(0, 1))
            tail_sizes.append(float(diagnose(drawn.transpose(2, 0, 1))[2].min()))
    return tail_sizes


if __name__ == "__main__":
    from statistics import median

    workload, simulations, cores = sys.argv[1], int(sys.argv[2]), len(os.sched_getaffinity(0))
    with ProcessPoolExecutor(cores, multiprocessing.get_context("fork")) as pool:
        parts = [pool.submit(work, workload, simulations // cores, part) for part in range(cores)]
    print(f"{median(size for part in parts for size in part.result()):.0f}")

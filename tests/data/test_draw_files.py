"""Draws as other tools write them. Each is held to the array that it was written from."""

import gzip
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy import stats
from support import write

import workbench
from workbench import InputError
from workbench.testing import assert_posterior

RNG = np.random.default_rng(0)
THETA = RNG.beta(4, 8, (4, 1000)).round(6)
SHARES = RNG.dirichlet([31, 11, 4], (4, 1000)).round(6)
COIN = {"model": "beta-bernoulli", "counts": {"yes": 3, "no": 7}, "alpha": 1e-5}
COIN_OPTIONS = ["--model", "beta-bernoulli", "--map", "theta=p", "--alpha", "1e-5", "--json"]
DIE = {"model": "dirichlet-multinomial", "counts": {"1": 30, "2": 10, "0": 3}, "alpha": 1e-5}
HEIGHTS = np.array([1.0, 2, 4, 3, 7])
SIGMA = np.sqrt(HEIGHTS.var() * 5 / RNG.chisquare(4, (4, 1000)))
MU = RNG.normal(HEIGHTS.mean(), SIGMA / np.sqrt(5))


def coin(source, **options):
    return workbench.check(source, map={"theta": "p"}, **COIN | options)


def same(result, draws=THETA):
    return result.parameters == workbench.check(draws, **COIN).parameters


def stan(draws, names="theta", settings="", warm_up=0, adapted=True):
    def rows(values):
        return "".join(f"-7,0.9,{','.join(map(str, np.ravel(row)))}\n" for row in values)

    return (
        f"# stan_version_major = 2\n# method = sample (Default)\n{settings}"
        f"lp__,accept_stat__,{names}\n{rows([0.99] * warm_up)}"
        + "# Adaptation terminated\n# Step size = 1\n# 0.5, 0.2\n" * adapted
        + f"{rows(draws)}# \n#  Elapsed Time: 0.009 seconds (Warm-up)\n\n"
    )


def netcdf(values, dims, coords=None):
    posterior = xr.Dataset({"p": (("chain", "draw", *dims), values)}, coords)
    xr.DataTree.from_dict({"posterior": posterior}).to_netcdf("draws.nc", engine="h5netcdf")
    return "draws.nc"


def test_a_cmdstan_file_for_each_chain(cli):
    files = [write(f"out_{at}.csv", stan(chain)) for at, chain in enumerate(THETA)]
    data = write("tosses.csv", "y\n" + "1\n" * 3 + "0\n" * 7)
    expected = workbench.check(THETA, **COIN).to_dict()["parameters"]
    for given in (["--data", data], ["--counts", "yes=3,no=7"]):
        found = cli("check", *files, *given, *COIN_OPTIONS).json
        assert (found["check"], found["chains"], found["parameters"]) == ("pass", 4, expected)
    assert "--data FILE" in cli("check", *files, *COIN_OPTIONS).err
    assert "copies" in coin([files[0], files[0]]).reason


def test_cmdstan_files_joined_and_compressed():
    assert same(coin(write("all.csv.gz", gzip.compress("".join(map(stan, THETA)).encode()))))


@pytest.mark.parametrize("adapted", [True, False])
def test_saved_warm_up_is_left_out(adapted):
    settings = "#   num_warmup = 100\n#   save_warmup = true\n#   thin = 3\n"
    result = coin(write("out.csv", stan(THETA[0], "theta", settings, 34, adapted)))
    assert same(result, THETA[0])
    assert "34 warm-up draws" in repr(result)


@pytest.mark.parametrize(
    ("opening", "row"),
    [
        ("# method = variational\nlp__,log_p__,log_g__,theta\n# eta = 1\n0,0,0,0.3\n", "0,-7,-1,"),
        ("# method = pathfinder\nlp_approx__,lp__,path__,theta\n", "-0.5, -6.7, 1, "),
        ("# method = laplace\nlog_p__,log_q__,theta\n", "-7,-1,"),
    ],
)
def test_stans_approximations(opening, row):
    assert same(coin(write("o.csv", opening + "".join(f"{row}{x}\n" for x in THETA[0]))), THETA[0])


def test_cmdstan_output_that_a_spreadsheet_saved_again():
    lines = stan(THETA[0], "THETA", warm_up=5).replace(",", ";").splitlines()
    padded = [f'"{line}";;' if line.startswith("#") else line or ";;" for line in lines]
    assert same(coin(write("out.csv", "\r\n".join(padded))), THETA[0])


def test_a_blank_row_is_not_held_against_the_sampler():
    with pytest.raises(InputError, match="row 4"):
        coin(write("draws.csv", "theta\n0.1\n0.2\n\n" + "0.3\n" * 9))


def test_files_that_cmdstan_wrote(published):
    nuts, advi = (
        coin(published / f"cmdstan_bernoulli{name}.csv", counts={"yes": 2, "no": 8})
        for name in ("", "_advi")
    )
    assert (nuts.check, nuts.chains, nuts.draws, advi.draws) == ("inconclusive", 1, 1000, 1000)
    drawn = pd.read_csv(published / "cmdstan_bernoulli.csv", comment="#").theta
    expected = stats.kstest(drawn, stats.beta(3, 9).cdf).statistic
    assert nuts.kolmogorov_distance == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (stan(THETA[0]) + "-7,0.", "row 1010"),
        (stan([], warm_up=20), "ends before its first draw"),
        (stan(THETA[0]).replace("sample", "optimize"), "not draws"),
        (stan(THETA[0, :900]), "has 1,000 draws and b.csv has 900"),
    ],
    ids=["cut", "warm-up", "optimize", "short"],
)
def test_unfinished_stan_output_is_refused(text, complaint):
    with pytest.raises(InputError, match=complaint):
        coin([write("a.csv", stan(THETA[1])), write("b.csv", text)])


@pytest.mark.parametrize(
    ("index", "chain"), [("CODAindex.txt", "CODAchain{}.txt"), ("jags.ind", "jags{}.out")]
)
def test_coda(index, chain):
    write(index, "deviance 1 1000\ntheta\t1001\t2000\n")
    chains = [
        write(chain.format(at), "".join(f"{i % 1000 + 501}  {x}\n" for i, x in enumerate(values)))
        for at, values in enumerate(np.hstack([THETA + 9, THETA]), 1)
    ]
    assert all(same(coin(given)) for given in ([index, *chains], index, chains))
    assert same(coin([chains[0], index]), THETA[0])
    write(index, "theta 1 3000\n")
    with pytest.raises(InputError, match="same run"):
        coin(index)


def test_tables_with_no_chain_column():
    files = [f"{at}.csv" for at in range(4)]
    for file, chain in zip(files, THETA, strict=True):
        pd.DataFrame({"theta": chain}).to_csv(file)
    assert same(coin(files))
    assert "1 chain of 1,000 draws" in repr(coin(files[0]))


def test_rows_are_put_in_order_of_chain_and_draw():
    chain, draw = np.indices(THETA.shape).reshape(2, -1)
    table = pd.DataFrame({"run": chain, ".iteration": draw, "theta": THETA.ravel()})
    shuffled = table.sample(frac=1, random_state=0)
    assert same(workbench.check(shuffled, map={"run": "chain", "theta": "p"}, **COIN))
    with pytest.raises(InputError, match="COLUMN=chain"):
        coin(shuffled)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_encoding_applies_to_draws_that_are_not_utf_8(encoding):
    text = "thêta\n" + "\n".join(map(str, THETA[0]))
    data = write("tosses.csv", ("côté\n" + "1\n" * 3 + "0\n" * 7).encode(encoding))
    for content in (text.encode(encoding), text.encode()):
        options = {"map": {"thêta": "p"}, "encoding": encoding, "alpha": 1e-5}
        result = workbench.check(write("draws.csv", content), data, "beta-bernoulli", **options)
        assert same(result, THETA[0])


def test_stan_numbers_a_vectors_entries_by_position():
    file = write("out.csv", stan(SHARES.reshape(-1, 3), "theta.1,theta.2,theta.3"))
    result = assert_posterior(file, map={"theta": "p"}, **DIE | {"counts": {3: 30, 1: 10, 2: 3}})
    assert "taken as 3, 1, 2" in repr(result)
    by_entry = {"theta.1": "p[1]", "theta.2": "p[2]", "theta.3": "p[0]"}
    assert_posterior(file, map=by_entry, **DIE)
    with pytest.raises(InputError, match="number all 4"):
        workbench.check(file, map={"theta": "p"}, **DIE | {"counts": dict.fromkeys("abcd", 1)})


@pytest.mark.parametrize(
    ("dimension", "points", "order"),
    [
        ("p_dim_0", [0, 1, 2], [0, 1, 2]),
        ("face", None, [0, 1, 2]),
        ("face", ["0", "1", "2"], [2, 0, 1]),
        ("face", [2, 1, 0], [1, 0, 2]),
    ],
)
def test_an_automatic_index_is_not_taken_for_labels(dimension, points, order):
    assert_posterior(netcdf(SHARES[..., order], [dimension], points and {dimension: points}), **DIE)


@pytest.mark.parametrize(
    ("points", "complaint"),
    [
        (list("xyz"), "the model has 1, 2, 0"),
        ([10, 20, 30], "the model has 1, 2, 0"),
        ([0, 1, 2], "labels or positions"),
    ],
)
def test_labels_that_match_nothing_or_read_two_ways_are_refused(points, complaint):
    with pytest.raises(InputError, match=complaint):
        workbench.check(netcdf(SHARES, ["face"], {"face": points}), **DIE)


def test_the_ways_out_of_two_readings_work():
    file = netcdf(SHARES, ["face"], {"face": [0, 1, 2]})
    assert_posterior(file, map={"p[0]": "p[1]", "p[1]": "p[2]", "p[2]": "p[0]"}, **DIE)
    table = pd.DataFrame(SHARES.reshape(-1, 3), columns=["p[0]", "p[1]", "p[2]"])
    assert_posterior(table, map={"p[0]": "p[1]", "p[1]": "p[2]", "p[2]": "p[0]"}, **DIE)
    labelled = netcdf(SHARES[..., [2, 0, 1]], ["face"], {"face": [0, 1, 2]})
    assert_posterior(labelled, categories=["0", "1", "2"], **DIE)


def test_only_the_posterior_group_is_read():
    file = netcdf(THETA, [])
    unreadable = xr.Dataset({"t": ("k", [1.0], {"units": "days since never"})})
    unreadable.to_netcdf(file, "a", group="observed_data", engine="h5netcdf")
    assert same(workbench.check(file, **COIN))
    unreadable.to_netcdf(file, group="prior", engine="h5netcdf")
    with pytest.raises(InputError, match="no posterior group; it has prior"):
        workbench.check(file, **COIN)


def test_a_covariance_as_a_matrix():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(12, 3)) @ rng.normal(size=(3, 3))
    prior = {"mean": 0, "kappa": 1, "nu": 6, "scale": 2}
    total = rows.sum(axis=0)
    scale = 2 * np.eye(3) + rows.T @ rows - np.outer(total, total) / 13
    covariance = stats.invwishart(18, scale).rvs(4000, rng)
    mean = total / 13 + np.matvec(np.linalg.cholesky(covariance / 13), rng.normal(size=(4000, 3)))
    model = {"data": pd.DataFrame(rows, columns=list("xyz")), "prior": prior, "alpha": 1e-5}
    model["model"] = "multivariate-gaussian"
    chains = {"mean": mean.reshape(4, -1, 3), "covariance": covariance.reshape(4, -1, 3, 3)}
    assert_posterior(chains, **model)
    assert_posterior({"mean": mean, "covariance": covariance}, **model)
    axes = {"mean": ["a"], "covariance": ["a", "b"]}
    labelled = {k: (["chain", "draw", *axes[k]], v) for k, v in chains.items()}
    reordered = xr.Dataset(labelled, {"a": list("xyz"), "b": list("xyz")}).isel(a=[2, 0, 1])
    assert_posterior(reordered, **model)
    names = [f"mean.{i}" for i in "123"] + [f"S.{i}.{j}" for j in "123" for i in "123"]
    file = write("out.csv", stan(np.hstack([mean, covariance.reshape(-1, 9)]), ",".join(names)))
    assert_posterior(file, map={"S": "covariance"}, **model)
    with pytest.raises(InputError, match="must be symmetric"):
        workbench.check({"mean": mean, "covariance": np.linalg.cholesky(covariance)}, **model)


def test_a_transition_matrix_is_read_by_rows():
    rng = np.random.default_rng(0)
    rows = np.stack([rng.dirichlet(a, (4, 1000)) for a in ([4, 3], [2, 1])], axis=2)
    model = {"data": list("aaaabab"), "model": "markov-chain", "prior": "uniform", "alpha": 1e-5}
    assert_posterior({"transition": rows}, **model)
    assert workbench.check({"transition": rows.mT}, **model).check == "fail"


def test_draws_of_some_parameters_say_what_went_unchecked():
    model = {"data": HEIGHTS, "model": "gaussian", "alpha": 1e-5}
    result = workbench.check({"mean": MU, "sigma": SIGMA}, **model)
    assert (result.check, result.unchecked, result.unused) == ("pass", ["variance"], ["sigma"])
    assert result.reason.startswith("The draws of mean match")
    assert "lack variance, which went unchecked" in repr(result)
    assert workbench.check({"sd": SIGMA}, **model).unchecked == ["mean"]
    assert "sd is shifted" in workbench.check({"sd": 1.3 * SIGMA}, **model).reason
    assert workbench.check({"p[2]": SHARES[..., 1]}, **DIE).unchecked == ["p[1]", "p[0]"]
    with pytest.raises(AssertionError, match="partial=True"):
        assert_posterior({"mean": MU}, **model)
    assert_posterior({"mean": MU}, partial=True, **model)


def test_a_derived_column_is_checked_beside_the_free_one():
    draws = {"mean": MU, "variance": SIGMA**2, "sd": SIGMA**2}
    assert workbench.check(draws, HEIGHTS, "gaussian").reason.startswith("sd ")


@pytest.mark.parametrize(
    ("draws", "complaint"),
    [
        ({"p": SHARES}, r"shape \(chains, draws\)"),
        ({"p": [[0.1, 0.2], [0.3]]}, "chains of one length"),
        ({"p": THETA.T}, "at least 8 draws"),
        ({"p": []}, "at least 8 draws"),
        (Path("absent.csv"), "absent.csv"),
    ],
)
def test_misshapen_draws_are_refused(draws, complaint):
    with pytest.raises(InputError, match=complaint):
        workbench.check(draws, **COIN)

"""A curve through noisy points: y ~ N(Σ legendre[k] Pₖ(x), variance).

The Pₖ are Legendre polynomials, scaled to mean square 1 over the range of x, which keeps the
arithmetic stable at any degree and offset. `coefficient[k]`, of xᵏ, is derived from them.
The prior is variance ~ InvGamma(alpha, scale beta), legendre ~ N(mean, variance / kappa).
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from workbench.core import (
    LOG_2PI,
    Array,
    Belief,
    Estimate,
    Exact,
    InputError,
    Pairs,
    Parameter,
    Parametric,
    Sampleable,
    Scaled,
    Setup,
    Statistics,
    Status,
    StudentT,
    Values,
    counted,
    one,
    quietly,
)
from workbench.core.arrays.matrices import invert_triangle, log_determinant, read_positive_definite
from workbench.core.arrays.records import blocks, take
from workbench.core.family import standard_log_density
from workbench.core.parameters import sorted_by

from ..gaussian.normal_sample import SD, VARIANCE, sd_as_variance, variance_interval, with_sd
from .curves import Basis, Curve, CurveBelief, Triangle, triangle_of

HIGHEST_DEGREE = 20
ROUNDING = 1e-13
ROWS_AT_ONCE = 2**14
"""So that the factorisation stays in the cache."""


@dataclass(frozen=True)
class Polynomial(Exact[Triangle, CurveBelief], Sampleable[Triangle, CurveBelief]):
    """A polynomial regression of y on x, of any degree."""

    name = "polynomial"
    layout = Pairs()
    example_truth: ClassVar = {"coefficient": [1, 2], "variance": 0.25}
    own_basis = ("legendre",)

    degree: int
    span: tuple[float, float]

    @classmethod
    def build(cls, setup: Setup) -> "Polynomial":
        setup.allow(options=("degree", "range"))
        degree = setup.whole_option("degree", 1, 0, HIGHEST_DEGREE)
        if "range" in setup.options or setup.observations is None:
            low, high = Parameter("range", labels=("from", "to")).read(
                setup.options.get("range", [-1, 1])
            )[0]
            if low >= high:
                raise InputError("range must be two numbers, the smaller first.")
        else:
            low, high = setup.observations[:, 0].min(), setup.observations[:, 0].max()
        return cls(degree, (float(low), float(high if high > low else low + max(abs(low), 1))))

    @classmethod
    def build_truth(cls, setup: Setup, given: Mapping[str, Any]) -> "Polynomial":
        """The truth has the degree of its own coefficients, whatever the model's."""
        return replace(cls.build(setup), degree=np.size(given.get("coefficient", 0)) - 1)

    def alternatives(self) -> dict[str, Parametric[Any]]:
        highest = min(max(self.degree + 2, 5), HIGHEST_DEGREE)
        return {f"degree {degree}": replace(self, degree=degree) for degree in range(highest + 1)}

    def alternative_statistics(self, observations: Array, weights: Array) -> list[Statistics]:
        """A lower degree has the first terms of a higher, so the rows are read once."""
        *_, richest = versions = self.alternatives().values()
        data = richest.statistics(observations, weights)
        factors = (data.factor[..., [*range(top + 1), -1]] for top in range(len(versions)))
        return [replace(data, factor=triangle_of(factor)) for factor in factors]

    # The model

    @cached_property
    def basis(self) -> Basis:
        return Basis(self.span, self.degree)

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        terms = tuple(map(str, range(self.degree + 1)))
        powers = (f"coefficient of x^{power}" for power in terms[2:])
        words = "intercept", "coefficient of x" if self.degree > 1 else "slope", *powers
        return (
            Parameter("coefficient", labels=terms, derived=True, words=words),
            VARIANCE,
            SD,
            Parameter("legendre", labels=terms, words="Legendre coefficient {}"),
        )

    @property
    def slope(self) -> str:
        return self.parameters[0].columns[1] if self.degree == 1 else ""

    def derive(self, values: Values) -> Values:
        return with_sd(values) | {"coefficient": values["legendre"] @ self.basis.to_powers.T}

    def from_derived(self, values: Values) -> Values:
        implied = {"variance": values["sd"] ** 2} if "sd" in values else {}
        if "coefficient" in values:
            implied["legendre"] = values["coefficient"] @ invert_triangle(self.basis.to_powers).T
        return implied

    def read_values(self, given: Mapping[str, Any]) -> Values:
        (_, powers), (_, variance) = sorted_by(
            ["coefficient", "variance"], sd_as_variance(given), "parameter"
        )
        return self.derive(
            self.from_derived({"coefficient": self.parameters[0].read(powers)})
            | {"variance": VARIANCE.read(variance)}
        )

    def distribution(self, values: Values) -> Curve:
        return Curve(self.span, self.degree, values["legendre"], np.sqrt(values["variance"]))

    def textbook_model(self, prior: CurveBelief, rows: Array) -> Any:
        import pymc as pm

        from .._shared.pymc_laws import PowerLaw

        (x, y), to_powers = rows.T, self.basis.to_powers
        with pm.Model(coords={"term": self.parameters[0].labels}) as model:
            if prior.beta:
                variance = pm.InverseGamma("variance", prior.alpha, prior.beta)
                root = np.linalg.qr((to_powers @ prior.doubt).T, mode="r")
                root = pm.math.sqrt(variance) * (root.T * np.sign(root.diagonal()))
                coefficient = pm.MvNormal(
                    "coefficient", to_powers @ prior.mean, chol=root, dims="term"
                )
            else:
                variance = PowerLaw("variance", -1)
                coefficient = pm.Flat("coefficient", dims="term")
            sd = pm.Deterministic("sd", pm.math.sqrt(variance))
            pm.Normal("y", np.vander(x, self.degree + 1, True) @ coefficient, sd, observed=y)
            pm.Deterministic("legendre", invert_triangle(to_powers) @ coefficient, dims="term")
        return model

    def statistics(self, observations: Array, weights: Array) -> Triangle:
        x, y = np.moveaxis(observations.reshape(*weights.shape, 2), -1, 0)
        factor = np.zeros((len(weights), self.degree + 2, self.degree + 2))
        for part in blocks(weights.shape[-1], ROWS_AT_ONCE):
            rows = np.concatenate([self.basis.at(x[:, part]), y[:, part, None]], axis=-1)
            factor = triangle_of(factor, rows * np.sqrt(weights[:, part, None]))
        ends = x.min(axis=-1, initial=np.inf), x.max(axis=-1, initial=-np.inf)
        return Triangle(weights.sum(axis=-1), factor, *ends)

    def merge(self, first: Triangle, second: Triangle) -> Triangle:
        ends = np.minimum(first.low, second.low), np.maximum(first.high, second.high)
        return Triangle(first.n + second.n, triangle_of(first.factor, second.factor), *ends)

    def describe(self, data: Triangle) -> str:
        low, high = data.low[0], data.high[0]
        where = f"= {low:.10g}" if low == high else f"in [{low:.10g}, {high:.10g}]"
        with_x = f" with x {where}" if data.n[0] else ""
        return f"{counted(data.n[0], 'point')}{with_x}, at degree {self.degree}"

    @quietly
    def log_likelihood(self, values: Values, data: Triangle) -> Array:
        variance, squares = values["variance"], data.squared_residuals(values["legendre"])
        finite = -(data.n * (LOG_2PI + np.log(variance)) + squares / variance) / 2
        return np.where(variance == 0, np.inf, finite)

    @quietly
    def mean_squared_error(self, values: Values, data: Triangle) -> Array:
        return data.squared_residuals(values["legendre"]) / data.n

    # Maximum likelihood

    def _fits_exactly(self, data: Triangle) -> Array:
        rounding = ROUNDING / 10 * np.linalg.norm(data.factor[..., -1], axis=-1)
        return (data.factor[:, -1, -1] <= rounding) | (data.n <= self.degree + 1)

    @quietly
    def _least_squares(self, data: Triangle) -> tuple[Array, Array, Array]:
        """The weights, the root of their covariance over the noise's, and the residual squares."""
        root, sizes = data.factor[:, :-1, :-1], np.linalg.svdvals(data.factor[:, :-1, :-1])
        determined = sizes[:, -1] > ROUNDING * sizes[:, 0]
        doubt = invert_triangle(np.where(determined[:, None, None], root, np.nan))
        squares = data.factor[:, -1, -1] ** 2 * ~self._fits_exactly(data)
        weights = np.matvec(doubt, data.factor[:, :-1, -1])
        return weights, doubt, np.where(determined, squares, np.nan)

    @quietly
    def max_likelihood(self, data: Triangle, level: float) -> Estimate:
        weights, doubt, squares = self._least_squares(data)
        df = np.where(squares > 0, data.n - self.degree - 1, np.nan)
        values = self.derive({"legendre": weights, "variance": squares / data.n})
        lower, upper = variance_interval(squares, df, level)
        for name, root in [("legendre", doubt), ("coefficient", self.basis.to_powers @ doubt)]:
            errors = np.linalg.norm(root, axis=-1) * np.sqrt(squares / df)[:, None]
            lower[name], upper[name] = StudentT(df[:, None], values[name], errors).interval(level)
        status = Status.unless(
            (
                np.isnan(squares),
                "undefined",
                f"Degree {self.degree} needs {self.degree + 1} distinct values of x.",
            ),
            (
                squares == 0,
                "boundary",
                "The curve passes through every point, so the ML variance is 0.",
            ),
        )
        return Estimate(
            values, lower, upper, "Student t and chi-square", status, {"variance": squares / df}
        )

    def unit_errors(self, values: Values) -> Values:
        """For x spread evenly over its range, where the basis is orthonormal."""
        sd = np.sqrt(values["variance"])
        return {
            "coefficient": sd[:, None] * np.linalg.norm(self.basis.to_powers, axis=-1),
            "variance": np.sqrt(2) * sd**2,
            "sd": sd / np.sqrt(2),
            "legendre": sd[:, None] * np.ones(self.degree + 1),
        }

    def normal_approximation(
        self, values: Values, data: Triangle, scores: Array
    ) -> tuple[Values, Array]:
        variance, doubt = values["variance"], self._least_squares(data)[1]
        root, error = doubt * np.sqrt(variance)[:, None, None], variance * np.sqrt(2 / data.n)
        points = {
            "variance": variance + error * scores[..., 0],
            "legendre": values["legendre"] + np.matvec(root, scores[..., 1:]),
        }
        return points, standard_log_density(scores) - log_determinant(root) - np.log(error)

    def profile(self, data: Triangle, column: int, grid: Array) -> Values | None:
        weights, doubt, _ = self._least_squares(data)
        if column > self.degree + 2:
            return None
        if column > self.degree:
            return {"legendre": weights, "variance": grid ** (column - self.degree)}
        row = self.basis.to_powers[column]
        pull = doubt[0] @ (row @ doubt[0])
        moved = weights + np.outer(grid - weights @ row, pull / (row @ pull))
        return {"legendre": moved, "variance": data.squared_residuals(moved) / data.n}

    def plug_in_risk_has_variance(self, n: int) -> bool:
        return n > 4 * self.degree + 5

    # Exact Bayes

    def presets(self) -> dict[str, Belief]:
        """The density is ∝ variance^−(alpha + 1 + terms / 2) once kappa and beta are zero."""
        terms = self.degree + 1
        reference = CurveBelief(
            np.zeros((1, terms)), np.zeros((1, terms, terms)), one(-terms / 2), one(0), self.span
        )
        return {"reference": reference, "weak": Scaled(self._weak_prior)}

    @quietly
    def _weak_prior(self, data: Triangle) -> CurveBelief:
        """Each term may be about as large as the spread of y. The share of that spread which is
        noise is the most probable one, where any size of noise is as likely as another."""
        terms, fits = self.degree + 1, len(data.n)
        mean = np.zeros((fits, terms))
        mean[:, 0] = np.nan_to_num(data.factor[:, 0, -1] / data.factor[:, 0, 0])
        spread = np.square(data.factor[:, 1:, -1]).sum(axis=-1) / data.n
        spread = np.where(spread > (ROUNDING * mean[:, 0]) ** 2, spread, np.nan)

        def prior(share: Array, fit: Array) -> CurveBelief:
            root = np.sqrt(share)[:, None, None] * np.eye(terms)
            return CurveBelief(mean[fit], root, np.ones(len(fit)), share * spread[fit], self.span)

        shares, best = np.logspace(0, -24, 49), np.empty(fits, int)
        # A curve through every point gains evidence without end as the noise vanishes.
        least = np.where(self._fits_exactly(data), data.n**-2.0, 0).clip(max=1)
        for part in blocks(fits, 256):
            share, fit = map(np.ravel, np.meshgrid(shares, np.arange(fits)[part]))
            height = self.log_evidence(prior(share, fit), take(data, fit)) + np.log(share) / 2
            height[np.isnan(height) | (share < least[part].repeat(len(shares)))] = -np.inf
            best[part] = height.reshape(-1, len(shares)).argmax(axis=1)
        return prior(shares[best], np.arange(fits))

    @property
    def prior_keys(self) -> tuple[Parameter, ...]:
        return (
            Parameter("mean", labels=self.parameters[0].labels),
            Parameter("kappa"),
            Parameter("alpha", 0),
            Parameter("beta", 0),
        )

    def prior_from(self, keys: Mapping[str, Any]) -> CurveBelief:
        mean, _, alpha, beta = self.read_keys(
            {**keys, "kappa": 0} if "kappa" in keys else keys
        ).values()
        kappa = read_positive_definite("kappa", keys["kappa"], self.degree + 1)
        return CurveBelief(mean, np.linalg.cholesky(kappa, upper=True), alpha, beta, self.span)

    def posterior(self, prior: CurveBelief, data: Triangle) -> CurveBelief:
        """The prior acts as more rows of data."""
        factor = data.with_rows(prior.root, prior.mean)
        mean = np.matvec(invert_triangle(factor[:, :-1, :-1]), factor[:, :-1, -1])
        # With no prior to hold it up, a variance must not be made of rounding errors.
        if (no_residual := prior.beta == 0).any():
            no_residual = no_residual & ~(self._least_squares(data)[2] > 0)
        return CurveBelief(
            mean,
            factor[:, :-1, :-1],
            prior.alpha + data.n / 2,
            np.where(no_residual, 0, prior.beta + factor[:, -1, -1] ** 2 / 2),
            self.span,
        )

    def predictive(self, belief: CurveBelief) -> Curve:
        return Curve(
            self.span,
            self.degree,
            belief.mean,
            np.sqrt(belief.beta / belief.alpha),
            2 * belief.alpha,
            belief.doubt,
        )

    @quietly
    def log_evidence(self, prior: CurveBelief, data: Triangle) -> Array:
        gain = self.posterior(prior, data).log_normaliser() - prior.log_normaliser()
        return gain - data.n * LOG_2PI / 2

    # MCMC

    @property
    def compiled_as(self) -> "Polynomial":
        return replace(self, span=(-1, 1))

    def sampler_inputs(self, prior: CurveBelief, data: Triangle) -> dict[str, Array]:
        """Work from a ridge fit, in the directions that the design whitens. The ridge is the
        prior's weakest precision, and serves only where x leaves a direction free."""
        ridge = np.linalg.svdvals(prior.root)[:, -1, None, None] * np.eye(self.degree + 1)
        factor = data.with_rows(ridge, prior.mean)
        steps = invert_triangle(factor[:, :-1, :-1])
        centre = np.matvec(steps, factor[:, :-1, -1])
        squares = data.squared_residuals(centre)
        unit = np.sqrt(np.maximum(squares, 2 * prior.beta) / np.maximum(data.n, 2 * prior.alpha))
        residuals = data.factor[..., -1] - np.matvec(data.factor[..., :-1], centre)
        return {
            "centre": centre,
            "steps": steps,
            "unit": unit,
            "alpha": prior.alpha,
            "beta": prior.beta / unit**2,
            "prior_rows": prior.root @ steps,
            "prior_residuals": np.matvec(prior.root, prior.mean - centre) / unit[:, None],
            "n": data.n,
            "rows": data.factor[..., :-1] @ steps,
            "residuals": residuals / unit[:, None],
        }

    def pymc_model(self, given: Any) -> None:
        import pymc as pm

        log_sd = pm.Flat("log_sd", shape=given.n.shape)
        steps = pm.Flat("weight_steps", shape=given.centre.shape)
        per_sd = pm.math.exp(-log_sd)

        def squares(rows: Any, residuals: Any) -> Any:
            return (((rows * steps[:, None]).sum(axis=2) - residuals * per_sd[:, None]) ** 2).sum(
                axis=1
            )

        of_variance = -2 * given.alpha * log_sd - given.beta * per_sd**2
        pm.Potential("prior", of_variance - squares(given.prior_rows, given.prior_residuals) / 2)
        pm.Potential("likelihood", -given.n * log_sd - squares(given.rows, given.residuals) / 2)
        sd = given.unit / per_sd
        pm.Deterministic(
            "legendre", given.centre + sd[:, None] * (given.steps * steps[:, None]).sum(axis=2)
        )
        pm.Deterministic("variance", sd**2)

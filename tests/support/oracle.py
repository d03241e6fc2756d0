"""A reference implementation of the models on SciPy's distributions, independent of the kernels."""

import numpy as np
from scipy import stats

CURVES = {
    "constant": lambda x, mu: mu + 0 * x,
    "line": lambda x, intercept, slope: intercept + slope * x,
    "sinusoid": lambda x, amplitude, period, phase, offset: amplitude * np.sin(2 * np.pi * x / period + phase) + offset,
    "polynomial": lambda x, c0, c1, c2: c0 + c1 * x + c2 * x**2,
    "exponential-decay": lambda x, amplitude, rate, plateau: amplitude * np.exp(-rate * x) + plateau,
    "exponential-growth": lambda x, amplitude, rate: amplitude * np.exp(rate * x),
    "power-law": lambda x, amplitude, exponent: amplitude * x**exponent,
    "michaelis-menten": lambda x, vmax, km: vmax * x / (km + x),
    "dose-response": lambda x, bottom, top, ec50, hill: bottom + (top - bottom) / (1 + (x / ec50) ** hill),
    "logistic-growth": lambda x, capacity, rate, midpoint: capacity / (1 + np.exp(-rate * (x - midpoint))),
    "gaussian-peak": lambda x, amplitude, centre, width, offset: (
        amplitude * np.exp(-((x - centre) ** 2) / (2 * width**2)) + offset
    ),
}

# Parameters that are well identified by x from 0.5 to 10 with a noise SD of 0.3.
TRUE_VALUES = {
    "constant": {"mu": 3},
    "line": {"intercept": 2, "slope": 0.7},
    "sinusoid": {"amplitude": 2, "period": 3.1, "phase": 1, "offset": 5},
    "polynomial": {"c0": 4, "c1": -1, "c2": 0.15},
    "exponential-decay": {"amplitude": 8, "rate": 0.5, "plateau": 2},
    "exponential-growth": {"amplitude": 2, "rate": 0.2},
    "power-law": {"amplitude": 3, "exponent": 0.6},
    "michaelis-menten": {"vmax": 10, "km": 2},
    "dose-response": {"bottom": 2, "top": 10, "ec50": 4, "hill": 4},
    "logistic-growth": {"capacity": 10, "rate": 0.9, "midpoint": 3},
    "gaussian-peak": {"amplitude": 6, "centre": 5, "width": 1.2, "offset": 2},
}


def create_scipy_prior(text):
    family, arguments = text.rstrip(")").split("(")
    a, b = [*map(float, arguments.split(",")), None][:2]
    return {
        "uniform": lambda: stats.uniform(a, b - a),
        "loguniform": lambda: stats.loguniform(a, b),
        "normal": lambda: stats.norm(a, b),
        "halfnormal": lambda: stats.halfnorm(0, a),
        "lognormal": lambda: stats.lognorm(b, scale=np.exp(a)),
        "cauchy": lambda: stats.cauchy(a, b),
        "exponential": lambda: stats.expon(0, a),
        "gamma": lambda: stats.gamma(a, scale=b),
        "beta": lambda: stats.beta(a, b),
    }[family]()


def create_components(likelihood, curve, error, sigma, sigma_bad=None, f_bad=0.5, nu=None, mu_bad=None):
    """Return (weight, distribution) of the inlier component, then of the outlier component if there is one."""
    scale = np.hypot(error, sigma)
    if likelihood == "cauchy":
        return [(1, stats.cauchy(curve, scale))]
    if likelihood == "student-t":
        return [(1, stats.t(nu, curve, scale))]
    if likelihood == "gaussian":
        return [(1, stats.norm(curve, scale))]
    outlier_distribution = stats.norm(mu_bad if likelihood == "background" else curve, np.hypot(error, sigma_bad))
    return [(1 - f_bad, stats.norm(curve, scale)), (f_bad, outlier_distribution)]


def compute_component_terms(curve, likelihood, values, x, y, error=0, limit=0):
    """Return each component's term of each point's likelihood, shape (component, point, draw)."""
    x, y, error, limit = (np.broadcast_to(column, len(y))[:, None] for column in (x, y, error, limit))
    mean = CURVES[curve](x, **{name: values[name] for name in TRUE_VALUES[curve]})
    noise = {name: value for name, value in values.items() if name not in TRUE_VALUES[curve]}
    return np.array(
        [
            weight
            * (
                np.select([limit < 0, limit > 0], [distribution.cdf(y), distribution.sf(y)], distribution.pdf(y))
                if limit.any()
                else distribution.pdf(y)
            )
            for weight, distribution in create_components(likelihood, mean, error, **noise)
        ]
    )


def compute_log_posterior(curve, likelihood, priors, values, *data, **options):
    with np.errstate(all="ignore"):
        log_densities = np.log(compute_component_terms(curve, likelihood, values, *data, **options).sum(axis=0)).sum(
            axis=0
        )
        log_densities += sum(create_scipy_prior(text).logpdf(values[name]) for name, text in priors.items())
    for greater, lesser in (("sigma_bad", "sigma"), ("top", "bottom")):
        if greater in values:
            log_densities[values[greater] <= values[lesser]] = -np.inf
    return np.nan_to_num(log_densities, nan=-np.inf, neginf=-np.inf)


def integrate_on_grid(axes, log_density):
    """Return the grid points and their posterior masses by the trapezoidal rule."""
    points = dict(zip(axes, (values.ravel() for values in np.meshgrid(*axes.values(), indexing="ij")), strict=True))
    cell_widths = [np.diff(np.r_[axis[0], (axis[1:] + axis[:-1]) / 2, axis[-1]]) for axis in axes.values()]
    log_densities = log_density(points)
    masses = (
        np.exp(log_densities - log_densities.max()) * np.prod(np.meshgrid(*cell_widths, indexing="ij"), axis=0).ravel()
    )
    return points, masses / masses.sum()

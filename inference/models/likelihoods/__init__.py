"""The registry of likelihoods. Importing it does not import numba.

A new likelihood is one module here and one entry in `LIKELIHOODS`. A new `Density` also needs its kernel and a
dispatch line in `kernels.likelihoods`.
"""

from inference.core.errors import InputError
from inference.models.likelihoods.background import BACKGROUND
from inference.models.likelihoods.base import THRESHOLD_SIZES, Likelihood
from inference.models.likelihoods.cauchy import CAUCHY
from inference.models.likelihoods.gaussian import GAUSSIAN
from inference.models.likelihoods.good_bad import GOOD_BAD
from inference.models.likelihoods.mixture import MIXTURE
from inference.models.likelihoods.student_t import STUDENT_T

__all__ = ["LIKELIHOODS", "NOISE_PARAMETER_NAMES", "THRESHOLD_SIZES", "Likelihood", "get_likelihood"]

LIKELIHOODS = {
    likelihood.name: likelihood for likelihood in (MIXTURE, GAUSSIAN, STUDENT_T, CAUCHY, GOOD_BAD, BACKGROUND)
}
NOISE_PARAMETER_NAMES = frozenset(name for likelihood in LIKELIHOODS.values() for name in likelihood.row_names)


def get_likelihood(name: str) -> Likelihood:
    """Return the likelihood `name`, or raise `InputError`."""
    if name not in LIKELIHOODS:
        raise InputError(f"There is no likelihood {name!r}. Choose one of: {', '.join(LIKELIHOODS)}.")
    return LIKELIHOODS[name]

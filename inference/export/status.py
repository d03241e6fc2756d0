"""The convergence status of a result, and the warning that every export of an unconverged result contains."""

from inference.results.result import Result


def get_status(fit: Result) -> str:
    return "converged" if fit.converged else "not converged" if fit.final else "provisional"


def format_status_warning(fit: Result) -> str:
    """Return "" if `fit` has converged."""
    if fit.converged:
        return ""
    cause = "the sampler missed its targets" if fit.final else "sampling had not finished"
    return f"{get_status(fit).upper()}: {cause}."

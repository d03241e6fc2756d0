"""Diagnostic checks that run on every fit, because a robust likelihood can hide a misspecified model.

A check is a function of (group, analysis) that yields an `AnalysisWarning` for each problem that it detects.
"""

import numpy as np

from inference.core.errors import AnalysisWarning
from inference.options.analysis import Analysis
from inference.results.checks import estimates, priors, residuals
from inference.results.group_result import GroupResult

CHECKS = (
    estimates.check_convergence,
    estimates.check_multimodality,
    estimates.check_identifiability,
    estimates.check_observation_count,
    estimates.check_ties,
    estimates.check_outlier_fraction,
    priors.check_priors,
)


def run_checks(group: GroupResult, analysis: Analysis) -> list[AnalysisWarning]:
    """Return the warnings of `CHECKS` for one group, followed by those about its residuals."""
    with np.errstate(all="ignore"):
        warnings = [warning for run_check in CHECKS for warning in run_check(group, analysis)]
        # Residuals are not informative if a prior biases the curve, or if an alternative curve is credible.
        if not any(warning.code in ("prior-conflict", "rival-fits") for warning in warnings):
            warnings += residuals.check_residuals(group, analysis)
    return warnings

"""The good-bad likelihood: g Normal(curve, sigma) + (1 - g) Normal(curve, sigma_bad), with one uniform g a point.

Each g integrates out exactly, which leaves the mixture with f_bad = 1/2.
"""

from dataclasses import replace

from inference.models.likelihoods.mixture import MIXTURE, SIGMA, SIGMA_BAD
from inference.models.priors import create_prior

GOOD_BAD = replace(
    MIXTURE,
    name="good-bad",
    label="Good-bad",
    description="Any point is as likely to be bad as good, before you see it.",
    # Half of all points count as bad, so for clean data the ratio sigma_bad / sigma must be able to reach 1.
    parameters=(SIGMA, replace(SIGMA_BAD, create_default_prior=lambda _: create_prior("loguniform", 1, 100))),
    constants={"f_bad": 0.5},
    thresholds=(0.9, 0.982, 0.992, 0.995, 0.996, 0.99),
    rules=("probability", "goodness"),
)

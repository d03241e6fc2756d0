"""Curves, likelihoods and priors, and the `Model` that combines them into a posterior density."""

from typing import TYPE_CHECKING

from inference.core.interface import create_lazy_getattr

if TYPE_CHECKING:
    from inference.models.curves import CURVES, Curve
    from inference.models.layout import ParameterLayout
    from inference.models.likelihoods import LIKELIHOODS
    from inference.models.likelihoods.base import Likelihood
    from inference.models.model import Model
    from inference.models.predictor import Predictor
    from inference.models.priors import FAMILIES, Prior, parse_prior
    from inference.models.specification import ModelSpec

__all__ = [
    "CURVES",
    "FAMILIES",
    "LIKELIHOODS",
    "Curve",
    "Likelihood",
    "Model",
    "ModelSpec",
    "ParameterLayout",
    "Predictor",
    "Prior",
    "parse_prior",
]

__getattr__ = create_lazy_getattr(__name__)

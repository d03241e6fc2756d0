"""Analyses of a finished fit: model comparison, prior sensitivity, predictive simulation and previews."""

from typing import TYPE_CHECKING

from inference.core.interface import create_lazy_getattr

if TYPE_CHECKING:
    from inference.explore.compare import stream_comparison
    from inference.explore.comparison import Comparison, ComparisonRow
    from inference.explore.curve_suggestion import suggest_curve
    from inference.explore.predictive import (
        compute_residual_quantiles,
        simulate_posterior_predictive,
        simulate_prior_predictive,
    )
    from inference.explore.preview import PreviewCache, limit_preview_ess
    from inference.explore.sensitivity import compute_sensitivities

__all__ = [
    "Comparison",
    "ComparisonRow",
    "PreviewCache",
    "compute_residual_quantiles",
    "compute_sensitivities",
    "limit_preview_ess",
    "simulate_posterior_predictive",
    "simulate_prior_predictive",
    "stream_comparison",
    "suggest_curve",
]

__getattr__ = create_lazy_getattr(__name__)

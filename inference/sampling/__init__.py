"""Sampling of any `LogDensity` with emcee, which gives a `Posterior`. This package knows no model."""

from typing import TYPE_CHECKING

from inference.core.interface import create_lazy_getattr

if TYPE_CHECKING:
    from inference.sampling.log_density import LogDensity
    from inference.sampling.posterior import Posterior

__all__ = ["LogDensity", "Posterior"]

__getattr__ = create_lazy_getattr(__name__)

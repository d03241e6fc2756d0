"""The immutable options that a user sets: `Analysis` for the fit, `Dialect` for the file, `Style` for the plots."""

from typing import TYPE_CHECKING

from inference.core.interface import create_lazy_getattr

if TYPE_CHECKING:
    from inference.options.analysis import MAX_CURVE_ORDER, Analysis, migrate_analysis
    from inference.options.base import Flag, FrozenOptions, describe_validation_error
    from inference.options.dialect import SEPARATORS, AmbiguousFileError, Dialect
    from inference.options.rows import OPERATOR_PHRASES
    from inference.options.style import Style

__all__ = [
    "MAX_CURVE_ORDER",
    "OPERATOR_PHRASES",
    "SEPARATORS",
    "AmbiguousFileError",
    "Analysis",
    "Dialect",
    "Flag",
    "FrozenOptions",
    "Style",
    "describe_validation_error",
    "migrate_analysis",
]

__getattr__ = create_lazy_getattr(__name__)

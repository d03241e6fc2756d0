"""What every other package may use: errors, array types, cancellation, a parallel map and text formatting."""

from typing import TYPE_CHECKING

from inference.core.interface import create_lazy_getattr

if TYPE_CHECKING:
    from inference.core.arrays import FloatArray, IntArray
    from inference.core.cancellation import (
        CancelledError,
        cancellation_scope,
        get_cancellation_test,
        raise_if_cancelled,
    )
    from inference.core.errors import AnalysisWarning, InputError
    from inference.core.parallel import CORE_COUNT, map_parallel

__all__ = [
    "CORE_COUNT",
    "AnalysisWarning",
    "CancelledError",
    "FloatArray",
    "InputError",
    "IntArray",
    "cancellation_scope",
    "get_cancellation_test",
    "map_parallel",
    "raise_if_cancelled",
]

__getattr__ = create_lazy_getattr(__name__)

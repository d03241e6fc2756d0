"""The numbers that are reported: summaries, contrasts, modes, outlier flags and model checks."""

from typing import TYPE_CHECKING

from inference.core.interface import create_lazy_getattr

if TYPE_CHECKING:
    from inference.results.formatting import format_probability
    from inference.results.group_result import GroupResult
    from inference.results.result import Result
    from inference.results.summary import Summary

__all__ = ["GroupResult", "Result", "Summary", "format_probability"]

__getattr__ = create_lazy_getattr(__name__)

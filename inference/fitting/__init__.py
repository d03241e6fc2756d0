"""The connection of `models` and `sampling`, which do not import each other. It returns a `FittedModel`."""

from typing import TYPE_CHECKING

from inference.core.interface import create_lazy_getattr

if TYPE_CHECKING:
    from inference.fitting.fitted_model import FittedModel

__all__ = ["FittedModel"]

__getattr__ = create_lazy_getattr(__name__)

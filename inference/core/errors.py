"""The error and the warning through which Steadfit reports problems to a user."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any


class InputError(ValueError):
    """Invalid input. The message names the cause, its location and the remedy."""


@dataclass(frozen=True)
class AnalysisWarning:
    """A warning that accompanies a table or a result.

    Attributes:
        code: A stable identifier of the kind of warning, such as "too-few".
        message: The cause and the remedy, for the user.
        remedy: The `Analysis` fields whose replacement would remove the cause, if there are any.
        remedy_label: The caption of the button that applies `remedy`.
    """

    code: str
    message: str
    remedy: Mapping[str, Any] | None = None
    remedy_label: str = ""

"""The leave-one-out score of one model in a comparison."""

from dataclasses import dataclass

from inference.results.summary import format_rounded


@dataclass(frozen=True)
class LooSummary:
    """The expected log predictive density (elpd) of a model, and its difference from the best model's."""

    elpd: float
    se: float
    elpd_difference: float  # the best elpd minus this one
    elpd_difference_se: float  # from the pointwise differences
    refit_count: int
    unreliable_count: int  # of observations that needed a refit and have none
    is_clearly_worse: bool

    @property
    def text(self) -> str:
        """The elpd and its standard error."""
        return _format_with_error(self.elpd, self.se)

    @property
    def difference_text(self) -> str:
        """The difference from the best model, and whether it is significant."""
        if not self.elpd_difference:
            return "highest"
        significance = "clearly" if self.is_clearly_worse else "within noise"
        return f"{_format_with_error(self.elpd_difference, self.elpd_difference_se)}, {significance}"

    def to_dict(self) -> dict[str, float]:
        """Return the `loo` object of `steadfit compare --json`, whose keys are public."""
        return {
            "elpd": self.elpd,
            "se": self.se,
            "behind": self.elpd_difference,
            "behind_se": self.elpd_difference_se,
            "refits": self.refit_count,
            "unreliable": self.unreliable_count,
            "clearly_worse": self.is_clearly_worse,
        }


def _format_with_error(value: float, error: float) -> str:
    return f"{format_rounded(value, max(error, 1))} ± {format_rounded(error, max(error, 1))}"

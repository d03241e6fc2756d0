"""The limit on the work of one run. It counts density evaluations, not time, so that results are reproducible."""

from dataclasses import dataclass

# Evaluations for each requested effective draw (empirical). Above `_FULL_BUDGET_OBSERVATION_COUNT` observations the
# number falls in inverse proportion, which keeps the time constant, down to the minimum.
_MAX_EVALUATIONS_PER_DRAW = 500
_MIN_EVALUATIONS_PER_DRAW = 10
_FULL_BUDGET_OBSERVATION_COUNT = 1000
_MIN_BUDGETED_ESS = 4000  # the warm-up costs as much for a lower target


@dataclass
class EvaluationBudget:
    """The number of density evaluations that a run may use, and the number that it has used."""

    limit: float
    used_count: int = 0

    @property
    def warmup_limit(self) -> float:
        """No warm-up starts or continues beyond this count, so that half of the budget remains for sampling."""
        return self.limit / 2


def create_budget(observation_count: int, target_ess: int, budget_fraction: float) -> EvaluationBudget:
    """Return `budget_fraction` of the full budget, but no less than the minimum for each effective draw."""
    scaled_count = _MAX_EVALUATIONS_PER_DRAW * _FULL_BUDGET_OBSERVATION_COUNT / observation_count
    count_per_draw = min(max(scaled_count, _MIN_EVALUATIONS_PER_DRAW), _MAX_EVALUATIONS_PER_DRAW)
    count_per_draw = max(budget_fraction * count_per_draw, min(count_per_draw, _MIN_EVALUATIONS_PER_DRAW))
    return EvaluationBudget(max(target_ess, _MIN_BUDGETED_ESS) * count_per_draw)

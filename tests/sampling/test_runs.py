"""Diagnostics, streaming, cancellation and the budget of whole fits."""

import numpy as np
import pytest
from arviz_stats.base import array_stats

from inference import Analysis, fit, stream
from inference.core.cancellation import CancelledError, cancellation_scope
from inference.kernels.diagnostics import compute_effective_sample_sizes
from inference.sampling import budget
from inference.sampling.diagnostics import compute_diagnostics
from inference.sampling.moves import ENSEMBLE_COUNT
from support.compiles import count_compilations_in_second_process
from support.samples import (
    LIGHT_CURVE,
    fit_xy,
    get_warning_codes,
    get_warning_message,
    load_example,
    simulate_curve_data,
)


def simulate_chains(correlation, ensemble_offset=0.0):
    """Return skewed draws (step, walker), with ties as from rejected proposals."""
    rng = np.random.default_rng(0)
    draws = rng.normal(size=(60, 64))
    for step in range(1, len(draws)):
        draws[step] = np.where(rng.random(64) < correlation, draws[step - 1], draws[step])
    draws[:, :16] += ensemble_offset
    return np.exp(draws)


@pytest.mark.parametrize(("correlation", "ensemble_offset"), [(0.1, 0), (0.5, 0), (0.8, 0), (0.3, 1)])
def test_diagnostics_match_arviz(correlation, ensemble_offset):
    draws = simulate_chains(correlation, ensemble_offset)
    diagnostics = compute_diagnostics(draws, ENSEMBLE_COUNT)
    mean_ess, bulk_ess = (array_stats.ess(draws.T, method=method) for method in ("mean", "bulk"))
    assert compute_effective_sample_sizes(draws)[0] == pytest.approx(mean_ess, rel=1e-9)
    half_chain_means = draws.reshape(2, 30, 64).mean(axis=1)
    assert diagnostics.ess == pytest.approx(
        min(mean_ess, bulk_ess, 128 * (draws.var() / half_chain_means.var(ddof=1) + 1 / 128)), rel=1e-3
    )
    ensembles = draws.reshape(60, ENSEMBLE_COUNT, -1).swapaxes(0, 1).reshape(ENSEMBLE_COUNT, -1)
    assert diagnostics.rhat == pytest.approx(array_stats.rhat(ensembles, method="rank"), abs=1e-4)


def test_seed_determines_the_result_whether_streamed_or_not():
    frame, analysis = load_example("light_curve.csv"), Analysis(seed=5, **LIGHT_CURVE)
    results = []
    for result in stream(frame, analysis):
        results.append(result)
        result.to_dict(), result.points, result.groups[0].compute_band(np.arange(5.0), predictive=True)
    assert results[-1].to_dict() == fit(frame, analysis).to_dict()
    assert results[-1].to_dict() != fit(frame, analysis, seed=6).to_dict()
    assert [result.final for result in results] == [False] * (len(results) - 1) + [True]
    assert not results[0].converged
    assert results[0].remark.startswith("Provisional")


def test_cancelled_run_yields_no_final_result():
    results = []
    with pytest.raises(CancelledError), cancellation_scope(lambda: len(results) >= 3):
        for result in stream(load_example("zebrafish.csv"), Analysis(ess=500_000)):
            results.append(result)
    assert 3 <= len(results) <= 4
    assert not results[-1].final


@pytest.mark.parametrize("ess", [100, 30_000])
def test_run_reaches_the_target_ess(ess):
    result = fit_xy(*simulate_curve_data("dose-response", 12), curve="dose-response", ess=ess)
    assert result.converged
    assert min(summary.ess for summary in result.parameters.values()) >= ess
    assert max(summary.rhat for summary in result.parameters.values()) < 1.01


def test_exhausted_budget_gives_a_convergence_warning(monkeypatch):
    monkeypatch.setattr(budget, "_MAX_EVALUATIONS_PER_DRAW", 0.5)
    result = fit(load_example("zebrafish.csv"), ess=200_000)
    assert result.final
    assert not result.converged
    assert "not-converged" in get_warning_codes(result)
    assert "effective draws of 200000" in get_warning_message(result, "not-converged")


@pytest.mark.slow
def test_second_process_needs_no_compilation():
    assert count_compilations_in_second_process() == 0

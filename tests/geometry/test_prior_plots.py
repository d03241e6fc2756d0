import numpy as np
import pytest

from inference.geometry.priors import (
    create_prior_from_quantiles,
    create_prior_plot,
    create_prior_scale,
    get_handle_values,
)
from inference.geometry.scales import Scale
from inference.models.priors import FAMILIES, parse_prior


@pytest.mark.parametrize("family", [name for name in FAMILIES if name != "fixed"])
def test_prior_from_quantiles_has_those_quantiles(family):
    initial = parse_prior("uniform(0.1,0.4)").restrict_support(0, np.inf).convert_to_family(family)
    prior = create_prior_from_quantiles(initial, [0.2, 0.7], Scale(0, 1))
    assert get_handle_values(prior) == pytest.approx([0.2, 0.7], abs=0.005)


@pytest.mark.parametrize("text", ["uniform(1,2)", "loguniform(1,2)", "normal(1,2)", "lognormal(1,2)"])
def test_prior_from_quantiles_keeps_a_family_that_can_match_them(text):
    assert create_prior_from_quantiles(parse_prior(text), [3, 5], Scale(0, 10)).family == parse_prior(text).family


def test_scale_contains_a_posterior_outside_its_prior_and_stays_in_the_support():
    scale = create_prior_scale(parse_prior("uniform(0,0.9)"), np.linspace(0.97, 0.99, 100), 0, 1)
    low, high = scale.to_value([scale.low, scale.high])
    assert 0 <= low < 0.045
    assert high == pytest.approx(1)


def test_scale_of_a_vague_prior_resolves_the_posterior():
    draws = np.random.default_rng(0).normal(18, 1.6, 4000)
    scale = create_prior_scale(parse_prior("normal(0,1000)"), draws, -np.inf, np.inf)
    lower_handle, upper_handle = scale.to_fraction([-1645, 1645])
    assert 0 < lower_handle < upper_handle < 1
    assert np.ptp(scale.to_fraction([18, 19.6])) > 2 / 200


@pytest.mark.parametrize("text", ["normal(0,1e6)", "lognormal(0,15)", "loguniform(1e-9,1e9)", "halfnormal(50)"])
def test_tick_labels_match_their_positions(text):
    prior, draws = parse_prior(text), np.random.default_rng(1).normal(3, 0.01, 4000)
    scale = create_prior_scale(prior, draws, *prior.bounds)
    ticks = create_prior_plot(prior, draws, scale).x.ticks
    assert len(ticks) >= 2
    assert scale.to_position([float(label) for label in ticks.values()]) == pytest.approx(list(ticks))

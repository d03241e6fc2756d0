import numpy as np
import pytest

from inference.geometry.scales import Scale, create_linear_ticks, format_to_step


@pytest.mark.parametrize(
    ("value", "step", "expected"),
    [
        (0.56681234, 4e-7, "0.5668123"),
        (3.04e-9, 1e-10, "3.0e-9"),
        (2459123.456, 0.1, "2459123.5"),
        (18249, 100, "18200"),
        (1.5e17, 1e16, "1.5e17"),
        (-1e-17, 0.1, "0"),
    ],
)
def test_numbers_are_rounded_by_their_step(value, step, expected):
    assert format_to_step(value, step) == expected


def test_tick_labels_are_distinct_and_match_their_positions_at_any_magnitude():
    rng = np.random.default_rng(0)
    for _ in range(500):
        centre = rng.normal() * 10.0 ** rng.integers(-12, 13)
        half_range = abs(centre) * 10 ** rng.uniform(-8, 1)
        ticks = create_linear_ticks(centre - half_range, centre + half_range, 5)
        assert 2 <= len(ticks) <= 5
        assert len(set(ticks.values())) == len(ticks)
        assert [float(label) for label in ticks.values()] == pytest.approx(list(ticks), abs=half_range * 1e-4, rel=0)


def test_zero_on_a_log_scale_precedes_an_axis_break():
    scale = Scale.from_values([0, 1e-9, 1e-7, 1e-5], log=True)
    zero_position, first_position = scale.to_position([0, 1e-9])
    assert first_position == -9
    assert scale.low < zero_position < scale.axis_break[0] < scale.axis_break[1] < first_position
    assert list(scale.create_ticks(7).values()) == ["0", "1e-9", "1e-8", "1e-7", "1e-6", "1e-5"]
    assert scale.to_value([zero_position, -7]) == pytest.approx([0, 1e-7], abs=0)


def test_negative_values_keep_a_scale_linear():
    assert not Scale.from_values([-1, 10], log=True).log

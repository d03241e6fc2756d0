"""Parsing, evaluation and differentiation of user formulas, and fits that use them."""

import gc
import tracemalloc

import numpy as np
import pytest
from scipy import special

from inference import InputError
from inference.kernels.interpreter import evaluate_program
from inference.models.formula import FUNCTIONS, compile_formula
from support.samples import fit_xy, simulate_curve_data

X = np.linspace(0.1, 0.9, 7)


def evaluate_formula(text, *theta):
    """Return the value and each derivative at X, shape (1 + parameters, len(X))."""
    return evaluate_program(*compile_formula(text).jacobian_program, np.array(theta, float).reshape(-1, 1), X)[..., 0]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("-x^2", -(X**2)),
        ("2^-x", 2**-X),
        ("2**3**x", 2**3**X),
        ("1 - x - 2 / 4 / x", 1 - X - 0.5 / X),
        ("(x - 1)^3 + (x - 1)**-2", (X - 1) ** 3 + (X - 1) ** -2),
        ("y = exp[-1.5e-1*x] * pi", np.exp(-0.15 * X) * np.pi),
        ("x^.5 + 0*x^0", X**0.5),
    ],
)
def test_operator_precedence_and_associativity(text, expected):
    np.testing.assert_allclose(evaluate_formula(text)[0], expected, rtol=1e-14)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_function_and_derivative_match_numpy(name):
    function = {"ln": np.log, "erf": special.erf}.get(name) or getattr(np, name)
    value, derivative = evaluate_formula(f"{name}(a*x)", 0.9)
    np.testing.assert_allclose(value, function(0.9 * X), rtol=1e-13)
    np.testing.assert_allclose(derivative, (function(0.900001 * X) - function(0.899999 * X)) / 2e-6, rtol=1e-7)


def test_unknown_names_are_parameters():
    formula = compile_formula("lambda*exp(-x/τ) + e + b_2*e")
    assert formula.parameter_names == ("lambda", "τ", "e", "b_2")
    assert formula.is_linear == (True, False, True, False)


@pytest.mark.parametrize(
    ("text", "message_pattern"),
    [
        ("a*exq(x)", r"'exq' \(character 3\): there is no such function"),
        ("2x + a", r"'x' \(character 2\).*2\*x"),
        ("a*(x + 1", r"its end \(character 9\).*closing \)"),
        ("a*x)", "has no opening bracket"),
        ("a + exp", r"Write exp\(\.\.\.\)"),
        ("__import__('os').system('true')", r"character 1\)"),
        ("a.real*x", r"character 2\)"),
        ("", "a number, a name"),
        ("2*x", "no parameter"),
        ("sigma*x", "sigma is a name that the likelihoods use"),
        ("(" * 40 + "a" + ")" * 40, "nested more than 30"),
        ("-" * 400 + "a", "nested more than 30"),
        ("a" + "+x" * 300, "limit is 500"),
        ("+".join(f"p{i}" for i in range(30)), "more than 20 parameters"),
        ("a*log(-x - 1)", "undefined for some row"),
    ],
)
def test_invalid_formula_error_gives_cause_and_position(text, message_pattern):
    with pytest.raises(InputError, match=message_pattern):
        fit_xy(*simulate_curve_data("line"), formula=text)


def test_nested_powers_compile_to_a_short_program():
    assert len(compile_formula("(" * 25 + "a*x" + ")^63" * 25).jacobian_program.body) < 2000


def test_formula_matches_the_equivalent_built_in_curve():
    x, y = simulate_curve_data("exponential-decay")
    y[7] += 5
    actual, expected = fit_xy(x, y, formula="a*exp(-x*k) + c"), fit_xy(x, y, curve="exponential-decay")
    for formula_name, curve_name in (("a", "amplitude"), ("k", "rate"), ("c", "plateau")):
        assert actual.parameters[formula_name].median == pytest.approx(
            expected.parameters[curve_name].median, abs=0.2 * expected.parameters[curve_name].sd
        )
    assert np.flatnonzero(actual.points.flagged).tolist() == [7]
    assert actual.points.flagged.tolist() == expected.points.flagged.tolist()


@pytest.mark.parametrize(("x_unit", "y_unit"), [(1, 1), (1e-9, 1e6), (1e5, 1e-8)])
def test_formula_needs_no_initial_values_in_any_unit(x_unit, y_unit):
    x, y = simulate_curve_data("gaussian-peak")
    result = fit_xy(x * x_unit, y * y_unit, formula="a*exp(-(x - m)^2/(2*w^2)) + c")
    for name, true_value in {"a": 6 * y_unit, "m": 5 * x_unit, "w": 1.2 * x_unit, "c": 2 * y_unit}.items():
        assert result.parameters[name].median == pytest.approx(true_value, abs=4 * result.parameters[name].sd, rel=0)
        assert result.parameters[name].sd < 0.1 * true_value


def test_the_density_is_zero_where_the_curve_is_undefined():
    x = np.linspace(1, 5, 12)
    result = fit_xy(x, np.sqrt(x - 1) + np.random.default_rng(0).normal(0, 0.2, 12), formula="a*sqrt(x - b)")
    assert result.converged
    assert result.draws["b"].max() <= 1


def test_formula_cache_memory_is_bounded():
    def measure_memory_after_compiling(constants):
        for constant in constants:
            evaluate_formula(f"a*exp(-x/b) + {constant}", 1, 2)
        gc.collect()
        return tracemalloc.get_traced_memory()[0]

    tracemalloc.start()
    try:
        baseline_bytes = measure_memory_after_compiling(range(300))
        assert measure_memory_after_compiling(range(300, 1300)) < baseline_bytes + 50_000
    finally:
        tracemalloc.stop()

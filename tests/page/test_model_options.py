"""A change of model discards nothing that the user has set."""

import panel_material_ui as pmui
import pytest

from app.page.comparison import ComparisonTab
from app.page.headline import Headline
from app.page.model_controls import create_model_controls
from app.page.state import Source
from app.page.view_settings import ViewSettings
from inference import Analysis
from support.sessions import HeadlessSession, render_view, send_action

LINE = Source("line.csv", ("x,y\n" + "".join(f"{x},{2 * x + (x * 7 % 5) / 10}\n" for x in range(1, 13))).encode())


def select_option(session: HeadlessSession, label, value):
    next(menu for menu in create_model_controls(session).select(pmui.Select) if menu.label == label).value = value


def open_line(session: HeadlessSession, **options):
    session.open_source(LINE, Analysis(x="x", y="y", ess=200, **options))
    session.wait_until_idle()
    return session.analysis


@pytest.mark.parametrize(
    ("options", "menu_value"),
    [
        ({"formula": "a*x^b"}, "Typed formula"),
        ({"curve": "polynomial", "degree": 3}, "polynomial"),
        ({"curve": "sinusoid", "harmonics": 2, "priors": {"period": "uniform(20,40)"}}, "sinusoid"),
    ],
)
def test_the_options_of_a_curve_return_with_it(session: HeadlessSession, options, menu_value):
    expected = open_line(session, **options)
    select_option(session, "Curve", "line")
    select_option(session, "Curve", "power-law")
    select_option(session, "Curve", menu_value)
    assert session.analysis == expected
    assert session.view_settings == {}


def test_a_typed_formula_returns_after_x_was_removed(session: HeadlessSession):
    expected = open_line(session, formula="a*x^b")
    session.update_analysis(x=None, curve=None, formula=None)
    session.update_analysis(x="x")
    select_option(session, "Curve", "Typed formula")
    assert session.analysis == expected


def test_the_flag_rule_returns_with_a_likelihood_that_supports_it(session: HeadlessSession):
    session.update_analysis(likelihood="good-bad", rule="goodness")
    select_option(session, "Likelihood", "gaussian")
    assert session.analysis.rule == "probability"
    select_option(session, "Likelihood", "good-bad")
    assert session.analysis.rule == "goodness"


@pytest.mark.slow
def test_priors_survive_using_another_curve_in_compare(session: HeadlessSession):
    expected, comparison_tab = open_line(session, curve="line", priors={"slope": "normal(2,1)"}), ComparisonTab(session)
    session.state.param.update(tab="Compare", settings=ViewSettings(against=("constant",)))
    for curve_name, label in (("line", "Constant"), ("constant", "Line")):
        session.wait_until(
            lambda name=curve_name: (
                session.state.comparison and session.state.comparison.primary_fit.analysis.curve == name
            )
        )
        send_action(comparison_tab.table, "use_model", key=label)
        assert session.analysis.curve != curve_name
    assert session.analysis == expected


def test_resetting_one_prior_keeps_the_priors_of_other_models(session: HeadlessSession):
    headline = Headline(session)
    session.update_analysis(likelihood="gaussian", priors={"mu": "uniform(0,5)", "f_bad": "beta(2,5)"})
    warnings = session.wait_until_idle().warnings
    render_view(headline)
    index = [warning.remedy_label for warning in warnings].index("Reset the prior of mu")
    send_action(headline.warnings_pane, "apply_remedy", key=f"{index}:{warnings[index].code}")
    assert session.analysis.priors == {"f_bad": "beta(2,5)"}

"""The view state, its stored form, and the overlays that follow it."""

import pytest

from app.page.state import ViewState
from app.page.view_settings import ViewSettings, dump_view_settings, load_view_settings
from inference import InputError
from inference.options.style import Style
from support.sessions import HeadlessSession

STORED_SETTINGS = {
    "group": "wt",
    "mode": 1,
    "parameter": "sigma",
    "truths": {"mu": 3.0},
    "overlays": ["gaussian"],
    "against": ["line"],
    "quantity": "mu",
    "plain": True,
    "prediction": True,
    "log_x": False,
    "folded": False,
    "read_off": 50.0,
    "all_parameters": True,
    "only_unused": True,
    "pin": {"analysis": {"y": ["weight"]}, "dialect": {}},
    "inactive_options": {"degree": 3},
    "x_label": "Dose",
    "y_label": "Response",
    "width": "double",
}


def test_every_stored_key_survives_loading_and_dumping():
    settings = load_view_settings(STORED_SETTINGS, ViewSettings())
    assert dump_view_settings(settings, ViewSettings()) == STORED_SETTINGS


def test_a_stored_none_clears_the_read_off_of_a_bundle():
    defaults = ViewSettings(Style(read_off=[50]))
    assert dump_view_settings(ViewSettings(), defaults) == {"read_off": None}
    assert load_view_settings({"read_off": None}, defaults) == ViewSettings()


def test_a_misspelled_name_is_rejected():
    state = ViewState()
    with pytest.raises(ValueError, match="fitt"):
        state.watch_fields(print, "fitt")
    with pytest.raises(InputError, match="plane"):
        state.update_style(plane=True)


def test_overlays_are_refitted_with_the_main_fit_and_can_be_removed(session: HeadlessSession):
    state = session.state
    state.update_style(overlays=["gaussian"])
    session.wait_until(lambda: state.overlay_results)
    session.update_analysis(exclude={8: "wrong tube"})
    session.wait_until_idle()
    session.wait_until(lambda: state.overlay_results)
    assert state.overlay_results["Gaussian"].n == 7
    state.update_style(overlays=[])
    session.wait_until(lambda: not state.overlay_results)


def test_a_closed_session_calls_no_watcher(session: HeadlessSession):
    calls = []
    session.state.watch_fields(lambda: calls.append(session.state.tab), "tab", "fit")
    session.state.tab = "Data"
    session.close()
    session.state.tab = "Checks"
    assert calls == ["Data"]

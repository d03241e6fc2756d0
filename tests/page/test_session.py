"""Fits, previews and history of a session, without a browser."""

from threading import enumerate as enumerate_threads

import numpy as np
import panel as pn
import pytest

from app.page.comparison import ComparisonTab
from app.page.connection import unwatch_busy_flag
from app.page.history import History
from app.page.layout import build_page
from app.page.priors import PriorCards
from app.page.state import Source
from app.page.upload import Upload
from assets.examples import EXAMPLES
from inference import fit
from support.servers import wait_until
from support.sessions import WEIGHTS, HeadlessSession


def test_the_likelihood_stays_unset_until_the_user_picks_one(session: HeadlessSession):
    build_page(session)
    session.open_example(EXAMPLES[1])
    assert session.wait_until_idle().n > 8
    assert session.analysis.likelihood is None


def test_a_prior_survives_a_model_that_lacks_its_parameter(session: HeadlessSession):
    session.update_analysis(priors={"f_bad": "beta(2,5)"}, likelihood="gaussian")
    assert "f_bad" not in session.wait_until_idle().groups[0].parameters
    assert session.state.error is None
    session.update_analysis(likelihood="mixture")
    assert str(session.wait_until_idle().groups[0].parameters["f_bad"].prior) == "beta(2,5)"


@pytest.mark.parametrize("prior", ["fixed(-1)", "fixed(0)", "uniform(-5,-2)", "normal(-1e9,1)", "uniform(2,2)"])
def test_a_card_shows_whatever_prior_was_typed(session: HeadlessSession, prior):
    cards = PriorCards(session)
    for text in ("loguniform(1e-6,1e6)", prior):
        state = session.state.create_copy()
        state.analysis = session.analysis.replace_fields(priors={"sigma": text})
        cards.prepare_update(state.fit, state)()
    first_argument = float(prior[prior.index("(") + 1 : -1].split(",")[0])
    assert f'value="{first_argument:.15g}"' in cards.panel.markup
    assert "Reset sigma" in cards.panel.markup


def test_a_new_threshold_reflags_the_same_draws(session: HeadlessSession):
    previous_fit = session.state.fit
    session.update_analysis(threshold=1e-9)
    assert session.activity == "idle"
    assert (previous_fit.n_flagged, session.state.fit.n_flagged) == (1, 8)
    assert np.array_equal(session.state.fit.draws["mu"], previous_fit.draws["mu"])


def test_exclusions_survive_a_correction_that_keeps_the_rows(session: HeadlessSession):
    session.update_analysis(exclude={8: "wrong tube"})
    session.update_dialect(decimal=".")
    assert session.wait_until_idle().n == 7


def test_a_rejected_file_replaces_nothing(session: HeadlessSession):
    expected = session.source, session.state.table, session.analysis, session.state.fit
    session.open_source(Source("empty.csv", b""))
    session.wait_until_idle()
    assert session.state.error is not None
    assert list(map(id, (session.source, session.state.table, session.analysis, session.state.fit))) == list(
        map(id, expected)
    )


def test_more_than_200_groups_are_opened_one_at_a_time(session: HeadlessSession):
    rows = "".join(f"g{index % 201},{index % 7}.5\n" for index in range(804))
    session.open_source(
        Source("screen.csv", f"g,v\n{rows}".encode()), session.analysis.replace_fields(y="v", group="g")
    )
    session.wait_until_idle()
    assert (session.analysis.only, session.state.fit.n, session.state.fit.dataset.group_count) == ("g0", 4, 201)
    session.update_analysis(group=None)
    session.wait_until_idle()
    assert (session.analysis.only, session.state.fit.n, session.state.error) == (None, 804, None)


def test_closing_the_session_cancels_its_jobs(session: HeadlessSession):
    values = np.random.default_rng(0).normal(size=200_000)
    long_fit = session.analysis.replace_fields(y="v", ess=1_000_000)
    session.open_source(Source("long.csv", "\n".join(["v", *map(str, values)]).encode()), long_fit)
    assert not session.wait_until(lambda: session.state.is_current and session.analysis is long_fit).final
    session.close()
    wait_until(lambda: all(thread.name != "steadfit-job" for thread in enumerate_threads()), timeout=10)
    while not session.callbacks.empty():
        session.callbacks.get()()
    assert not session.state.fit.final


def test_the_server_counts_the_bytes_that_arrive(session: HeadlessSession, monkeypatch):
    monkeypatch.setattr("inference.tables.limits.MAX_BYTES", 20)
    Upload(session)._handle_msg({"name": "v.csv", "size": 10, "offset": 0, "chunk": WEIGHTS.data})
    assert "larger than the limit" in str(session.state.error)
    assert session.activity == "idle"


def test_the_page_is_not_linked_to_the_busy_flag(session: HeadlessSession):
    page = build_page(session)
    page.get_root()
    unwatch_busy_flag()
    with pn.util.edit_readonly(pn.state):
        pn.state.busy = True
        is_page_busy, pn.state.busy = page.busy, False
    assert is_page_busy is False


@pytest.mark.parametrize("prior", ["normal(10.1,0.1)", "uniform(10.5,1e6)"])
def test_a_drag_shows_previews_and_ends_on_the_ordinary_fit(session: HeadlessSession, prior):
    previous_fit = session.state.fit
    session.previews.preview_priors({"mu": prior})
    preview = session.wait_until(lambda: session.state.fit is not previous_fit)
    assert not preview.final
    assert str(preview.groups[0].parameters["mu"].prior.family) in prior
    session.previews.preview_priors({"mu": "normal(9,1)"})
    session.update_analysis(priors={"mu": prior})
    assert session.wait_until_idle().to_dict() == fit(session.state.table, y="weight", priors={"mu": prior}).to_dict()


def test_a_widening_drag_fits_ahead_and_then_samples_no_more(session: HeadlessSession, monkeypatch):
    session.update_analysis(priors={"mu": "uniform(9,10)"})
    session.wait_until_idle()
    sampled_priors, stream_fits = [], session.fits.stream_fits

    def record_priors(table, analysis):
        sampled_priors.append(analysis.priors["mu"])
        return stream_fits(table, analysis)

    monkeypatch.setattr(session.fits, "stream_fits", record_priors)
    monkeypatch.setattr("app.scheduling.jobs.FRAME_INTERVAL_SECONDS", np.inf)
    for upper in (10.1, 10.2, 10.3):
        session.previews.preview_priors(
            priors := {"mu": f"uniform(9,{upper})"}, lookahead_priors={"mu": "uniform(9,11)"}
        )
        preview = session.wait_until(lambda priors=priors: session.state.fit.analysis.priors == priors)
        assert upper - 0.1 < preview.draws["mu"].max() <= upper
    assert sampled_priors == ["uniform(9,10.1)", "uniform(9,11)"]


def test_undo_reverts_a_whole_drag_and_an_edit_clears_redo(session: HeadlessSession):
    history, initial_analysis = History(session), session.analysis
    session.update_analysis(likelihood="cauchy")
    for sd in (3, 2, 1):
        session.previews.preview_priors({"mu": f"normal(10,{sd})"})
    session.update_analysis(priors={"mu": "normal(10,1)"})
    history.undo_step()
    assert session.wait_until_idle().analysis == initial_analysis.replace_fields(likelihood="cauchy")
    history.undo_step()
    history.undo_step()
    assert session.wait_until_idle().analysis == initial_analysis
    history.redo_step()
    session.update_analysis(seed=5)
    history.redo_step()
    assert session.wait_until_idle().analysis == initial_analysis.replace_fields(likelihood="cauchy", seed=5)


def test_the_comparison_follows_the_fit_only_while_its_tab_is_open(session: HeadlessSession):
    ComparisonTab(session)
    session.state.tab = "Compare"
    session.wait_until(lambda: session.state.comparison)
    session.update_analysis(exclude={8: "wrong tube"}, priors={"nu": "fixed(3)", "slope": "fixed(1)"})
    session.wait_until(lambda: session.state.comparison.primary_fit.n == 7)
    assert session.state.comparison.fits["Student-t"].analysis.priors == {"nu": "fixed(3)"}
    session.update_analysis(exclude={})
    session.wait_until(lambda: session.state.comparison_progress is not None)
    session.state.tab = "Outliers"
    assert session.state.comparison_progress is None
    assert session.state.comparison.primary_fit.n == 7

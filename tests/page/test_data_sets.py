"""Each data set keeps its settings within a tab, and settings carry over only where they apply."""

import json
from dataclasses import replace
from io import BytesIO

import panel_material_ui as pmui
import pytest
from openpyxl import Workbook

from app.page.column_controls import ColumnControls
from app.page.headline import Headline
from app.page.history import History
from app.page.pinned_result import PinnedResult
from app.page.points import PointsTable
from app.page.rows import RowsTable
from app.page.state import Source
from assets.examples import EXAMPLES
from inference.geometry.drawing import Size
from inference.options.style import Style
from support.sessions import WEIGHTS, HeadlessSession, render_view, send_action

EXCLUSION = {8: "wrong tube"}
HEIGHTS = Source("heights.csv", WEIGHTS.data.replace(b"weight", b"height"))
MORE_WEIGHTS = Source("more.csv", WEIGHTS.data + b"10.3\n")
STRAY_PASTE = Source("Pasted cells", b"42")
VALUES = [10.2, 9.8, 10.1, 9.7, 10.4, 9.9, 10.0, 25.5]


def create_csv(header, column_count, name="table.csv"):
    rows = [",".join(str(round(VALUES[(i + j) % 7] + 3 * j, 1)) for j in range(column_count)) for i in range(7)]
    return Source(name, "\n".join([header, *rows]).strip().encode())


def create_workbook():
    book = Workbook()
    book.active.title = "First"
    for sheet, offset in ((book.active, 0), (book.create_sheet("Second"), 5)):
        for row in (["level"], *([value + offset] for value in VALUES)):
            sheet.append(row)
    book.create_sheet("Empty")
    book.save(file := BytesIO())
    return Source("book.xlsx", file.getvalue())


def open_and_wait(session: HeadlessSession, source):
    session.open_source(source)
    return session.wait_until_idle()


def open_without_fit(session: HeadlessSession):
    session.open_source(HEIGHTS, session.analysis.replace_fields(y="height", priors={"sigma": "fixed(-1)"}))
    session.wait_until_idle()


def reread_and_wait(session: HeadlessSession, **dialect):
    session.update_dialect(**dialect)
    return session.wait_until_idle()


@pytest.mark.parametrize("other_source", [HEIGHTS, MORE_WEIGHTS, STRAY_PASTE], ids=lambda source: source.name)
@pytest.mark.parametrize("route", ["undo", "upload"])
def test_returning_to_a_file_restores_its_analysis_and_view_settings(session: HeadlessSession, other_source, route):
    history = History(session)
    session.update_analysis(exclude=EXCLUSION)
    session.state.update_style(prediction=True, y_label="Weight (g)")
    open_and_wait(session, other_source)
    assert (session.analysis.exclude, session.view_settings) == ({}, {})
    {"undo": history.undo_step, "upload": lambda: session.open_source(WEIGHTS)}[route]()
    assert session.wait_until_idle().n == 7
    assert session.view_settings == {"prediction": True, "y_label": "Weight (g)"}


def test_an_example_keeps_its_changes_and_can_be_reset(session: HeadlessSession):
    headline, example = Headline(session), EXAMPLES[0]
    session.open_example(example)
    session.wait_until_idle()
    session.update_analysis(exclude=EXCLUSION)
    open_and_wait(session, WEIGHTS)
    session.open_example(example)
    assert session.wait_until_idle().analysis.exclude == EXCLUSION
    assert "restored" in headline.notice_pane.markup
    send_action(headline.notice_pane, "reset_analysis")
    assert session.wait_until_idle().analysis == example.analysis
    assert session.state.settings_notice is None


def test_each_sheet_keeps_its_own_exclusions_and_dialect(session: HeadlessSession):
    open_and_wait(session, create_workbook())
    reread_and_wait(session, header_row=1)
    session.update_analysis(exclude=EXCLUSION)
    assert reread_and_wait(session, sheet="Second").n == 8
    session.update_analysis(exclude={1: "spilled", 2: "spilled"})
    assert reread_and_wait(session, sheet="First").analysis.exclude == EXCLUSION
    assert session.source.dialect.header_row == 1
    assert reread_and_wait(session, sheet="Second").n == 6


def test_each_block_keeps_its_own_exclusions(session: HeadlessSession):
    blocks = ["\n".join(["well,level", *(f"w{i},{v + offset}" for i, v in enumerate(VALUES))]) for offset in (0, 5)]
    open_and_wait(session, Source("plates.csv", f"Plate 1\n{blocks[0]}\n\nPlate 2\n{blocks[1]}\n".encode()))
    first_block = session.state.table.dialect.block
    session.update_analysis(exclude=EXCLUSION)
    assert reread_and_wait(session, block=3 - first_block).n == 8
    assert reread_and_wait(session, block=first_block).n == 7


def test_a_second_upload_restores_the_answer_to_a_question_about_the_file(session: HeadlessSession):
    ambiguous = Source("counts.txt", ("id\tcount\n" + "".join(f"s{i}\t1,{230 + i}\n" for i in range(9))).encode())
    open_and_wait(session, ambiguous)
    expected = reread_and_wait(session, decimal=",").headline
    open_and_wait(session, WEIGHTS)
    assert open_and_wait(session, ambiguous).headline == expected


def test_reverting_a_dialect_restores_the_exclusions(session: HeadlessSession):
    session.update_analysis(exclude=EXCLUSION)
    assert reread_and_wait(session, header_row=2).analysis.exclude == {}
    assert reread_and_wait(session, header_row=None).analysis.exclude == EXCLUSION


def test_exclusions_survive_a_correction_that_only_renames_the_columns(session: HeadlessSession):
    open_and_wait(session, Source("utf8.csv", WEIGHTS.data.replace(b"weight", "Gewicht µ".encode())))
    session.update_analysis(exclude=EXCLUSION)
    analysis = reread_and_wait(session, encoding="cp1252").analysis
    assert (analysis.y, analysis.exclude) == (("Gewicht Âµ",), EXCLUSION)


def test_undo_and_redo_visit_every_step_across_files(session: HeadlessSession):
    history, states = History(session), [session.data_sets.snapshot]
    for action in (
        lambda: session.update_analysis(exclude=EXCLUSION),
        lambda: session.open_source(HEIGHTS),
        lambda: session.update_analysis(seed=3),
    ):
        action()
        session.wait_until_idle()
        states.append(session.data_sets.snapshot)
    visited = []
    for action in [history.undo_step] * 3 + [history.redo_step] * 3:
        action()
        session.wait_until_idle()
        visited.append(session.data_sets.snapshot)
    assert visited == [states[index] for index in (2, 1, 0, 1, 2, 3)]


def test_undo_can_be_repeated_before_the_previous_file_is_read(session: HeadlessSession):
    history = History(session)
    open_and_wait(session, HEIGHTS)
    open_and_wait(session, MORE_WEIGHTS)
    for action in (history.undo_step, history.undo_step, history.redo_step, history.redo_step, history.undo_step):
        action()
    session.wait_until_idle()
    assert session.source.name == "heights.csv"
    history.redo_step()
    assert session.wait_until_idle().n == 9


def test_an_evicted_file_leaves_the_history_but_keeps_its_settings(session: HeadlessSession, monkeypatch):
    monkeypatch.setattr("app.page.data_set_controller.MAX_INACTIVE_BYTES", len(HEIGHTS.data))
    history = History(session)
    session.update_analysis(exclude=EXCLUSION)
    open_and_wait(session, HEIGHTS)
    open_and_wait(session, MORE_WEIGHTS)
    assert session.bytes_held == len(HEIGHTS.data) + len(MORE_WEIGHTS.data)
    history.undo_step()
    history.undo_step()
    session.wait_until_idle()
    assert session.source.name == "heights.csv"
    assert open_and_wait(session, WEIGHTS).analysis.exclude == EXCLUSION


def test_view_settings_survive_json_and_a_new_session(session: HeadlessSession):
    example = EXAMPLES[3]
    session.open_example(example)
    pinned = session.wait_until_idle()
    session.pin_fit()
    session.update_analysis(formula="a + b*x^2", curve=None)
    session.update_analysis(formula=None, curve="line")
    style = Style(
        x_label="Dose (M)", width="double", read_off=[50], overlays=["gaussian"], prediction=True, log_x=False
    )
    session.state.settings = replace(session.state.settings, style=style, truths={})
    restored = HeadlessSession()
    PinnedResult(restored)
    restored.open_source(session.source, session.analysis, json.loads(json.dumps(session.view_settings)))
    restored.wait_until(lambda: restored.state.pinned_fit and restored.state.overlay_results)
    restored.close()
    assert restored.state.settings.truths == {}
    assert restored.state.style == style
    assert restored.state.settings.inactive_options == {"formula": "a + b*x^2"}
    assert restored.state.pinned_fit.to_dict() == pinned.to_dict()
    assert restored.view_settings == session.view_settings


def test_view_settings_are_empty_until_the_user_sets_one(session: HeadlessSession):
    example = EXAMPLES[3]
    session.open_source(Source(example.file, example.read_bytes()), example.analysis, {"from_a_later_release": 1})
    session.wait_until_idle()
    session.state.param.update(data_plot_size=Size(300, 200), tab="Data")
    assert session.view_settings == {}
    assert session.state.settings.truths == example.truths


def test_a_pin_of_another_data_set_is_displayed_but_not_stored(session: HeadlessSession):
    pinned_result = PinnedResult(session)
    session.pin_fit()
    open_and_wait(session, HEIGHTS)
    assert "from weights.csv" in pinned_result.panel.markup
    assert session.view_settings == {}


def test_a_pin_is_refitted_with_the_dialect_that_it_had(session: HeadlessSession):
    PinnedResult(session)
    expected = session.state.fit.to_dict()
    session.pin_fit()
    reread_and_wait(session, header_row=2)
    session.wait_until(lambda: session.state.pinned_fit)
    assert session.state.pinned_fit.to_dict() == expected


def test_settings_carry_over_to_a_file_with_the_same_columns_with_a_notice(session: HeadlessSession):
    session.update_analysis(likelihood="cauchy", exclude=EXCLUSION, exclude_units=[({"weight": "9.8"}, "escaped")])
    assert open_and_wait(session, MORE_WEIGHTS).n == 9
    assert session.analysis.likelihood == "cauchy"
    assert "carried over from weights.csv" in session.state.settings_notice.message


@pytest.mark.parametrize(
    ("first_header", "second_header"),
    [(("WT,KO", 2), ("WT,Het,KO", 3)), (("WT,Het,KO", 3), ("WT,KO", 2)), (("", 1), ("", 2))],
    ids=["extra column", "missing column", "no header"],
)
def test_a_file_with_other_columns_opens_as_in_a_new_session(session: HeadlessSession, first_header, second_header):
    open_and_wait(session, create_csv(*first_header))
    session.update_analysis(likelihood="cauchy")
    open_and_wait(session, create_csv(*second_header))
    assert session.analysis == open_and_wait(HeadlessSession(), create_csv(*second_header)).analysis
    assert session.state.settings_notice is None


def create_stacked_csv(offset):
    rows = [",".join(f"{VALUES[(row + column) % 7] + offset:.1f}" for column in range(4)) for row in range(7)]
    return Source(f"stacked{offset}.csv", "\n".join(["wt,wt,mut,mut", "r1,r2,r1,r2", *rows]).encode())


def test_a_shared_header_name_is_offered_as_y_and_carries_over(session: HeadlessSession):
    y_menu = next(menu for menu in ColumnControls(session).panel.select(pmui.Select) if menu.label == "Value (y)")
    open_and_wait(session, create_stacked_csv(0))
    assert {"wt", "mut"} <= set(y_menu.options)
    session.update_analysis(y="mut", likelihood="cauchy")
    assert open_and_wait(session, create_stacked_csv(1)).n == 14
    assert session.analysis.likelihood == "cauchy"


def test_exclude_on_the_previous_result_does_not_change_the_new_file(session: HeadlessSession):
    points = PointsTable(session)
    open_without_fit(session)
    send_action(points.panel, "exclude", key="1", values=["wrong tube"])
    assert session.analysis.exclude == {}
    assert "previous data set" in str(session.state.error)
    assert not session.can_pin


@pytest.mark.parametrize("fields", [{"only": "a"}, {"reference": "a"}, {"exclude_units": [({"height": "9.8"}, "x")]}])
def test_groups_and_units_of_the_previous_result_are_rejected(session: HeadlessSession, fields):
    open_without_fit(session)
    expected = session.analysis
    session.update_analysis(**fields)
    assert session.analysis == expected


def test_an_exclusion_can_be_removed_while_the_file_has_no_fit(session: HeadlessSession):
    session.open_source(HEIGHTS, session.analysis.replace_fields(y="height", exclude=dict.fromkeys(range(1, 9), "all")))
    session.wait_until_idle()
    session.update_analysis(exclude={1: "all"})
    assert session.wait_until_idle().n == 7


def test_the_header_row_input_is_empty_until_a_row_is_stated(session: HeadlessSession):
    rows = RowsTable(session)
    render_view(rows)
    assert 'data-key="header_row" value=""' in rows.toolbar.markup
    assert 'placeholder="auto: 1"' in rows.toolbar.markup
    send_action(rows.toolbar, "dialect", key="header_row", value="1")
    session.wait_until_idle()
    render_view(rows)
    assert 'data-key="header_row" value="1"' in rows.toolbar.markup


@pytest.mark.parametrize("dialect", [{"sheet": "Empty"}, {"header_row": 99}])
def test_the_sheet_menu_stays_when_a_sheet_cannot_be_parsed(session: HeadlessSession, dialect):
    rows = RowsTable(session)
    open_and_wait(session, create_workbook())
    reread_and_wait(session, **dialect)
    render_view(rows)
    assert session.state.parsed_file.table is None
    assert '<option value="Second"' in rows.toolbar.markup
    send_action(rows.toolbar, "dialect", key="sheet", value="Second")
    assert session.wait_until_idle().dataset.table.dialect.sheet == "Second"


@pytest.mark.parametrize(
    "action",
    [lambda session: session.state.param.update(error=None), lambda session: session.update_analysis(seed=1)],
    ids=["dismiss", "edit"],
)
def test_the_data_tab_returns_to_the_open_file_when_the_error_is_cleared(session: HeadlessSession, action):
    open_and_wait(session, Source("names.csv", b"name\nann\nbob\n"))
    assert session.state.parsed_file.source.name == "names.csv"
    action(session)
    assert session.state.parsed_file.table is session.state.table
    assert session.bytes_held == len(WEIGHTS.data)


def test_the_encoding_of_a_rejected_file_can_be_set(session: HeadlessSession):
    rows = RowsTable(session)
    source = replace(WEIGHTS, data=WEIGHTS.data.decode().encode("cp500"))
    open_and_wait(session, source)
    render_view(rows)
    assert session.state.error is not None
    assert 'data-key="encoding"' in rows.toolbar.markup
    send_action(rows.toolbar, "dialect", key="encoding", value="cp500")
    assert session.wait_until_idle().dataset.table.dialect.encoding == "cp500"

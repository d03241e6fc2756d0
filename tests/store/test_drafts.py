"""`DraftManager`: the drafts of one session, and of several sessions on one item."""

from dataclasses import replace

import pytest

from app.store.drafts import DraftManager, OpenItemRegistry, Snapshot
from app.store.quota import MAX_DRAFT_COUNT
from app.store.records import AnalysisInput
from app.store.repository import NotFoundError, VersionConflictError
from inference import Analysis
from inference.tables import Dialect
from support.store import create_repository, list_names

PLATE = Snapshot(AnalysisInput("plate.xlsx", b"plate", Dialect(), Analysis(y="od")), "Sheet1", 1)
OTHER_FILE = Snapshot(AnalysisInput("other.csv", b"other", Dialect(), Analysis(y="od")))
EXAMPLE = Snapshot(AnalysisInput("example.csv", b"example", Dialect(), Analysis(y="od")), is_unedited_example=True)
OTHER_DATASETS = [OTHER_FILE, EXAMPLE, PLATE._replace(sheet="Sheet2"), PLATE._replace(block=2)]


def replace_input(snapshot, **fields):
    return snapshot._replace(input=replace(snapshot.input, **fields))


def set_seed(snapshot, seed):
    return replace_input(snapshot, analysis=snapshot.input.analysis.replace_fields(seed=seed))


def save_analysis(manager, name, snapshot, as_copy=False):
    manager.save_draft(snapshot)
    manager.save_analysis(name, snapshot, None, "", as_copy)
    return manager.saved


def save_screen(manager, snapshot):
    manager.save_analysis("Screen", snapshot, None, "", as_copy=False)


def open_plate(manager, item_id):
    manager.save_draft(snapshot := PLATE._replace(input=manager.open_item(item_id)))
    return snapshot


def load_current_input(manager):
    return manager.repository.load_input(manager.item_id)[1]


@pytest.fixture
def create_manager(database):
    registry = OpenItemRegistry()
    return lambda name="ada": DraftManager(create_repository(database, name), registry)


@pytest.fixture
def manager(create_manager):
    return create_manager()


@pytest.mark.parametrize("other_snapshot", OTHER_DATASETS)
def test_each_dataset_resumes_its_draft_and_saved_analysis(manager, other_snapshot):
    saved = save_analysis(manager, "Screen", PLATE)
    manager.save_draft(edited := set_seed(PLATE, 1))
    draft_id = manager.item_id

    manager.save_draft(other_snapshot)
    manager.save_draft(set_seed(other_snapshot, 2))
    assert manager.saved is None
    assert manager.repository.load_input(draft_id)[1] == edited.input

    manager.save_draft(edited)
    assert (manager.item_id, manager.saved) == (draft_id, saved)
    assert save_analysis(manager, "Screen", edited).id == saved.id
    assert list_names(manager.repository) == ["Screen", other_snapshot.input.file_name]


def test_second_upload_of_a_file_resumes_its_draft(manager):
    for snapshot in (PLATE, OTHER_FILE, replace_input(PLATE, content=bytes(bytearray(b"plate")))):
        manager.save_draft(snapshot)
    assert list_names(manager.repository) == ["plate.xlsx", "other.csv"]


def test_return_to_a_dataset_recreates_its_deleted_draft(manager):
    manager.save_draft(PLATE)
    draft_id = manager.item_id
    manager.save_draft(OTHER_FILE)
    manager.delete_item(draft_id)
    manager.save_draft(PLATE)
    assert load_current_input(manager) == PLATE.input


def test_example_has_a_draft_only_while_it_is_edited(manager):
    draft_counts = []
    for snapshot in (EXAMPLE, set_seed(EXAMPLE, 1), EXAMPLE):
        manager.save_draft(snapshot)
        draft_counts.append(len(manager.repository.list_records()))
    assert draft_counts == [0, 1, 0]


def test_draft_is_unedited_until_a_setting_changes(manager):
    flags = []
    for snapshot in (PLATE, EXAMPLE, PLATE, set_seed(PLATE, 1)):
        manager.save_draft(snapshot)
        flags += [record.is_edited for record in manager.repository.list_records()]
    assert flags == [False, False, False, True]


def test_view_setting_is_an_unsaved_change_until_it_is_undone(manager):
    saved = save_analysis(manager, "Screen", PLATE)
    manager.save_draft(labelled := replace_input(PLATE, view_settings={"x_label": "Dose"}))
    assert manager.has_unsaved_changes
    assert load_current_input(manager) == labelled.input
    manager.save_draft(PLATE)
    assert not manager.has_unsaved_changes
    assert manager.repository.list_records() == [saved]


@pytest.mark.parametrize("active_index", [0, 1])
@pytest.mark.parametrize("action", ["edit", "open another file", "save"])
def test_two_sessions_on_one_draft_each_keep_their_work(create_manager, active_index, action):
    managers = [create_manager(), create_manager()]
    managers[0].save_draft(PLATE)
    snapshot = [PLATE, open_plate(managers[1], managers[0].item_id)][active_index]
    active, idle = managers[active_index], managers[1 - active_index]
    changed = OTHER_FILE if action == "open another file" else set_seed(snapshot, 1)
    if action == "save":
        active.save_analysis("Screen", changed, None, "", as_copy=False)
    else:
        active.save_draft(changed)
    assert load_current_input(idle) == PLATE.input
    assert load_current_input(active) == changed.input


def reload_and_edit(manager, create_manager, seed):
    manager.close()
    reloaded = create_manager()
    reloaded.save_draft(set_seed(open_plate(reloaded, manager.item_id), seed))
    return reloaded


@pytest.mark.parametrize("active_index", [0, 1])
@pytest.mark.parametrize("save_draft_or_analysis", [DraftManager.save_draft, save_screen])
def test_disconnected_session_returns_to_its_own_work(create_manager, active_index, save_draft_or_analysis):
    managers = [create_manager(), create_manager()]
    managers[0].save_draft(PLATE)
    snapshot = [PLATE, open_plate(managers[1], managers[0].item_id)][active_index]
    active, disconnected = managers[active_index], managers[1 - active_index]
    disconnected.close()
    save_draft_or_analysis(active, edited := set_seed(snapshot, 1))

    assert create_manager().open_item(disconnected.item_id) == PLATE.input
    assert load_current_input(active) == edited.input
    assert {record.id for record in active.repository.list_records()} == {active.item_id, disconnected.item_id}


def test_draft_survives_edits_by_a_session_that_reconnects_first_after_a_restart(manager, database):
    manager.save_draft(PLATE)
    early, late = (DraftManager(create_repository(database, "ada"), OpenItemRegistry()) for _ in range(2))
    early.save_draft(set_seed(open_plate(early, manager.item_id), 1))
    assert late.open_item(manager.item_id) == PLATE.input


def test_reloads_list_one_draft_and_evict_no_other(manager, create_manager):
    manager.save_draft(OTHER_FILE)
    manager.save_draft(set_seed(OTHER_FILE, 1))
    manager.save_draft(PLATE)
    for seed in range(1, MAX_DRAFT_COUNT + 2):
        manager = reload_and_edit(manager, create_manager, seed)
    assert list_names(manager.repository) == ["plate.xlsx", "other.csv"]
    assert load_current_input(manager).analysis.seed == MAX_DRAFT_COUNT + 1


def test_deleting_the_last_listed_item_of_a_file_deletes_its_superseded_drafts(manager, create_manager):
    manager.save_draft(PLATE)
    reloaded = reload_and_edit(manager, create_manager, seed=1)
    reloaded.delete_item(reloaded.item_id)
    assert manager.repository.find_record(manager.item_id) is None


def test_new_name_creates_an_analysis_and_keeps_the_original(manager):
    original = save_analysis(manager, "Screen", PLATE)
    save_analysis(manager, "Screen 2", set_seed(PLATE, 1))
    assert list_names(manager.repository) == ["Screen 2", "Screen"]
    assert manager.repository.load_input(original.id) == (original, PLATE.input)


@pytest.mark.parametrize(("name", "as_copy"), [("Screen", True), ("New", True), ("New", False)])
def test_repeated_save_request_creates_one_analysis(manager, name, as_copy):
    save_analysis(manager, "Screen", PLATE)
    for _ in range(2):
        save_analysis(manager, name, PLATE, as_copy)
    assert list_names(manager.repository) == [name, "Screen"]


def test_save_does_not_overwrite_another_sessions_update(manager, create_manager):
    saved, other_manager = save_analysis(manager, "Screen", PLATE), create_manager()
    save_analysis(other_manager, "Screen", set_seed(open_plate(other_manager, saved.id), 1))
    with pytest.raises(VersionConflictError):
        save_analysis(manager, "Screen", set_seed(PLATE, 2))
    assert load_current_input(manager).analysis.seed == 2


@pytest.fixture
def shared_id(manager):
    manager.repository.set_shared(item_id := save_analysis(manager, "Screen", PLATE).id, True)
    return item_id


@pytest.mark.parametrize("is_reloaded", [False, True])
@pytest.mark.parametrize("sheet", ["Sheet1", "Sheet2"])
def test_unsharing_ends_access_to_every_sheet(manager, create_manager, shared_id, sheet, is_reloaded):
    viewer = create_manager("ben")
    viewer.save_draft(snapshot := set_seed(open_plate(viewer, shared_id), 1)._replace(sheet=sheet))
    if is_reloaded:
        draft_id, viewer = viewer.item_id, create_manager("ben")
        viewer.save_draft(snapshot := set_seed(open_plate(viewer, draft_id), 2))
    manager.repository.set_shared(shared_id, False)
    with pytest.raises(NotFoundError):
        viewer.save_analysis("Mine", snapshot, None, "", as_copy=True)
    assert viewer.repository.list_records() == []


def test_viewer_with_a_copy_continues_after_unsharing(manager, create_manager, shared_id):
    viewer = create_manager("ben")
    save_analysis(viewer, "Mine", snapshot := open_plate(viewer, shared_id), as_copy=True)
    manager.repository.set_shared(shared_id, False)
    viewer.save_draft(set_seed(snapshot, 1))
    assert viewer.shared_item_id is None
    assert list_names(viewer.repository) == ["plate.xlsx", "Mine"]


@pytest.mark.parametrize("upload", [OTHER_FILE, PLATE])
def test_viewers_own_upload_survives_unsharing(manager, create_manager, shared_id, upload):
    viewer = create_manager("ben")
    open_plate(viewer, shared_id)
    viewer.save_draft(upload)
    assert not viewer.is_read_only
    manager.repository.set_shared(shared_id, False)
    assert load_current_input(viewer) == upload.input

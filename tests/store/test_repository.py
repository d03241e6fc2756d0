"""Access rights, concurrency and quotas of `AnalysisRepository`."""

import random
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from app.store.accounts import AccountRepository
from app.store.quota import MAX_DRAFT_COUNT
from app.store.records import AnalysisInput
from app.store.repository import NotFoundError, VersionConflictError
from inference import Analysis, InputError
from inference.tables import Dialect
from support.store import create_repository

ANALYSIS = Analysis(y="a'; DROP TABLE items; --", exclude={3: "wrong tube"}, priors={"mu": "uniform(0,600)"})
INPUT = AnalysisInput(
    "µ plate.csv",
    b"a;b\r\n1,5;\xff\x00\r\n",
    Dialect(separator=";", decimal=","),
    ANALYSIS,
    {"x_label": "µM", "truths": {"mu": 1.5}, "overlays": ["cauchy"]},
)


def create_random_input(megabytes, seed):
    return AnalysisInput("big.csv", random.Random(seed).randbytes(int(megabytes * 1e6)), Dialect(), Analysis())


@pytest.fixture
def ada(database):
    return create_repository(database, "ada")


@pytest.fixture
def ben(database):
    return create_repository(database, "ben")


@pytest.fixture
def shared_record(ada):
    record = ada.save_analysis("Plate", INPUT, b"{}")
    ada.set_shared(record.id, True)
    return record


def test_saved_analysis_round_trips(ada):
    saved = ada.save_analysis(" Plate 1 ", INPUT, b'{"n": 1}', "Centre 1.5")
    assert (saved.name, saved.headline, saved.shared) == ("Plate 1", "Centre 1.5", False)
    assert ada.load_input(saved.id) == (saved, INPUT)
    assert ada.load_result(saved.id) == b'{"n": 1}'
    assert ada.list_records() == [saved]


@pytest.mark.parametrize("name", ["", "  ", "x" * 201])
def test_invalid_name_is_rejected(ada, shared_record, name):
    with pytest.raises(InputError, match="name"):
        ada.save_analysis(name, INPUT)
    with pytest.raises(InputError, match="name"):
        ada.rename_item(shared_record.id, name)


def test_rename_keeps_the_link_and_the_revision(ada, ben, shared_record):
    ada.rename_item(shared_record.id, "Screen")
    assert ben.find_record(shared_record.id) == replace(shared_record, name="Screen", shared=True)


@pytest.mark.parametrize("method", ["load_input", "load_result", "duplicate_item"])
def test_items_are_private_by_default(ada, ben, method):
    saved = ada.save_analysis("Plate", INPUT, b"{}")
    with pytest.raises(NotFoundError):
        getattr(ben, method)(saved.id)


def test_shared_item_is_read_only(ben, shared_record):
    assert ben.load_input(shared_record.id)[1] == INPUT
    assert ben.list_records() == []
    for modify in (
        lambda: ben.delete_item(shared_record.id),
        lambda: ben.set_shared(shared_record.id, False),
        lambda: ben.rename_item(shared_record.id, "Mine"),
        lambda: ben.save_analysis("Mine", INPUT, replaces=shared_record.revision),
    ):
        with pytest.raises(InputError):
            modify()


@pytest.fixture(params=["unshare", "delete", "remove owner"])
def end_sharing(request, database, ada, shared_record):
    return {
        "unshare": lambda: ada.set_shared(shared_record.id, False),
        "delete": lambda: ada.delete_item(shared_record.id),
        "remove owner": lambda: AccountRepository(database).remove_account("ada"),
    }[request.param]


def test_viewer_without_a_copy_loses_all_access(ben, shared_record, end_sharing):
    draft = ben.save_draft(INPUT, base=shared_record.revision, shared_item_id=shared_record.id)
    assert ben.list_records() == [draft]
    end_sharing()
    assert ben.list_records() == []
    for access in (
        lambda: ben.load_input(shared_record.id),
        lambda: ben.load_result(shared_record.id),
        lambda: ben.load_input(draft.id),
        lambda: ben.duplicate_item(draft.id),
        lambda: ben.save_draft(INPUT, shared_item_id=shared_record.id),
        lambda: ben.save_analysis("Mine", INPUT, shared_item_id=shared_record.id),
    ):
        with pytest.raises(NotFoundError):
            access()


def test_viewer_with_a_copy_keeps_it_and_their_drafts(ben, shared_record, end_sharing):
    draft = ben.save_draft(INPUT, base=shared_record.revision, shared_item_id=shared_record.id)
    copy = ben.duplicate_item(shared_record.id)
    end_sharing()
    assert (copy.owner_name, copy.name, copy.shared) == ("ben", "Copy of Plate", False)
    assert ben.load_result(copy.id) == b"{}"
    assert [ben.load_input(record.id)[1] for record in (copy, draft)] == [INPUT, INPUT]


def test_sharing_again_restores_the_viewers_draft(ada, ben, shared_record):
    draft = ben.save_draft(INPUT, shared_item_id=shared_record.id)
    ada.set_shared(shared_record.id, False)
    ada.set_shared(shared_record.id, True)
    assert ben.list_records() == [draft]


def test_removed_account_can_neither_read_nor_write(database, ada, shared_record):
    AccountRepository(database).remove_account("ada")
    assert ada.find_record(shared_record.id) is None
    with pytest.raises(NotFoundError):
        ada.delete_item(shared_record.id)
    with pytest.raises(NotFoundError):
        ada.save_analysis("Late", INPUT)


def test_exactly_one_concurrent_update_succeeds(ada):
    original = ada.save_analysis("Plate", INPUT)

    def try_update(index):
        try:
            return ada.save_analysis(f"Tab {index}", INPUT, replaces=original.revision)
        except VersionConflictError:
            return None

    with ThreadPoolExecutor(8) as executor:
        updated = [record for record in executor.map(try_update, range(8)) if record]
    assert len(updated) == 1
    assert ada.list_records() == updated


def test_update_of_a_stale_draft_creates_a_draft(ada):
    draft, inputs = ada.save_draft(INPUT), [create_random_input(0.001, seed) for seed in (1, 2)]
    updated_draft, new_draft = (ada.save_draft(analysis_input, replaces=draft.revision) for analysis_input in inputs)
    assert updated_draft.id == draft.id
    assert new_draft.id != draft.id
    assert [ada.load_input(record.id)[1] for record in (updated_draft, new_draft)] == inputs


def test_draft_name_includes_the_selected_sheet_and_block(ada):
    draft = ada.save_draft(replace(INPUT, file_name="plates.xlsx", dialect=Dialect(sheet="Day 2", block=3)))
    assert draft.name == "plates.xlsx, sheet Day 2, block 3"


def test_only_the_newest_drafts_are_kept(ada):
    saved = ada.save_analysis("Plate", INPUT)
    drafts = [ada.save_draft(INPUT, base=saved.revision) for _ in range(MAX_DRAFT_COUNT + 3)]
    assert ada.list_records() == [*reversed(drafts[3:]), saved]


def test_unedited_drafts_do_not_evict_edited_ones(ada):
    edited = ada.save_draft(INPUT)
    unedited = [ada.save_draft(INPUT, is_edited=False) for _ in range(MAX_DRAFT_COUNT + 1)]
    assert ada.list_records() == [*reversed(unedited[1:]), edited]


def test_open_draft_is_not_evicted(database, ada):
    draft = ada.save_draft(INPUT)
    repository = create_repository(database, "ada", get_open_ids=lambda: {draft.id})
    for _ in range(MAX_DRAFT_COUNT):
        repository.save_draft(INPUT)
    assert draft in ada.list_records()


def test_quota_evicts_drafts_and_then_rejects_without_loss(ada, ben):
    saved = ada.save_analysis("One", create_random_input(0.4, 1))
    draft = ada.save_draft(create_random_input(0.4, 2))
    with pytest.raises(InputError, match="1 MB of storage"):
        ada.save_analysis("Too big", create_random_input(0.7, 3))
    assert ada.list_records() == [draft, saved]

    second_record = ada.save_analysis("Two", create_random_input(0.4, 4))
    assert ada.list_records() == [second_record, saved]
    with pytest.raises(InputError, match="storage"):
        ada.save_draft(create_random_input(0.4, 5))
    assert ada.duplicate_item(saved.id), "a file counts once, however many analyses use it"
    assert ben.save_analysis("Own quota", create_random_input(0.9, 6))


def test_view_settings_count_towards_the_quota(ada):
    with pytest.raises(InputError, match="storage"):
        ada.save_draft(replace(INPUT, view_settings={"x_label": "x" * 1_000_000}))


def test_deletion_frees_disk_space_despite_a_viewers_draft(ada, ben, database):
    saved = ada.save_analysis("Big", large_input := create_random_input(0.9, 1))
    ada.set_shared(saved.id, True)
    ben.save_draft(large_input, shared_item_id=saved.id)
    ada.delete_item(saved.id)
    database.close()
    assert database.path.stat().st_size < 100_000

"""Migration of two stores that were written by releases with format 1.

In `format_1_multi_user.sqlite3`, ada, ben and cy have passwords, `gone` was removed, `admin` worked without login, and
the email addresses used OAuth. ben has drafts of `shared`, `revoked` (no longer shared) and `removed`. cy has a draft
and a copy of `revoked`. Each sign-in has the token `token-of-NAME`.
"""

import json
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from app.store.accounts import AccountRepository
from app.store.database import FILE_NAME, Database
from app.store.drafts import DraftManager, OpenItemRegistry
from app.store.removed_work import list_removed_accounts
from app.store.repository import AnalysisRepository
from inference import Analysis, InputError
from inference.tables import Dialect
from support.store import list_names

MULTI_USER_FIXTURE = "format_1_multi_user.sqlite3"


def copy_fixture(name, directory):
    return Path(shutil.copy(Path(__file__).with_name(name), directory / FILE_NAME))


def run_query(path, query):
    with closing(sqlite3.connect(path)) as connection:
        return connection.execute(query).fetchall()


def dump_store(path):
    with closing(sqlite3.connect(path)) as connection:
        return [*connection.execute("PRAGMA user_version"), *connection.iterdump()]


def get_repository(database, name):
    return AnalysisRepository(database, AccountRepository(database).find_by_name(name).id, quota_mb=1)


def get_item_id(database, name):
    return run_query(database.path, f"SELECT id FROM items WHERE name = '{name}'")[0][0]


@pytest.fixture
def database(tmp_path):
    copy_fixture(MULTI_USER_FIXTURE, tmp_path)
    with closing(Database(tmp_path)) as database:
        yield database


def test_earliest_store_opens(tmp_path):
    copy_fixture("format_1.sqlite3", tmp_path)
    with closing(Database(tmp_path)) as database:
        assert AccountRepository(database).sign_in_with_password("admin", "fixture-password", 60)
        repository = get_repository(database, "admin")
        draft, saved = repository.list_records()
        stored_input = repository.load_input(saved.id)[1]
        assert (saved.name, saved.shared, draft.is_draft, draft.base_id) == ("Plate 1", True, True, saved.id)
        assert stored_input.content == b"well;od\nA1;0,41\nA2;0,43\nA3;0,39\nA4;0,42\nA5;1,9\n"
        assert stored_input.dialect == Dialect(separator=";", decimal=",")
        assert stored_input.analysis == Analysis(y="od", exclude={1: "bubble"}, priors={"mu": "uniform(0,5)"}, seed=3)
        assert stored_input.view_settings == {}
        assert json.loads(repository.load_result(saved.id))["n"] == 4


@pytest.mark.parametrize(
    "query",
    [
        "SELECT value FROM secret",
        "SELECT * FROM blobs ORDER BY digest",
        "SELECT name, password_hash FROM users WHERE password_hash IS NOT NULL ORDER BY name",
        "SELECT token_hash, expires FROM sign_ins ORDER BY token_hash",
        """SELECT id, replace(owner, '#1', ''), version, updated, name, is_draft, shared, headline, base_id,
            base_version, file_name, dialect, file, result FROM items ORDER BY id""",
    ],
)
def test_every_row_is_preserved(tmp_path, query):
    expected = run_query(path := copy_fixture(MULTI_USER_FIXTURE, tmp_path), query)
    Database(tmp_path).close()
    assert expected
    assert run_query(path, query) == expected


def test_migrated_schema_equals_a_new_one(database, tmp_path):
    query = "SELECT name, tbl_name, sql FROM sqlite_schema ORDER BY name"
    with closing(Database(tmp_path / "new")) as new_database:
        assert run_query(database.path, query) == run_query(new_database.path, query)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("shared", {"where": {"day": "5"}, "exclude": {3: "bubble"}}),
        ("revoked", {}),
        ("private", {"curve": "polynomial", "degree": 3}),
        ("periodic", {"curve": "sinusoid", "harmonics": 2}),
    ],
)
def test_analysis_keeps_its_meaning(database, name, options):
    analysis = get_repository(database, "ada").load_input(get_item_id(database, name))[1].analysis
    analysis.check_curve_options()
    assert analysis == Analysis(y="y", x="x", **options)


def open_and_get_exclusion_flag(database, user_name, item_id):
    manager = DraftManager(get_repository(database, user_name), OpenItemRegistry())
    manager.open_item(item_id)
    return manager.has_unchecked_exclusions


@pytest.mark.parametrize(
    ("name", "expected"), [("shared", [True, False]), ("private", [False, False])], ids=["exclude", "no exclude"]
)
def test_owner_is_asked_once_to_check_excluded_rows(database, name, expected):
    item_id = get_item_id(database, name)
    assert [open_and_get_exclusion_flag(database, "ada", item_id) for _ in range(2)] == expected


def test_viewer_does_not_consume_the_owners_request_to_check_excluded_rows(database):
    item_id = get_item_id(database, "shared")
    assert [open_and_get_exclusion_flag(database, name, item_id) for name in ("cy", "ada")] == [True, True]


def test_duplicate_inherits_the_request_to_check_excluded_rows(database):
    duplicate = get_repository(database, "ada").duplicate_item(get_item_id(database, "shared"))
    assert open_and_get_exclusion_flag(database, "ada", duplicate.id)


def test_sign_ins_and_shared_links_keep_working(database):
    assert AccountRepository(database).find_by_token("token-of-ada").name == "ada"
    assert get_repository(database, "cy").find_record(get_item_id(database, "shared"))


def test_drafts_of_shared_work_depend_on_the_sharing(database):
    assert list_names(get_repository(database, "ben")) == ["shared.csv"]
    assert list_names(get_repository(database, "cy")) == ["Copy of revoked", "revoked.csv"]
    get_repository(database, "ada").set_shared(get_item_id(database, "shared"), False)
    assert list_names(get_repository(database, "ben")) == []


def test_reused_name_of_a_removed_user_gets_no_work(database):
    AccountRepository(database).add_account("gone", "another password")
    repository = get_repository(database, "gone")
    assert repository.list_records() == []
    assert repository.find_record(get_item_id(database, "removed")) is None


def test_local_admin_keeps_their_work_after_getting_a_password(database):
    AccountRepository(database).add_account("admin", "another password")
    assert list_names(get_repository(database, "admin")) == ["local-draft.csv", "local"]


def test_oauth_list_decides_which_accounts_continue(database):
    accounts = AccountRepository(database)
    accounts.sync_oauth_accounts({"oa@example.org", "new@example.org"})
    viewer = AnalysisRepository(database, accounts.find_by_token("token-of-new@example.org").id, quota_mb=1)
    assert accounts.find_by_token("token-of-oa@example.org").name == "oa@example.org"
    assert list_names(get_repository(database, "oa@example.org")) == ["oauth"]
    assert viewer.find_record(get_item_id(database, "oauth"))
    assert viewer.find_record(get_item_id(database, "delisted")) is None

    accounts.sync_oauth_accounts({"oa@example.org", "off@example.org"})
    assert list_names(get_repository(database, "off@example.org")) == []
    assert [account.id for account in list_removed_accounts(database)] == ["gone#1", "off@example.org#1"]


def test_failed_migration_leaves_format_1_unchanged(tmp_path, monkeypatch):
    def raise_disk_full(_):
        raise sqlite3.OperationalError("database or disk is full")

    expected = dump_store(path := copy_fixture(MULTI_USER_FIXTURE, tmp_path))
    monkeypatch.setattr("app.store.migration.detach_copied_drafts", raise_disk_full)
    with pytest.raises(InputError, match="Nothing was changed"):
        Database(tmp_path)
    assert dump_store(path) == expected


def test_concurrent_openers_migrate_once(database, tmp_path):
    (directory := tmp_path / "concurrent").mkdir()
    path = copy_fixture(MULTI_USER_FIXTURE, directory)
    with ThreadPoolExecutor(4) as executor:
        for opened_database in list(executor.map(Database, [directory] * 4)):
            opened_database.close()
    assert dump_store(path) == dump_store(database.path)

"""`steadfit users` and the accounts that it manages."""

import io
import re
from contextlib import closing

import pytest

from app.store.accounts import AccountRepository
from app.store.database import Database
from app.store.records import AnalysisInput
from app.store.repository import AnalysisRepository
from inference import Analysis
from inference.tables import Dialect
from support.store import create_repository, list_names

INPUT = AnalysisInput("plate.csv", b"od\n1\n2\n3\n", Dialect(), Analysis(y="od"))


@pytest.fixture
def run_users(steadfit, tmp_path):
    return lambda *arguments: steadfit("users", *arguments, "--data-dir", tmp_path)


@pytest.fixture
def database(tmp_path):
    with closing(Database(tmp_path)) as database:
        yield database


@pytest.fixture
def accounts(database):
    return AccountRepository(database)


@pytest.fixture
def get_repository(database, accounts):
    return lambda name: AnalysisRepository(database, accounts.find_by_name(name).id, quota_mb=1)


@pytest.fixture
def ada(database):
    return create_repository(database, "ada")


@pytest.fixture
def shared_id(database):
    """An item that ben shares. He also has a draft."""
    ben = create_repository(database, "ben")
    ben.set_shared(item_id := ben.save_analysis("Screen", INPUT).id, True)
    ben.save_draft(INPUT)
    return item_id


def test_add_reset_and_remove(run_users, accounts):
    initial_password = re.search(r"password (\S+)", run_users("add", "Ada").out)[1]
    token = accounts.sign_in_with_password("ada", initial_password, 60)
    assert accounts.find_by_token(token).name == "ada"
    assert run_users("list").out == "ada\n"

    new_password = re.search(r"password (\S+)", run_users("reset", "ada").out)[1]
    assert accounts.find_by_token(token) is None
    assert accounts.sign_in_with_password("ada", initial_password, 60) is None
    assert accounts.sign_in_with_password("ada", new_password, 60)

    assert run_users("remove", "ada").status == 0
    assert accounts.sign_in_with_password("ada", new_password, 60) is None
    assert run_users("list").out == ""


def test_typed_password_must_be_long_enough(run_users, accounts, monkeypatch):
    monkeypatch.setattr("typer.prompt", lambda *args, **kwargs: "short")
    assert "too short" in run_users("add", "ada", "--ask").err
    monkeypatch.setattr("typer.prompt", lambda *args, **kwargs: "long enough, surely")
    assert "surely" not in run_users("add", "ada", "--ask").out
    assert accounts.sign_in_with_password("ada", "long enough, surely", 60)


def test_sign_in_expires(accounts):
    assert accounts.find_by_token(accounts.sign_in(accounts.ensure_local_admin(), lifetime_seconds=-1)) is None


def test_sign_in_fails_after_a_concurrent_reset(accounts):
    account = accounts.ensure_local_admin()
    accounts.reset_password(account.name, "another password")
    assert accounts.sign_in(account, 60) is None


def test_reused_name_gets_no_work_and_reopens_no_link(run_users, get_repository, ada, shared_id):
    run_users("remove", "ben")
    run_users("add", "Ben")
    assert get_repository("ben").list_records() == []
    assert ada.find_record(shared_id) is None
    assert run_users("removed").out.startswith("ben#1: 1 saved analysis and 1 draft, last changed ")


def test_oauth_user_who_is_taken_off_the_list_is_removed(accounts, get_repository, ada, shared_id):
    accounts.sync_oauth_accounts({"ada", "ben"})
    token = accounts.sign_in(accounts.find_by_name("ben"), 60)
    assert ada.find_record(shared_id)
    accounts.sync_oauth_accounts({"ada"})
    accounts.sync_oauth_accounts({"ada", "ben"})
    assert ada.find_record(shared_id) is None
    assert accounts.find_by_token(token) is None
    assert get_repository("ben").list_records() == []


def test_transfer_gives_all_work_unshared(run_users, ada, shared_id):
    run_users("remove", "ben")
    assert run_users("transfer", "Ben", "Ada").status == 0
    assert list_names(ada) == ["Draft of plate.csv", "Screen"]
    assert not ada.find_record(shared_id).shared
    assert run_users("removed").out == "No removed user has any work.\n"


def test_transfer_does_not_copy_a_third_users_shared_item(run_users, database, ada, shared_id):
    create_repository(database, "cy").save_draft(INPUT, shared_item_id=shared_id)
    run_users("remove", "cy")
    run_users("transfer", "cy", "ada")
    assert list_names(ada) == ["plate.csv"]
    create_repository(database, "ben").set_shared(shared_id, False)
    assert list_names(ada) == []


def test_transfer_above_the_quota_changes_nothing(run_users, ada, shared_id, monkeypatch):
    monkeypatch.setenv("STEADFIT_STORAGE_MB", "0.0001")
    run_users("remove", "ben")
    assert "STEADFIT_STORAGE_MB" in run_users("transfer", "ben", "ada").err
    assert "1 saved analysis and 1 draft" in run_users("removed").out


def test_name_of_several_removed_accounts_requires_an_id(run_users, get_repository, ada, shared_id):
    run_users("remove", "ben")
    run_users("add", "ben")
    get_repository("ben").save_analysis("Second", INPUT)
    run_users("remove", "ben")
    assert "ben#1, ben#2" in run_users("delete-work", "ben", "--yes").err
    run_users("transfer", "ben#2", "ada")
    assert list_names(ada) == ["Second"]


@pytest.mark.parametrize(("user_input", "expected_blob_count"), [("y\n", 0), ("n\n", 1)])
def test_delete_work_asks_for_confirmation(
    run_users, database, shared_id, monkeypatch, user_input, expected_blob_count
):
    run_users("remove", "ben")
    monkeypatch.setattr("sys.stdin", io.StringIO(user_input))
    run_users("delete-work", "ben")
    with database.begin_read() as connection:
        assert connection.execute("SELECT count(*) FROM blobs").fetchone()[0] == expected_blob_count


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["add", "ADA"], "already"),
        (["add", "two words"], "cannot be a user name"),
        (["reset", "cy"], "no user 'cy'"),
        (["remove", "cy"], "no user 'cy'"),
        (["transfer", "ben", "ada"], "No removed user 'ben'"),
        (["delete-work", "ben", "--yes"], "No removed user 'ben'"),
    ],
)
def test_invalid_arguments_are_explained(run_users, shared_id, arguments, cause):
    run_users("add", "ada")
    result = run_users(*arguments)
    assert result.status == 2
    assert result.out == ""
    assert cause in result.err

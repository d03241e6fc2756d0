"""Accounts and repositories for tests of the store."""

from app.store.repository import AnalysisRepository


def create_repository(database, name, quota_mb=1, **options):
    """Return the repository of the account `name#1`, creating it without the cost of a password hash."""
    with database.begin_write() as connection:
        connection.execute("INSERT OR IGNORE INTO users (id, name) VALUES (?, ?)", (f"{name}#1", name))
    return AnalysisRepository(database, f"{name}#1", quota_mb, **options)


def list_names(repository):
    return [record.name for record in repository.list_records()]

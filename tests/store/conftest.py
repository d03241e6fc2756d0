"""An empty store for each test."""

from contextlib import closing

import pytest

from app.store.database import Database


@pytest.fixture
def database(tmp_path):
    with closing(Database(tmp_path)) as database:
        yield database

import pytest

from support.sessions import WEIGHTS, HeadlessSession


@pytest.fixture
def session():
    """A session with the final fit of `WEIGHTS`."""
    session = HeadlessSession()
    session.open_source(WEIGHTS)
    session.wait_until_idle()
    yield session
    session.close()

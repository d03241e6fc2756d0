"""Loading and validation of `Settings`."""

import re
from pathlib import Path

import pytest

from app.settings import Settings
from inference import InputError


@pytest.mark.parametrize("address", ["127.0.0.1", "127.0.0.2", "localhost", "::1"])
def test_loopback_requires_login_only_with_a_public_url(address):
    assert not Settings.load_from_environment(address=address).needs_login
    assert Settings.load_from_environment(address=address, public_url="http://localhost:8080").needs_login


@pytest.mark.parametrize("address", ["0.0.0.0", "::", "", "192.0.2.7", "lab.example.org", "localhost.example.org"])
def test_other_addresses_require_login(address):
    assert Settings.load_from_environment(address=address).needs_login


def test_flags_override_variables(monkeypatch):
    monkeypatch.setenv("STEADFIT_PORT", "7000")
    assert Settings.load_from_environment(port=None).port == 7000
    assert Settings.load_from_environment(port=7001).port == 7001


def test_public_url_determines_origin_and_prefix():
    settings = Settings.load_from_environment(public_url="https://Lab.example.org:443/tools/steadfit/")
    assert (settings.public_origin, settings.prefix) == ("https://lab.example.org", "/tools/steadfit")


@pytest.mark.parametrize(
    ("name", "value", "expected"),
    [
        ("PORT", "web", "STEADFIT_PORT"),
        ("PUBLIC_URL", "lab.example.org", "STEADFIT_PUBLIC_URL"),
        ("OAUTH_PARAMS", "{", "JSON"),
        ("OAUTH_PROVIDER", "github", "STEADFIT_OAUTH_ALLOWED"),
        ("OAUTH_PROVIDER", "generic", "STEADFIT_OAUTH_SECRET"),
    ],
)
def test_error_names_the_invalid_setting(monkeypatch, name, value, expected):
    monkeypatch.setenv(f"STEADFIT_{name}", value)
    with pytest.raises(InputError, match=expected):
        Settings.load_from_environment()


def test_docs_list_every_setting():
    docs = (Path(__file__).parents[1] / "docs" / "hosting.md").read_text()
    documented_names = set(re.findall(r"^\| `STEADFIT_(\w+)`", docs, re.MULTILINE))
    assert documented_names == {name.upper() for name in Settings.model_fields} | {"PUBLISH"}

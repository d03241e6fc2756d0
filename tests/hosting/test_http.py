"""Authentication, limits and response headers, tested over HTTP against server processes."""

import asyncio
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from urllib.parse import urlencode

import pytest
import requests
from tornado.httpclient import HTTPClientError, HTTPRequest
from tornado.websocket import websocket_connect

from support import oauth
from support.login import PASSWORD, add_user, start_login_server
from support.scripted_tab import ScriptedTab
from support.servers import Server, wait_until

NEW_PASSWORD = "a new test password"


def sign_in(server, name, password=PASSWORD, **query):
    """Submit the login form, and return the HTTP session. Its `login_response` is the server's response."""
    client = requests.Session()
    form = {"name": name, "password": password}
    client.login_response = client.post(f"{server.url}login", form, params=query, allow_redirects=False)
    return client


def create_session_token(client, server):
    """Request the page, and return the token of its new Bokeh session."""
    return re.search(r'"token": ?"([^"]+)"', client.get(server.url).text)[1]


def connect_websocket(server, token, client=None, **headers):
    """Open and close the websocket. Return the first message, None if the server closed it, or the HTTP status."""

    async def read_first_message():
        if client:
            headers["Cookie"] = "; ".join(f"{name}={value}" for name, value in client.cookies.items())
        request = HTTPRequest(f"ws{server.url.removeprefix('http')}ws", headers=headers)
        try:
            socket = await websocket_connect(request, subprotocols=["bokeh", token])
        except HTTPClientError as error:
            return error.code
        with closing(socket):
            return await socket.read_message()

    return run_in_new_event_loop(read_first_message)


def run_in_new_event_loop(coroutine_function, timeout=60):
    # Playwright, if an earlier test started it, has an event loop running on this thread.
    with ThreadPoolExecutor(1) as executor:
        return executor.submit(lambda: asyncio.run(coroutine_function())).result(timeout)


def test_loopback_needs_no_login(local_server):
    assert "ACK" in connect_websocket(
        local_server, create_session_token(requests, local_server), Origin=local_server.url.rstrip("/")
    )
    assert "password" not in local_server.read_log()


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "other.example"},
        {"Host": "127.0.0.1.other.example"},
        {"Origin": "http://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "script"},
        {"X-Forwarded-For": "192.0.2.1"},
    ],
)
def test_loopback_rejects_cross_site_requests(local_server, headers):
    assert requests.get(local_server.url, headers=headers).status_code == 403
    assert connect_websocket(local_server, "any", **headers) == 403


def test_port_in_use_is_reported(local_server, steadfit, monkeypatch):
    monkeypatch.setattr("app.server.run.configure_logging", lambda debug: None)
    result = steadfit("serve", "--port", local_server.port)
    assert result.status == 2
    assert "--port" in result.err


def test_only_health_and_static_files_are_public(login_server):
    def get_status(path, **headers):
        return requests.get(login_server.url + path, headers=headers, allow_redirects=False).status_code

    assert [get_status(path) for path in ("health", "login", "static/js/bokeh.min.js")] == [200] * 3
    assert [get_status(""), get_status("?open=abc"), get_status("", **{"X-Steadfit-User": "admin"})] == [302] * 3
    assert [get_status(path) for path in ("metadata", "autoload.js", "liveness", "admin")] == [404] * 4
    assert get_status("login", Host="other.example") == 403


def test_a_session_belongs_to_the_user_who_opened_it(login_server):
    ada, ben = (sign_in(login_server, add_user(login_server)) for _ in range(2))
    token = create_session_token(ada, login_server)
    assert connect_websocket(login_server, token) == 403
    assert connect_websocket(login_server, token, ben) is None
    assert ben.get(login_server.url, params={"bokeh-token": token}).status_code == 403
    assert "ACK" in connect_websocket(login_server, token, ada)


def test_login_redirects_only_to_the_dashboard(login_server):
    name = add_user(login_server)
    assert (
        requests.get(f"{login_server.url}?open=abc").url
        == f"{login_server.url}login?{urlencode({'next': '/?open=abc'})}"
    )
    for next_path, expected_location in {
        "/?open=abc": "/?open=abc",
        "//other.example": "/",
        "/?a\r\nb: c": "/",
    }.items():
        response = sign_in(login_server, name.upper(), next=next_path).login_response
        assert response.headers["Location"] == expected_location
    assert "HttpOnly" in response.headers["Set-Cookie"]
    assert "SameSite=Lax" in response.headers["Set-Cookie"]


def test_failed_logins_are_rate_limited_and_logged_without_credentials(login_server):
    name = add_user(login_server)
    assert [sign_in(login_server, name, "a guess").login_response.status_code for _ in range(6)] == [401] * 5 + [429]
    assert sign_in(login_server, name).login_response.status_code == 429
    assert "<b>" not in sign_in(login_server, '"><b>', "a guess").login_response.text
    assert "A password check from 127.0.0.1 failed" in login_server.read_log()
    assert [secret for secret in ("a guess", PASSWORD, "<b>") if secret in login_server.read_log()] == []


def test_logout_invalidates_a_copied_cookie(login_server):
    client = sign_in(login_server, add_user(login_server))
    cookies = dict(client.cookies)
    assert requests.head(login_server.url, cookies=cookies).status_code != 302
    client.get(f"{login_server.url}logout")
    assert requests.head(login_server.url, cookies=cookies).status_code == 302


@pytest.mark.parametrize("command", ["reset", "remove"])
def test_users_command_invalidates_a_copied_cookie(login_server, steadfit, command):
    client = sign_in(login_server, name := add_user(login_server))
    cookies = dict(client.cookies)
    assert requests.head(login_server.url, cookies=cookies).status_code != 302
    assert steadfit("users", command, name, "--data-dir", login_server.data_dir).status == 0
    assert requests.head(login_server.url, cookies=cookies).status_code == 302


def test_open_tabs_are_limited_for_each_user(login_server):
    ada, ben = (sign_in(login_server, add_user(login_server)) for _ in range(2))
    tokens = [create_session_token(ada, login_server) for _ in range(3)]
    assert "3 tabs open" in ada.get(login_server.url).text
    assert ben.get(login_server.url).status_code == 200
    connect_websocket(login_server, tokens[0], ada)
    wait_until(lambda: ada.get(login_server.url).status_code == 200)


def test_token_cannot_recreate_a_closed_session(login_server):
    ada = sign_in(login_server, add_user(login_server))
    token = create_session_token(ada, login_server)
    assert "ACK" in connect_websocket(login_server, token, ada)
    for _ in range(2):
        create_session_token(ada, login_server)
    wait_until(lambda: ada.get(login_server.url).status_code == 200)
    assert connect_websocket(login_server, token, ada) == 410


@pytest.mark.parametrize("token", ["any", "e30", "W10"])  # not base64; {}; []
def test_malformed_token_is_rejected(local_server, token):
    assert connect_websocket(local_server, token) == 410


def change_password(server, client, current_password=PASSWORD, new_password=NEW_PASSWORD, repeated_password=None):
    form = {
        "current_password": current_password,
        "new_password": new_password,
        "repeated_password": repeated_password or new_password,
    }
    return client.post(f"{server.url}password", form, allow_redirects=False).status_code


def test_password_change_ends_every_other_sign_in(login_server):
    name = add_user(login_server)
    client, other_client = sign_in(login_server, name), sign_in(login_server, name)
    old_cookies = dict(client.cookies)
    assert change_password(login_server, client) == 200
    assert client.get(f"{login_server.url}password", allow_redirects=False).status_code == 200
    assert other_client.head(login_server.url).status_code == 302
    assert requests.head(login_server.url, cookies=old_cookies).status_code == 302
    assert [
        sign_in(login_server, name, password).login_response.status_code for password in (PASSWORD, NEW_PASSWORD)
    ] == [401, 303]


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"current_password": "a guess"}, 401),
        ({"new_password": "short"}, 400),
        ({"repeated_password": "different"}, 400),
    ],
)
def test_invalid_password_change_keeps_the_password(login_server, fields, expected):
    assert change_password(login_server, sign_in(login_server, name := add_user(login_server)), **fields) == expected
    assert sign_in(login_server, name).login_response.status_code == 303


def test_password_change_requires_a_password_account(login_server, local_server):
    assert change_password(login_server, requests) == 302
    assert change_password(local_server, requests) == 404


def test_password_change_shares_the_login_rate_limit(login_server):
    client = sign_in(login_server, name := add_user(login_server))
    assert [change_password(login_server, client, "a guess") for _ in range(5)] == [401] * 5
    assert change_password(login_server, client) == 429
    assert sign_in(login_server, name).login_response.status_code == 429


def test_tab_limit_applies_to_concurrent_requests(login_server):
    cookies = dict(sign_in(login_server, add_user(login_server)).cookies)
    with ThreadPoolExecutor(8) as executor:
        statuses = executor.map(lambda _: requests.get(login_server.url, cookies=cookies).status_code, range(8))
    assert sorted(statuses) == [200] * 3 + [429] * 5


@pytest.mark.slow
def test_ping_timeout_closes_only_the_unresponsive_tab(tmp_path):
    script = "import app.cli, app.server.application as module; module.PING_TIMEOUT_SECONDS = 1; app.cli.main()"
    server = Server(tmp_path, tabs_per_user=2)

    async def check_timeout():
        url = f"ws{server.url.removeprefix('http')}ws"
        tokens, messages = [create_session_token(requests, server) for _ in range(2)], []
        responsive_socket = await websocket_connect(
            url, subprotocols=["bokeh", tokens[0]], on_message_callback=messages.append
        )
        # A client that leaves its messages unread does not read pings either.
        unresponsive_socket = await websocket_connect(url, subprotocols=["bokeh", tokens[1]])
        with closing(responsive_socket), closing(unresponsive_socket):
            await asyncio.to_thread(wait_until, lambda: requests.get(server.url).status_code == 200)
            assert requests.get(server.url).status_code == 429
            assert None not in messages
            assert await asyncio.to_thread(server.stop_process) == 0

    server.start_process((sys.executable, "-c", script, "serve"))
    try:
        run_in_new_event_loop(check_timeout)
    finally:
        server.stop_process()
    assert "ERROR" not in server.read_log()


def test_connection_reset_during_an_update_logs_nothing(serve):
    server = serve()

    async def reset_connections():
        for step in range(1, 13):  # each reset interrupts the update at a later stage
            await (tab := ScriptedTab(server.url)).load_page()
            update = asyncio.create_task(tab.change_prior(20, 100))
            await asyncio.wait([update], timeout=step**2 / 2000)
            update.cancel()
            tab.reset_connection()

    run_in_new_event_loop(reset_connections, timeout=300)
    assert server.stop_process() == 0
    assert "ERROR" not in server.read_log()
    assert "WARNING" not in server.read_log()


@pytest.mark.parametrize("path", ["", "static/js/bokeh.min.js", "static/extensions/panel/panel.min.js"])
def test_responses_are_compressed_and_keep_security_headers(local_server, path):
    headers = requests.get(local_server.url + path).headers
    assert headers["Content-Encoding"] == "gzip"
    assert headers["Vary"] == "Accept-Encoding"
    assert headers["X-Frame-Options"] == "DENY"


def test_compressed_static_files_are_cacheable(local_server):
    url = f"{local_server.url}static/js/bokeh.min.js?v=1"
    response = requests.get(url)
    assert response.content == requests.get(url, headers={"Accept-Encoding": "identity"}).content
    assert "Content-Length" in response.headers, "compression on every request would use chunked encoding"
    assert "max-age" in response.headers["Cache-Control"]
    assert requests.get(url, headers={"If-None-Match": response.headers["Etag"]}).status_code == 304


def test_auth_code_signs_in_an_address_with_an_apostrophe_without_a_secret(serve):
    with oauth.run_provider() as provider, requests.Session() as client:
        settings = provider.settings | {"oauth_provider": "auth_code", "oauth_secret": ""}
        server = start_login_server(serve, **settings, oauth_allowed="o'brien@example.org")
        response = client.post(client.get(server.url).url, {"email": "O'Brien@example.org"})
        server.stop_process()
    assert (response.status_code, response.url) == (200, server.url)


def test_password_is_printed_only_at_first_start_and_sign_in_survives_a_restart(serve):
    server = start_login_server(serve)
    password = re.search(r"password (\S+)", server.read_log())[1]
    admin = sign_in(server, "admin", password)
    assert admin.login_response.status_code == 303
    assert server.stop_process() == 0
    assert server.read_log().endswith("Steadfit has stopped.\n")
    stored_bytes = b"".join(path.read_bytes() for path in server.data_dir.iterdir())
    assert b"$argon2id$" in stored_bytes
    assert not any(secret.encode() in stored_bytes for secret in (password, *admin.cookies.values()))

    server.start_process()
    assert "password" not in server.read_log()
    assert "ACK" in connect_websocket(server, create_session_token(admin, server), admin)
    server.stop_process()

"""Password and OAuth sign-in, and a reverse proxy, in a browser."""

import re

import pytest
from playwright.sync_api import expect

from support import nginx, oauth
from support.login import PASSWORD, add_user, start_login_server
from support.servers import find_free_port


def test_login_password_change_logout_and_removal(login_server, open_dashboard, steadfit):
    tab = open_dashboard(login_server.url)
    tab.sign_in("admin", "not the password")
    expect(tab.error_alert).to_contain_text("wrong")
    tab.sign_in("admin", initial_password := re.search(r"password (\S+)", login_server.read_log())[1])
    tab.wait_for_final_fit("n = 22")

    tab.page.get_by_role("link", name="Password").click()
    tab.page.get_by_label("Current password").fill(initial_password)
    for label in ("New password, at least", "Repeat the new password"):
        tab.page.get_by_label(label).fill(PASSWORD)
    tab.click_button("Change password")
    expect(tab.page.get_by_text("Your password was changed")).to_be_visible()
    tab.page.get_by_role("link", name="Back to Steadfit").click()
    tab.wait_for_final_fit("n = 22")

    logout_tab = open_dashboard(tab.page.get_by_role("link", name="Sign out").evaluate("link => link.href"))
    expect(tab.page.get_by_label("Password", exact=True)).to_be_visible()
    logout_tab.page.get_by_role("link", name="Sign in again").click()
    expect(logout_tab.page.get_by_label("Password", exact=True)).to_be_visible()

    tab.sign_in(name := add_user(login_server))
    tab.wait_for_final_fit("n = 22")
    steadfit("users", "remove", name, "--data-dir", login_server.data_dir)
    tab.sign_in(name)
    expect(tab.error_alert).to_contain_text("wrong")
    assert tab.errors == []


def test_oauth_signs_in_only_allowed_names(serve, open_dashboard, steadfit):
    with oauth.run_provider() as provider:
        server = start_login_server(
            serve, **provider.settings, oauth_allowed="Ada@example.org, ben@example.org", debug=False
        )
        unlisted_tab, listed_tab = (
            open_dashboard(server.url),
            open_dashboard(f"{server.url}?open=a-link", context_index=1),
        )
        unlisted_tab.enter_text("Email", "eve@example.org")
        expect(unlisted_tab.error_alert).to_contain_text("eve@example.org is not on this server's list")
        unlisted_tab.page.goto(server.url)
        expect(unlisted_tab.page.get_by_label("Email")).to_be_visible()

        listed_tab.enter_text("Email", "ada@example.org")
        expect(listed_tab.error_alert).to_contain_text("That analysis does not exist")
        listed_tab.click_button("Zebrafish")
        listed_tab.wait_for_final_fit("n = 22")
        assert len(listed_tab.page.context.cookies()) == 1, "the provider's tokens must not be stored as cookies"
        server.stop_process()
        assert not any(
            secret in server.read_log() for secret in (oauth.CLIENT_SECRET, *provider.codes, *provider.tokens)
        )

        server.settings["oauth_allowed"] = "ben@example.org"
        server.start_process()
        expect(listed_tab.page.get_by_label("Email")).to_be_visible()
        assert steadfit("users", "list", "--data-dir", server.data_dir).out == "ben@example.org\n"
        server.stop_process()


@pytest.mark.skipif(not nginx.EXECUTABLE, reason="nginx is not installed")
def test_sign_in_upload_and_save_behind_nginx_with_https_and_a_prefix(serve, open_dashboard, tmp_path):
    port = find_free_port()
    server = serve(public_url=f"https://127.0.0.1:{port}/steadfit/")
    with nginx.run_proxy(tmp_path, port, server.port):
        tab, failed_urls = open_dashboard(server.url), []
        tab.page.on("response", lambda response: response.status < 400 or failed_urls.append(response.url))
        tab.sign_in(add_user(server))
        tab.wait_for_final_fit("n = 22")
        assert [cookie["secure"] for cookie in tab.page.context.cookies()] == [True]
        tab.upload_file("five.csv", "od\n0.41\n0.43\n0.39\n0.42\n0.40\n")
        tab.wait_for_final_fit("n = 5")
        expect(tab.save_analysis("Behind the proxy")).to_contain_text("Saved.")
        tab.page.reload()
        tab.wait_for_final_fit("n = 5")
        row = tab.open_saved_work()
        row.get_by_label("Share").check()
        expect(row.get_by_label("Link for members")).to_have_value(tab.page.url)
        tab.page.get_by_role("link", name="Sign out").click()
        expect(tab.page.get_by_text("You have signed out.")).to_be_visible()
        assert failed_urls == []
        assert tab.errors == []
    server.stop_process()

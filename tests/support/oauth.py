"""A mock OAuth provider on loopback. It authenticates any email address that is entered in its form."""

import json
import secrets
from base64 import urlsafe_b64encode
from contextlib import contextmanager
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from urllib.parse import parse_qsl, urlencode, urlsplit

CLIENT_ID, CLIENT_SECRET = "steadfit-test", "a secret of the test client"
EMAIL_FORM = '<form method="post"><label>Email <input name="email"></label><button>Continue</button></form>'


class _ProviderHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        if self.path == "/user":
            email = self.server.tokens[self.headers["Authorization"].removeprefix("Bearer ")]
            self.send_text(200, json.dumps({"email": email}))
        else:
            self.send_text(200, EMAIL_FORM, {"Content-Type": "text/html"})

    def do_POST(self):
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        query, random_token = dict(parse_qsl(urlsplit(self.path).query)), secrets.token_hex(12)
        if self.path != "/token":
            self.server.codes[random_token] = form["email"]
            self.server.challenges[random_token] = query.get("code_challenge")
            redirect_url = f"{query['redirect_uri']}?{urlencode({'code': random_token, 'state': query['state']})}"
            self.send_text(303, "", {"Location": redirect_url})
        elif form["client_id"] == CLIENT_ID and self.verify_client(form):
            self.server.tokens[random_token] = self.server.codes[form["code"]]
            self.send_text(200, json.dumps({"access_token": random_token}))
        else:
            self.send_text(401, json.dumps({"error": "invalid_client"}))

    def verify_client(self, form):
        if challenge := self.server.challenges[form["code"]]:
            return urlsafe_b64encode(sha256(form["code_verifier"].encode()).digest()).decode().rstrip("=") == challenge
        return form["client_secret"] == CLIENT_SECRET

    def send_text(self, status, body, headers=None):
        self.send_response(status)
        for name, value in (headers or {}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body.encode())


@contextmanager
def run_provider():
    """Yield the provider's HTTP server. Its `settings` configure Steadfit to use it."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _ProviderHandler) as server:
        # A host name, so that the browser treats the provider and the server at 127.0.0.1 as different sites.
        url = f"http://localhost:{server.server_port}"
        urls = {"AUTHORIZE_URL": f"{url}/authorize", "TOKEN_URL": f"{url}/token", "USER_URL": f"{url}/user"}
        server.codes, server.tokens, server.challenges = {}, {}, {}
        server.settings = {
            "oauth_provider": "generic",
            "oauth_key": CLIENT_ID,
            "oauth_secret": CLIENT_SECRET,
            "oauth_params": json.dumps(urls),
        }
        Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()

"""Host and Origin checks, against DNS rebinding and cross-site requests."""

from urllib.parse import urlsplit

from tornado.httputil import HTTPServerRequest, split_host_and_port

from app.settings import Settings, is_loopback


def get_origin_error(request: HTTPServerRequest, settings: Settings) -> str | None:
    """Return the error message if `request` must be rejected, and otherwise None."""
    headers = request.headers
    is_proxied = "X-Forwarded-For" in headers or "Forwarded" in headers
    if not _is_allowed_host(request.host_name, settings) or (is_proxied and not settings.needs_login):
        return "Steadfit does not answer at this address. Behind a proxy, set STEADFIT_PUBLIC_URL to the full address."
    origin = headers.get("Origin")
    if origin is not None and origin.lower() not in _get_allowed_origins(request.host.lower(), settings):
        return "This request came from another site. Behind a proxy, set STEADFIT_PUBLIC_URL to the full address."
    # Requests for images, scripts and frames have no Origin. From another site, only top-level navigation is allowed.
    if headers.get("Sec-Fetch-Site") in ("cross-site", "same-site") and headers.get("Sec-Fetch-Dest") != "document":
        return "Steadfit cannot be embedded in another site. Open it in a tab of its own."
    return None


def _is_allowed_host(host_name: str, settings: Settings) -> bool:
    if is_loopback(host_name):
        return True
    if settings.public_url:
        return host_name == split_host_and_port(urlsplit(settings.public_origin).netloc)[0]
    # With a login, DNS rebinding is harmless: the browser sends the cookie only to the host name that set it.
    return settings.needs_login


def _get_allowed_origins(host: str, settings: Settings) -> set[str]:
    return {f"http://{host}", f"https://{host}", settings.public_origin} - {""}

"""The server's settings. Each is a STEADFIT_* variable, and docs/hosting.md lists them all."""

from ipaddress import ip_address
from pathlib import Path
from typing import Annotated, Any, Self
from urllib.parse import urlsplit

from pydantic import BeforeValidator, Field, HttpUrl, PositiveFloat, PositiveInt, SecretStr, ValidationError
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict, SettingsError

from inference import InputError
from inference.core import CORE_COUNT
from inference.options import describe_validation_error

MEGABYTE = 1_000_000


def is_loopback(host: str) -> bool:
    """Return whether `host` is `localhost` or a loopback address."""
    try:
        return ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def _parse_names(value: Any) -> Any:
    return value.lower().replace(",", " ").split() if isinstance(value, str) else value


class Settings(BaseSettings):
    """Each field is read from the environment variable STEADFIT_<FIELD>."""

    model_config = SettingsConfigDict(env_prefix="STEADFIT_", env_ignore_empty=True, frozen=True)

    address: str = "127.0.0.1"
    port: int = Field(5006, ge=0, le=65535)
    data_dir: Path = Field(default_factory=lambda: Path.home() / ".steadfit")
    public_url: HttpUrl | None = None
    debug: bool = False

    sign_in_days: PositiveFloat = 14
    oauth_provider: str = ""
    oauth_key: str = ""
    oauth_secret: SecretStr = SecretStr("")
    oauth_params: dict[str, Any] = {}
    oauth_allowed: Annotated[frozenset[str], NoDecode, BeforeValidator(_parse_names)] = frozenset()

    workers: PositiveInt = max(2, CORE_COUNT)
    fits_per_user: PositiveInt = 2
    fit_seconds: PositiveFloat = 600
    tabs_per_user: PositiveInt = 20
    open_mb: PositiveFloat = 400
    storage_mb: PositiveFloat = 2000

    @classmethod
    def load_from_environment(cls, **overrides: Any) -> Self:
        """Read the environment, and apply the `overrides` that are not None. Raise InputError for an invalid value."""
        try:
            settings = cls(**{name: value for name, value in overrides.items() if value is not None})
        except ValidationError as error:
            name, cause = describe_validation_error(error)
            raise InputError(f"The setting {name} (STEADFIT_{name.upper()}) is invalid. {cause}.") from None
        except SettingsError:
            raise InputError('STEADFIT_OAUTH_PARAMS must be JSON, such as {"tenant": "..."}.') from None
        required_fields = ["public_url", "oauth_key", "oauth_allowed"]
        if settings.oauth_provider != "auth_code":  # a public client, which uses PKCE instead of a secret
            required_fields.append("oauth_secret")
        missing_variables = [f"STEADFIT_{name.upper()}" for name in required_fields if not getattr(settings, name)]
        if settings.oauth_provider and missing_variables:
            raise InputError(f"Sign-in through OAuth also needs {', '.join(missing_variables)}.")
        return settings

    @property
    def needs_login(self) -> bool:
        return self.public_url is not None or not is_loopback(self.address)

    @property
    def public_origin(self) -> str:
        """The scheme and host of `public_url`, such as "https://lab.example.org"; empty if it is unset."""
        url = urlsplit(str(self.public_url or ""))
        return f"{url.scheme}://{url.netloc}" if url.netloc else ""

    @property
    def prefix(self) -> str:
        """The path of `public_url` without a trailing slash, such as "/steadfit"; empty for the root."""
        return urlsplit(str(self.public_url or "")).path.rstrip("/")

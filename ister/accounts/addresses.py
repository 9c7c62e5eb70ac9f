"""The addresses that the server gives out for itself and for signing in."""

from django.http import HttpRequest
from django.utils.encoding import escape_uri_path

from ister import config
from ister.accounts.config import SignInConfig
from ister.catalog.nodes import own_url

DISCOVERY_PATH = "/.well-known/openid-configuration"


def base_url(request: HttpRequest) -> str:
    """Return this node's address without a trailing slash: as configured, or as it was reached."""
    prefix = escape_uri_path(request.META.get("SCRIPT_NAME", ""))
    return own_url() or f"{request.scheme}://{request.get_host()}{prefix}"


def outside_issuer() -> str | None:
    """Return the outside provider's URL. The setting may also name its discovery document."""
    named = config.read(SignInConfig).oidc_issuer
    return named and named.rstrip("/").removesuffix(DISCOVERY_PATH)


def discovery_url(request: HttpRequest) -> str:
    """Return the discovery document of the provider at which players sign in."""
    return (outside_issuer() or base_url(request)) + DISCOVERY_PATH

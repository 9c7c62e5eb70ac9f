"""The lean settings, and what serving pages and signing users in needs."""

import sys
from pathlib import Path
from urllib.parse import urlsplit

from ister import config
from ister.settings.lean import *  # noqa: F403
from ister.settings.lean import INSTALLED_APPS as _LEAN_APPS

# graphene-django and REST framework load these fields if they can. No model has one, and with
# them would come PostgreSQL's driver: 10 MB that SQLite has no use for.
sys.modules.setdefault("django.contrib.postgres.fields", None)  # type: ignore[arg-type]

INSTALLED_APPS = [
    *_LEAN_APPS,
    "django.contrib.contenttypes",
    "django.contrib.auth",
    "django.contrib.sessions",
    "graphene_django",
    "oauth2_provider",
]
ROOT_URLCONF = "ister.server.urls"
# A home server is reached by whatever name or address its network gives it.
ALLOWED_HOSTS = ["*"]
APPEND_SLASH = False
MIDDLEWARE = [
    "ister.server.middleware.cross_origin",
    "ister.server.middleware.secure_cookies",
    "ister.server.middleware.DatabaseOutages",
    "django.middleware.security.SecurityMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "ister.server.middleware.sign_in_before_forms",
]
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        # Beside the package in a checkout, inside it in a wheel.
        "DIRS": [folder / "templates" for folder in Path(__file__).parents[1:3]],
        "APP_DIRS": True,
        "OPTIONS": {"context_processors": ["django.template.context_processors.request"]},
    }
]
LOGIN_URL = "login"
# Cookies ignore ports, so Django's default name could clash with another program on the host.
SESSION_COOKIE_NAME = "ister_session"
# Without this, a proxy that forwards neither host nor scheme would fail every CSRF check.
_node_url = urlsplit(config.read(config.CoreConfig).node_url or "")
CSRF_TRUSTED_ORIGINS = [f"{_node_url.scheme}://{_node_url.netloc}"] if _node_url.netloc else []
OAUTH2_PROVIDER = {
    "OIDC_ENABLED": True,
    "SCOPES": dict.fromkeys(("openid", "profile", "email", "roles", "offline_access"), ""),
    "DEFAULT_SCOPES": ["openid"],
    "ACCESS_TOKEN_EXPIRE_SECONDS": 3600,
    "ID_TOKEN_EXPIRE_SECONDS": 3600,
    "REFRESH_TOKEN_EXPIRE_SECONDS": 180 * 24 * 3600,
    "COMPLIANT_BCP_RFC9700_IMPLICIT_GRANT": True,
    "COMPLIANT_BCP_RFC9700_TOKEN_STORAGE": True,  # Only digests are stored.
}
STATIC_URL = "static/"
REST_FRAMEWORK = {"EXCEPTION_HANDLER": "ister.rest.handle_error"}
GRAPHENE = {"SCHEMA": "ister.api.schema.schema", "MIDDLEWARE": []}

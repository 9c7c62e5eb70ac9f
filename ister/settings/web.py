"""The lean settings, and what serving pages and signing users in needs."""

from pathlib import Path

from ister.settings.lean import *  # noqa: F403
from ister.settings.lean import INSTALLED_APPS as _LEAN_APPS

INSTALLED_APPS = [
    *_LEAN_APPS,
    "django.contrib.contenttypes",
    "django.contrib.auth",
    "django.contrib.sessions",
    "graphene_django",
]
ROOT_URLCONF = "ister.server.urls"
# A home server is reached by whatever name or address its network gives it.
ALLOWED_HOSTS = ["*"]
APPEND_SLASH = False
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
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
STATIC_URL = "static/"
GRAPHENE = {"SCHEMA": "ister.api.schema.schema", "MIDDLEWARE": []}

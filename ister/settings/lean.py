"""What every process needs. Users' settings are read in `ister.config`."""

import secrets
from typing import Any

from ister import config
from ister.datafolder import kept_value, private_file
from ister.errors import IsterError
from ister.logs import is_about_the_server

_core = config.read(config.CoreConfig)
SQLITE_BUSY_TIMEOUT_S = 60


def _database(url: str | None) -> dict[str, Any]:
    database: dict[str, Any]
    if not url:
        # Created with mode 0600 first, because it holds sessions and the passwords of sources.
        path = private_file("ister.sqlite3")
        database = {"ENGINE": "django.db.backends.sqlite3", "NAME": str(path)}
    else:
        import dj_database_url

        if not url.startswith(("postgres://", "postgresql://", "sqlite://")):
            raise IsterError("ISTER_DATABASE_URL must start with postgresql:// or sqlite://.")
        try:
            database = dict(dj_database_url.parse(url))
        except ValueError as error:
            raise IsterError(
                "ISTER_DATABASE_URL is no valid URL. Percent-encode special characters in it."
            ) from error
    if "sqlite" in database["ENGINE"]:
        database["OPTIONS"] = {
            # A deferred transaction fails at once, without waiting, when a second writer exists.
            "transaction_mode": "IMMEDIATE",
            "timeout": SQLITE_BUSY_TIMEOUT_S,
            "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL;"
            "PRAGMA cache_size=-16384; PRAGMA wal_autocheckpoint=16384;"
            "PRAGMA journal_size_limit=67108864; PRAGMA temp_store=MEMORY",
        }
    else:
        # Django turns prepared statements off. Only the search's cursor is able to use them.
        defaults = {"connect_timeout": 10, "prepare_threshold": 5}
        database["OPTIONS"] = defaults | database.get("OPTIONS", {})
        database["CONN_HEALTH_CHECKS"] = True
    return database | {"CONN_MAX_AGE": None}


SECRET_KEY = _core.secret_key or kept_value("secret_key", lambda: secrets.token_urlsafe(48))
DATABASES = {"default": _database(_core.database_url)}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
AUTH_USER_MODEL = "accounts.User"
INSTALLED_APPS = [
    "ister.catalog",
    "ister.accounts",
    "ister.jobs",
    "ister.playback",
    "scanning",
    "metadata",
    "upload",
    "dlna",
    "ister.api",
    "ister.console",
    "ister.server",
]
USE_I18N = False
USE_TZ = True
TIME_ZONE = "UTC"

if _core.log_level.upper() not in ("DEBUG", "INFO", "WARNING", "ERROR"):
    raise IsterError("ISTER_LOG_LEVEL must be DEBUG, INFO, WARNING or ERROR.")
LOGGING_CONFIG = "logging.config.dictConfig"
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"line": {"()": "ister.logs.LineFormatter"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "line"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "aiohttp.server": {"filters": [is_about_the_server]},
        "django": {"level": "ERROR", "handlers": []},
        **{
            package: {"level": _core.log_level.upper()}
            for package in ("ister", "scanning", "metadata", "upload", "dlna")
        },
    },
}

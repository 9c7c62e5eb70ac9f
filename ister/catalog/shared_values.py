"""Values that are made once and must be the same on every node, such as signing keys."""

from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.db import connection
from django.utils.crypto import salted_hmac

from ister import config
from ister.catalog.models import SharedValue


def shared_value(name: str, make: Callable[[], str]) -> str:
    """Return the value, making it first. Of two racing makers one wins."""
    first: dict[str, Any] = {"value": make}
    return SharedValue.objects.get_or_create(name=name, defaults=first)[0].value


def adopt_cluster_key() -> None:
    """Sign as the first node does, so that a session or token of one node holds on all."""
    if connection.vendor == "postgresql" and not config.read(config.CoreConfig).secret_key:
        settings.SECRET_KEY = shared_value("secret_key", lambda: settings.SECRET_KEY)


def node_key(scope: object) -> str:
    """Return the key to the node tokens for a directory's id, or for "ping"."""
    return salted_hmac("ister.node-token", str(scope), algorithm="sha256").hexdigest()

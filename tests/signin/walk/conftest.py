"""The world that both walks cross."""

import pytest
from django.db import connection

from ister.net.errors import RefusedError
from tests.signin.walk.world import World


# A walk is slow, and the queries of "limits" include those of "closed".
@pytest.fixture(params=["closed", "limits"] if connection.vendor == "sqlite" else ["limits"])
def world(request, db, tmp_path, monkeypatch):
    def refuse(_):
        raise RefusedError("The walk calls every field, and none may fetch anything")

    monkeypatch.setattr("ister.net.client.Transfer", refuse)
    return World(tmp_path, request.param)

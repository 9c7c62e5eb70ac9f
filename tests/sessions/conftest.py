"""Two users with a player each, and an album."""

from datetime import timedelta

import pytest
from django.db.models import F

from ister.accounts.models import User
from ister.catalog.models import File
from tests.api.conftest import Shelf
from tests.sessions.players import Player


@pytest.fixture(autouse=True)
def _no_rest(monkeypatch):
    monkeypatch.setattr("ister.api.websocket.STATE_REST_S", 0)


@pytest.fixture
def ann(server):
    with Player(server.as_user(User.objects.create(name="Ann", folded_name="ann"))) as player:
        yield player


@pytest.fixture
def bob(server):
    with Player(server.as_user(User.objects.create(name="Bob", folded_name="bob"))) as player:
        yield player


@pytest.fixture
def album(transactional_db):
    shelf = Shelf("music")
    made = shelf.album("Blue", shelf.item("person", "Band"), tracks=3)
    File.objects.update(duration_ms=200_000)
    return made


@pytest.fixture
def age():
    def make_older(model, seconds, *columns):
        model.objects.update(**{name: F(name) - timedelta(seconds=seconds) for name in columns})

    return make_older

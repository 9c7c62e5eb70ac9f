import io

import pytest
from django.apps import apps

from ister.catalog.models import Favourite, File, Item, ItemFile, Playlist, Rating, WatchStatus
from tests.imports.jellyfin import Jellyfin
from tests.support import media
from tests.support.catalog import run, scan

FILMS = (
    "Salt (1994)/Salt (1994).mkv",
    "Dune (1984)/Dune (1984).mkv",
    "Dune (2021) [tmdbid-438631]/Dune (2021).mkv",
    "Amélie (2001).mkv",
)
EPISODES = (
    "Harbour/Season 1/S01E01.mkv",
    "Harbour/Season 1/S01E02-E03.mkv",
    "Quay (2019) [tvdbid-77]/Season 1/S01E01.mkv",
)
SONGS = {
    "Ann/Locks/01.mp3": {"title": "Weir", "artist": "Ann", "album": "Locks", "number": "1"},
    "Ann/Locks/02.mp3": {"title": "Sluice", "artist": "Ann", "album": "Locks", "number": "2"},
    "Bo/Locks/01.mp3": {"title": "Weir", "artist": "Bo", "album": "Locks", "number": "1"},
}


@pytest.fixture
def bring(monkeypatch):
    def import_from(server, url, secret, *arguments):
        monkeypatch.setattr("sys.stdin", io.StringIO(f"{secret}\n"))
        return run("import", server, url, *arguments)

    return import_from


@pytest.fixture
def jellyfin():
    with Jellyfin("Admin", "user", "guest") as server:
        yield server


@pytest.fixture
def films(db, tmp_path):
    for path in FILMS:
        media.write_video(tmp_path / "Films" / path)
    directory = scan(tmp_path / "Films", "movie")
    File.objects.update(duration_ms=6_000_000)
    ItemFile.objects.update(duration_ms=6_000_000)
    return directory


@pytest.fixture
def shows(db, tmp_path):
    for path in EPISODES:
        media.write_video(tmp_path / "Shows" / path, seconds=8)
    return scan(tmp_path / "Shows", "show")


def write_songs(root, songs=SONGS):
    for path, tags in songs.items():
        media.write_audio(root / path, **tags)
    return root


def item_at(path):
    return Item.objects.get(links__file__path=path)


def plays(user, path):
    """Return each row's day, and True or else its position in seconds."""
    rows = WatchStatus.objects.filter(user=user, item=item_at(path)).order_by("updated_at")
    return [(row.updated_at.day, row.watched or row.progress_ms // 1000) for row in rows]


def favourites(user):
    return sorted(Favourite.objects.filter(user=user).values_list("item__kind", "item__name"))


def ratings(user):
    return dict(Rating.objects.filter(user=user).values_list("item__name", "value"))


def playlists(user):
    return {
        playlist.name: [entry.item.name for entry in playlist.entries.order_by("position")]
        for playlist in Playlist.objects.filter(user=user)
    }


def everything():
    models = (model for model in apps.get_models() if model._meta.managed)
    return {model: list(model._base_manager.order_by("pk").values_list()) for model in models}

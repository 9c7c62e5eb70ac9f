"""A small catalog of every kind, written straight into the database."""

import itertools
import json
from types import SimpleNamespace

import msgspec
import pytest
from django.test import Client

from ister.accounts.tokens import create_api_token
from ister.catalog import models
from ister.catalog.identity import sort_key
from ister.catalog.kinds import Origin
from ister.catalog.nodes import this_node
from ister.media.facts import Facts
from ister.media.formats import format_of


class Shelf:
    """One library with one directory."""

    keys = itertools.count()

    def __init__(self, type, location="/media", **fields):
        name = f"{type} {next(self.keys)}"
        self.library = models.Library.objects.create(name=name, type=type, **fields)
        self.directory = models.Directory.objects.create(
            name=name, library=self.library, location=str(location), node=this_node()
        )
        self.root = models.Folder.objects.create(directory=self.directory, path="", name="")

    def item(self, kind, name, **fields):
        fields = {"library": self.library, "title": name, "sort_name": sort_key(name)} | fields
        return models.Item.objects.create(kind=kind, name=name, key=next(self.keys), **fields)

    def file(self, path, *items, facts=None, link=None, **fields):
        file = models.File.objects.create(
            directory=self.directory,
            path=path,
            sort_name=sort_key(path),
            medium=format_of(path).medium,
            facts_json=msgspec.json.encode(facts or Facts()).decode(),
            **{"folder": self.root, "role": "media"} | fields,
        )
        for item in items:
            models.ItemFile.objects.create(item=item, file=file, **(link or {}))
        return file

    def image(self, item, file=None, **fields):
        fields = {"type": "cover", "origin": Origin.SIDECAR} | fields
        return models.Image.objects.create(item=item, file=file, **fields)

    def album(self, name, artist, tracks=2):
        album = self.item("album", name, person=artist, year=2001)
        for number in range(tracks, 0, -1):
            track = self.item(
                "track", f"{name} {number}", parent=album, person=artist, number=number
            )
            file = self.file(f"{name}/{number}.mp3", track, duration_ms=1000)
            models.Stream.objects.create(file=file, index=0, type="audio", codec="mp3")
            models.Credit.objects.create(item=track, person=artist, type="primary")
            models.Metadata.objects.create(item=track, origin=Origin.CONTENT, title=track.name)
        self.image(album, file, embedded=True, blurhash="00abcd")
        return album


@pytest.fixture
def shelf(db):
    return Shelf


@pytest.fixture
def catalog(db):
    films, shows, music, books = map(Shelf, ("movie", "show", "music", "book"))
    actor = films.item("person", "Actor", library=None)
    film = films.item("movie", "Harbour", year=2019)
    film_file = films.file("Harbour.mkv", film, duration_ms=9000)
    films.file("Harbour-trailer.mkv", film, link={"is_extra": True})
    films.image(film, films.file("poster.jpg"))
    models.Credit.objects.create(item=film, person=actor, type="cast", character="Pilot")
    show = shows.item("show", "Tides")
    season = shows.item("season", "Season 1", parent=show, number=1)
    first, second = (
        shows.item("episode", f"E{n}", parent=season, season=1, number=n) for n in (1, 2)
    )
    double = shows.file("s01e01e02.mkv", first, link={"duration_ms": 400}, duration_ms=1000)
    models.ItemFile.objects.create(item=second, file=double, start_ms=400)
    models.Stream.objects.create(
        file=double, index=0, type="video", codec="h264", crop=[0, 8, 64, 32]
    )
    models.Segment.objects.create(item=first, file=double, type="intro", start_ms=0, end_ms=50)
    artist = music.item("person", "Band")
    album = music.album("Blue", artist)
    author = books.item("person", "Writer")
    series = books.item("series", "Saga", person=author, details={"right_to_left": True})
    book = books.item("book", "One", parent=series, person=author, number=1.5)
    books.file("One.epub", book, facts=Facts(format="epub", media_overlays=True))
    book_cover = books.image(book, books.file("One.jpg"))
    chapter = books.item("chapter", "Start", parent=book, number=1)
    books.file("One/1.mp3", chapter)
    return SimpleNamespace(**locals())


class Caller:
    def __init__(self, user=None):
        token = {"Authorization": f"Bearer {create_api_token(user)}"} if user else {}
        self.http = Client(headers=token)

    def reply(self, query, **variables):
        body = json.dumps({"query": query, "variables": variables})
        return self.http.post("/graphql", body, "application/json").json()

    def __call__(self, query, **variables):
        """Return the one root field of a query that must succeed."""
        reply = self.reply(query, **variables)
        assert "errors" not in reply, reply["errors"]
        [value] = reply["data"].values()
        return value

    def error(self, query, **variables):
        error = self.reply(query, **variables)["errors"][0]
        return error["extensions"]["classification"], error["message"]


@pytest.fixture
def ask(user):
    return Caller(user)


@pytest.fixture
def ask_as(db):
    return Caller

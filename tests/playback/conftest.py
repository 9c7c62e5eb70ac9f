"""A scripted player over the catalog of the API's tests."""

import re

import pytest

from ister.accounts.users import add_user
from tests.api.conftest import Caller, Shelf, catalog  # noqa: F401

MINUTE = 60_000
QUEUE = """{ id currentItemId progressInMilliseconds sourceExhausted shuffle sourceType
    playQueueItems { id type accessible movie { name } episode { name } track { name }
                     chapter { name } podcastEpisode { id } } }"""


class Player(Caller):
    def do(self, mutation, selection="", **arguments):
        return self(self.text(mutation, selection, **arguments))

    def refusal(self, mutation, selection="", **arguments):
        return self.error(self.text(mutation, selection, **arguments))[0]

    def text(self, mutation, selection, **arguments):
        return f"mutation {{ {mutation}({members(arguments)}) {selection} }}"

    def queue(self, source_type, source=None, **more):
        given = {"sourceType": source_type, "sourceId": source, **more}
        return self.do("createPlayQueue", QUEUE, input=given)

    def beat(self, queue, progress_ms, index=None, **more):
        entry = queue["currentItemId"] if index is None else queue["playQueueItems"][index]["id"]
        position = {"playQueueItemId": entry, "progressInMilliseconds": progress_ms}
        return self.do("updatePlayQueue", QUEUE, id=queue["id"], **position, **more)

    def played(self, item, times=1):
        for _ in range(times):
            self.do("markPlayed", "{ id }", mediaType=item.kind.upper(), mediaId=item)

    def rate(self, item, rating):
        self.do("setRating", mediaType=item.kind.upper(), mediaId=item, rating=rating)

    def history(self, item):
        rows = self(
            f"{{ playbackHistory(mediaType: {item.kind.upper()}, mediaId: {item.pk})"
            "{ watched progressInMilliseconds } }"
        )
        return [(row["progressInMilliseconds"], row["watched"]) for row in rows]

    def continuing(self):
        rows = self(
            """{ recentlyWatched { type movie { name } episode { name } book { name }
                                   chapter { name } game { name } podcastEpisode { id } } }"""
        )
        return [(row["type"], *media_of(row)) for row in rows]


def members(values):
    return ", ".join(f"{name}: {literal(value)}" for name, value in values.items())


def literal(value):
    """Text in capitals is an enum's value, and a row stands for its id."""
    match value:
        case dict():
            return f"{{ {members(value)} }}"
        case list():
            return f"[{', '.join(map(literal, value))}]"
        case str():
            return value if re.fullmatch("[A-Z_]+", value) else f'"{value}"'
        case None:
            return "null"
    return str(getattr(value, "pk", value)).lower()


def media_of(row):
    return [next(iter(value.values())) for value in row.values() if isinstance(value, dict)]


def names(queue):
    return [name for entry in queue["playQueueItems"] for name in media_of(entry)]


def playable(shelf, kind, name, minutes=30, **fields):
    item = shelf.item(kind, name, **fields)
    shelf.file(f"{item.pk}.mkv", item, duration_ms=minutes * MINUTE)
    return item


def new_show(shelf, name, *episode_counts):
    show, episodes = shelf.item("show", name), []
    for number, count in enumerate(episode_counts, 1):
        season = shelf.item("season", f"Season {number}", parent=show, number=number)
        episodes += [
            playable(
                shelf, "episode", f"{name} {number}x{n}", parent=season, season=number, number=n
            )
            for n in range(1, count + 1)
        ]
    return show, episodes


def new_audiobook(shelf, name, chapters=3):
    """One file, with ten minutes for each chapter."""
    book = shelf.item("book", name)
    file = shelf.file(f"{name}.m4b", duration_ms=chapters * 10 * MINUTE)
    parts = [
        shelf.item("chapter", f"{name} {n + 1}", parent=book, number=n) for n in range(chapters)
    ]
    for n, part in enumerate(parts):
        part.links.create(file=file, start_ms=n * 10 * MINUTE, duration_ms=10 * MINUTE)
    return book, parts


@pytest.fixture
def shelf(db):
    return Shelf


@pytest.fixture
def ann(db):
    return new_player("ann")


@pytest.fixture
def bob(db):
    return new_player("bob")


def new_player(name, **fields):
    user = add_user(name, **fields)
    player = Player(user)
    player.user = user
    return player

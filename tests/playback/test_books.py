"""Reading and listening to one book."""

import json

import pytest
from django.test import Client

from tests.playback.conftest import MINUTE, new_audiobook


@pytest.fixture
def audiobook(shelf):
    books = shelf("book")
    book, chapters = new_audiobook(books, "B")
    return book, chapters, books.file("B.epub", book)


def place(player, book):
    fields = "mode progress finished positionInMilliseconds durationInMilliseconds"
    shown = player(
        f"{{ bookById(id: {book.pk}) {{ resumeChapter {{ name }} progress {{ {fields} }} }} }}"
    )
    return (shown["resumeChapter"] or {}).get("name"), *(shown["progress"] or {}).values()


def test_listening(ann, audiobook):
    book, chapters, _ = audiobook
    assert place(ann, book) == (None,)
    for position in (1, 5):
        queue = ann.beat(ann.queue("BOOK", book, startId=chapters[1]), position * MINUTE)
    assert ann.history(book) == [(5 * MINUTE, False)]
    assert place(ann, book) == ("B 2", "LISTENING", 0.5, False, 15 * MINUTE, 30 * MINUTE)
    ann.beat(queue, 10 * MINUTE - 1000)
    assert ann.continuing() == [("BOOK", "B", "B 3")]
    ann.beat(queue, 10 * MINUTE, 2)
    assert place(ann, book) == (None, "LISTENING", 1, True, 30 * MINUTE, 30 * MINUTE)
    assert ann.continuing() == []


def test_reading_moves_the_audiobook(ann, audiobook):
    book, chapters, epub = audiobook
    ann.played(chapters[2])
    token = ann("mutation { createStreamToken { id token expiresAt } }")["token"]
    report = {"bookId": str(book.pk), "location": "epubcfi(/6/4)", "progress": 0.4}
    more = {"chapterId": str(chapters[1].pk), "positionInMilliseconds": 2 * MINUTE}
    more["readingLocationMediaFileId"] = str(epub.pk)
    reply = Client().post(f"/reading-progress?token={token}", report | more, "application/json")
    assert reply.json() == report | {"finished": False}
    shown = Client().get("/book-progress", {"bookId": book.pk, "token": token}).json()
    assert shown["reading"].pop("updatedAt").endswith("Z")
    assert list(shown["reading"].values()) == ["epubcfi(/6/4)", str(epub.pk), 0.4]
    assert [(c["progressInMilliseconds"], c["watched"]) for c in shown["chapters"]] == [
        (10 * MINUTE, True),
        (2 * MINUTE, False),
        (0, False),
    ]
    assert shown["epubFiles"] == [{"id": str(epub.pk), "mediaOverlays": False}]
    assert ann.history(chapters[1]) == [(2 * MINUTE, False)]
    assert place(ann, book) == ("B 2", "READING", 0.4, False, None, None)
    finished = ann.http.post("/reading-progress", report | {"progress": 0.97}, "application/json")
    assert finished.json()["finished"]
    assert ann.continuing() == []


def test_bad_reports_change_nothing(ann, audiobook, catalog):
    book, chapters, _ = audiobook
    report = {"bookId": book.pk, "location": "x", "progress": 0.5}
    for status, body in (
        (400, "{"),
        (400, {"bookId": book.pk}),
        (400, report | {"progress": 50}),
        (400, report | {"progress": "nan"}),
        (400, report | {"location": "\0"}),
        (400, report | {"location": "x" * 70_000}),
        (400, report | {"chapterId": chapters[1].pk, "positionInMilliseconds": 10**30}),
        (404, report | {"bookId": "x"}),
        (404, report | {"chapterId": catalog.chapter.pk}),
        (404, report | {"readingLocationMediaFileId": catalog.film_file.pk}),
    ):
        reply = ann.http.post("/reading-progress", body, "application/json")
        assert (reply.status_code, reply["Content-Type"]) == (status, "application/problem+json")
    assert Client().post("/reading-progress", report, "application/json").status_code == 401
    assert ann.http.get("/book-progress").status_code == 400
    browser = Client()
    browser.cookies["IsterStreamToken"] = ann("mutation { createStreamToken { token } }")["token"]
    assert browser.post("/reading-progress", json.dumps(report), "text/plain").status_code == 400
    assert ann.history(book) == []

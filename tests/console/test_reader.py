"""The place in a book, as the reader's page loads and stores it."""

import pytest
from django.test import Client

from ister.catalog.models import File, Library
from ister.playback import reading
from tests.support import books, media
from tests.support.catalog import scan


@pytest.fixture
def comic(db, tmp_path):
    books.write_comic(tmp_path / "Patrol/Patrol 01.cbz")
    scan(tmp_path, "comic")
    return File.objects.get()


@pytest.fixture
def reader(user):
    client = Client()
    client.force_login(user)
    return client


PAGES = {
    "the player's form": ("ister-comic:v1;page=4;pct=0.5", 0.5, 4),
    "past the end": ("ister-comic:v1;page=99;pct=0.5", 0.5, 11),
    "another form goes by the fraction": ("epubcfi(/6/4)", 0.5, 5),
    "a fraction that was rounded up": ("", 0.416667, 4),
    "no page number": ("ister-comic:v1;page=x", 0, 0),
}


@pytest.mark.parametrize(("location", "progress", "page"), PAGES.values(), ids=PAGES)
def test_the_page_that_another_client_left(comic, reader, user, location, progress, page):
    reading.record_reading(user, comic.links.get().item_id, location, progress)
    assert reader.get(f"/files/{comic.pk}/place").json()["page"] == page


def test_a_save_that_arrives_late_is_refused(comic, reader):
    def save(location, *replaces):
        fields = {"location": location, "progress": 0.5, "replaces": replaces}
        reply = reader.post(f"/files/{comic.pk}/place", fields).json()
        return reply["saved"], reply["stored"]

    assert save("first") == (True, "first")
    assert save("third", "first", "second") == (True, "third")
    assert save("second", "first") == (False, "third")
    assert save("third", "first") == (True, "third")


@pytest.mark.parametrize("progress", ["", "nan", "inf", "50"])
def test_a_bad_progress_is_refused(comic, reader, progress):
    fields = {"location": "x", "progress": progress}
    assert reader.post(f"/files/{comic.pk}/place", fields).status_code == 400


def test_a_closed_library_opens_no_book(comic, reader):
    Library.objects.update(visible_to_all=False)
    statuses = {reader.get(f"/files/{comic.pk}/{end}").status_code for end in ("read", "place")}
    assert statuses == {404}


def test_a_place_in_another_edition_gives_only_the_fraction(db, tmp_path, reader, user):
    books.write_novel(tmp_path / "Ann/Tides.epub")
    media.write_pdf(tmp_path / "Ann/Tides.pdf", pages=10)
    scan(tmp_path, "book")
    epub, pdf = File.objects.order_by("path")
    reading.record_reading(user, epub.links.get().item_id, "ister:v1;", 0.35, file_id=epub.pk)
    place = reader.get(f"/files/{pdf.pk}/place").json()
    assert (place["location"], place["page"]) == (None, 3)

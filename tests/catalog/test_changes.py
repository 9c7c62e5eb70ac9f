"""The record of what changed, and the lists that follow it."""

import re
from pathlib import Path

import pytest

from ister.catalog import changes
from ister.catalog.changes import changes_since, changing
from ister.catalog.kinds import CreditType
from ister.catalog.models import Credit, File, Item, Library
from ister.discovery import PACKAGES, ROOT
from metadata.editing import edit_fields
from tests.support.catalog import scan
from tests.support.media import write_audio


def since(library, revision):
    library.refresh_from_db()
    return changes_since(library.pk, revision, library.revision)


def test_only_the_core_marks_a_change():
    marking = re.compile(r"ChangeRecord\b[.(]|Library\.[^\n]*revision\s*=|libraries\.update\(")
    marks = [
        path.relative_to(ROOT)
        for package in PACKAGES
        for path in (ROOT / package).rglob("*.py")
        if path.parent.name not in ("migrations", "models") and marking.search(path.read_text())
    ]
    assert marks == [Path("ister/catalog/changes.py")]


@pytest.mark.django_db(transaction=True)
def test_a_scan_records_the_items_and_files_that_it_touched(tmp_path):
    write_audio(tmp_path / "Ann/Blue/01.mp3", title="One", artist="Ann", album="Blue")
    scan(tmp_path, "music")
    library = Library.objects.get()
    before = library.revision
    scan(tmp_path, "music")
    assert since(library, before) == changes.Change()

    write_audio(tmp_path / "Bo/Red/01.mp3", title="Two", artist="Bo", album="Red", genre="Pop/Ska")
    scan(tmp_path, "music")
    change = since(library, before)
    assert {Item.objects.get(pk=pk).title for pk in change.items} == {"Bo", "Red", "Two"}
    assert [File.objects.get(pk=pk).path for pk in change.files] == ["Bo/Red/01.mp3"]
    assert [genre.name for genre in Item.objects.get(title="Two").genres.all()] == ["Pop", "Ska"]


def test_an_actors_edit_changes_the_libraries_that_credit_them(db):
    films, other = (Library.objects.create(name=name, type="movie") for name in "AB")
    film = Item.objects.create(library=films, kind="movie", key="m")
    actor = Item.objects.create(kind="person", key="p", name="Ann", title="Ann")
    Credit.objects.create(item=film, person=actor, type=CreditType.CAST)
    edit_fields(actor, {"title": "Zed", "released": "1960"})
    actor.refresh_from_db()
    assert (actor.sort_name, actor.birth_year, actor.year) == ("zed", 1960, 0)
    assert (since(films, 0).items, since(other, 0).items) == ({actor.pk}, set())


def test_a_reader_that_fell_too_far_behind_is_told_to_start_again(db, monkeypatch):
    monkeypatch.setattr(changes, "RECORDS_KEPT", 2)
    library = Library.objects.create(name="A", type="movie")
    for pk in range(1, 5):
        with changing(library.pk) as change:
            change.items.add(pk)
    assert since(library, 2).items == {3, 4}
    assert since(library, 1).everything

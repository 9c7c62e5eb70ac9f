"""A library is removed in steps, and may be killed after any of them."""

from itertools import islice

import pytest
from django.db import connection

from ister.catalog import orphans, removal
from ister.catalog.models import File, Item, Library, Line, Rating
from tests.support.catalog import files, run, scan
from tests.support.media import write_audio, write_bytes, write_picture


@pytest.fixture
def music(db, tmp_path, user, monkeypatch):
    monkeypatch.setattr(removal, "FILES_A_STEP", 2)
    monkeypatch.setattr(orphans, "ITEMS_A_STEP", 2)
    root = tmp_path / "Music"
    for album in ("Locks", "Weirs"):
        write_picture(root / f"Ann/{album}/cover.jpg")
        for n in (1, 2):
            write_audio(root / f"Ann/{album}/0{n}.mp3", title=f"{album} {n}", artist="Ann")
    scan(root, "music")
    Rating.objects.create(user=user, item=Item.objects.get(name="Weirs 2"), value=7)
    return root


def killed_after(steps):
    library = Library.objects.get()
    list(islice(removal.removal_steps(library, library.directories.all()), steps))


def shown():
    items = Item.objects.filter(visible=True)
    return set(items.values_list("kind", "name", "images__file__path", "links__file__path"))


@pytest.mark.parametrize("steps", [1, 3, 4, 5])
def test_a_scan_undoes_a_killed_removal(music, steps):
    before, rated = shown(), Rating.objects.get().item_id
    killed_after(steps)
    assert File.objects.count() == max(6 - 2 * steps, 0)
    assert not Item.objects.filter(kind="track", visible=True, links=None).exists()
    scan(music, "music")
    assert shown() == before
    assert files()["Ann/Weirs/02.mp3"]["item_id"] == str(rated)


@pytest.mark.parametrize("steps", [0, 2, 5])
def test_another_removal_finishes_a_killed_one(music, steps):
    killed_after(steps)
    assert "2 items" in run("library", "remove", "Music")
    assert set(Item.objects.values_list("name", "visible")) == {
        (name, False) for name in ("Ann", "Weirs", "Weirs 2")
    }
    assert (files(), run("library", "list"), Rating.objects.get().value) == ({}, "", 7)
    with connection.cursor() as cursor:
        cursor.execute("SELECT count(*) FROM search_entry")
        assert cursor.fetchone() == (3,)


def test_a_scan_restores_the_lines_of_a_playlist(db, tmp_path):
    write_audio(tmp_path / "Home/a.mp3")
    write_bytes(tmp_path / "Home/list.m3u", b"a.mp3\n")
    scan(tmp_path / "Home", "folder")
    killed_after(1)
    assert not Line.objects.exists()
    scan(tmp_path / "Home", "folder")
    assert Line.objects.get().file.path == "a.mp3"

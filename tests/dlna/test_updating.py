"""An index that follows the record of changes equals one that is made afresh."""

import itertools
import os
import random
from contextlib import suppress

import pytest
from lxml import etree

from dlna.content.index_writer import IndexWriter
from ister.catalog import changes
from ister.catalog.kinds import ImageType, ItemKind
from ister.catalog.libraries import share_over_dlna
from ister.catalog.models import Image, Item
from ister.errors import IsterError
from metadata import artwork, editing
from scanning.register import by_hand
from tests.dlna.conftest import share
from tests.dlna.soap import Direct, titles
from tests.support.catalog import scan
from tests.support.media import picture_bytes, write_audio, write_bytes, write_picture, write_video

pytestmark = pytest.mark.django_db
SEEDS = range(int(os.environ.get("ISTER_TEST_SEEDS", 1)))
SRT = b"1\n00:00:00,000 --> 00:00:01,000\nHello\n"
ALL_OPTIONS = {"dlna_sort_by_title": True, "dlna_artist_album_folders": True}
SHELVES = {
    "music": ("music", {}),
    "films": ("movie", {}),
    "audiobooks": ("book", {}),
    "shows": ("show", {"dlna_flat_folders": True}),
    "folders": ("folder", ALL_OPTIONS),
}


class Household:
    """Does to a library what people do."""

    def __init__(self, root, library_type, rng):
        self.root, self.type, self.rng = root, library_type, rng
        self._serial = itertools.count(1)

    def _stamp(self, path):
        """Tell files apart by their times, which a seed cannot otherwise repeat."""
        os.utime(path, (when := 10**9 + next(self._serial), when))

    def _any_file(self, *extensions):
        files = sorted(path for path in self.root.rglob("*.*") if path.is_file())
        return self.rng.choice([x for x in files if x.suffix in extensions] or files)

    def _any_media(self):
        return self._any_file(".mp3", ".flac", ".mkv")

    def _any_item(self):
        items = Item.objects.filter(visible=True).exclude(kind=ItemKind.SEASON).order_by("pk")
        return self.rng.choice(items) if items else None

    def _new_path(self):
        pick = self.rng.choice
        name, year, number = pick(["Ann", "ANN", "Bo"]), pick([1990, 2000]), pick("123")
        if self.type == "movie":
            return self.root / f"{name} ({year})/{name} ({year}){pick(['', ' - Cut'])}.mkv"
        if self.type == "show":
            episodes = f"e0{number}{pick(['', '', 'e04'])}"
            return self.root / f"{name} ({year})/Season 1/{name} s01{episodes}.mkv"
        return self.root / f"a/{name}/{pick(['Red', 'Blue'])}/{number}.{pick(['mp3', 'flac'])}"

    def add(self):
        path, pick = self._new_path(), self.rng.choice
        if path.suffix == ".mkv":
            write_video(path)
        else:
            artist = path.parent.parent.name
            tags = {"album": path.parent.name, "album_artist": artist, "number": int(path.stem)}
            tags |= {"artist": pick([artist, "Cy", f"{artist} feat. Cy"]), "title": pick("XYZ")}
            write_audio(path, genre=pick(["Jazz", "JAZZ", "Pop"]), **tags)
        self._stamp(path)

    def remove(self):
        if len([*self.root.rglob("*.*")]) > 3:
            self._any_file().unlink()

    def move(self):
        source = self._any_file()
        stem = self.rng.choice([source.name.rpartition(".")[0], self._new_path().stem])
        target = self._new_path().with_name(stem + source.suffix)
        target.parent.mkdir(parents=True, exist_ok=True)
        source.replace(target)

    def rename_folder(self):
        if (folder := self._any_media().parent) != self.root:
            folder.rename(folder.with_name(f"{folder.name} [{next(self._serial)}]"))

    def add_picture(self):
        media = self._any_media()
        names = "cover.jpg", "folder.jpg", f"{media.stem}.jpg", "../artist.jpg", "../folder.jpg"
        path = (media.parent / self.rng.choice(names)).resolve()
        if path.is_relative_to(self.root):
            self._stamp(write_picture(path))

    def add_subtitles(self):
        suffix = self.rng.choice([".srt", ".en.srt"])
        self._stamp(write_bytes(self._any_media().with_suffix(suffix), SRT))

    def write_nfo(self):
        media, pick = self._any_media(), self.rng.choice
        root = {"movie": "movie", "show": "episodedetails"}.get(self.type, "album")
        path = media.with_name("album.nfo") if root == "album" else media.with_suffix(".nfo")
        text = f"<title>{pick(['Ann', 'Zed'])}</title><genre>{pick(['jazz', 'Folk'])}</genre>"
        self._stamp(write_bytes(path, f"<{root}>{text}</{root}>".encode()))

    def write_playlist(self):
        lines = [str(self._any_media().relative_to(self.root)) for _ in range(3)]
        self._stamp(write_bytes(self.root / "list.m3u", "\n".join(lines).encode()))

    def edit(self):
        if item := self._any_item():
            field = self.rng.choice(["title", "title", "genre", "description"])
            editing.edit_fields(item, {field: self.rng.choice(["Ann", "jazz", "Zed", None])})

    def upload_picture(self):
        if (item := self._any_item()) and item.kind != ItemKind.TRACK:
            artwork.upload_image(item, ImageType.COVER, picture_bytes((next(self._serial), 9)))

    def delete_picture(self):
        if images := Image.objects.filter(dismissed=False).order_by("pk"):
            artwork.delete_image(self.rng.choice(images))

    def split(self):
        if item := self._any_item():
            with suppress(IsterError):  # Not every item can be split.
                by_hand.split_item(item, [file.pk for file in by_hand.files_of(item)[:1]])

    def merge(self):
        if (item := self._any_item()) and item.kind in ("album", "movie", "show", "person"):
            others = Item.objects.filter(kind=item.kind, visible=True).exclude(pk=item.pk)
            if other := others.order_by("pk").first():
                by_hand.merge_items(item, other)


def everything_shown(player):
    def walk(object_id):
        for entry in player.browse(object_id):
            yield etree.tostring(entry).decode().partition(" id=")[2]
            if entry.tag.endswith("container"):
                yield from walk(entry.get("id"))

    searches = "*", "@refID exists true", 'upnp:artist contains "n"'
    found = [[entry.get("id") for entry in player.search(text)] for text in searches]
    return [*walk("0"), found, [titles(player.browse(fixed)) for fixed in "AVI"]]


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(("library_type", "settings"), SHELVES.values(), ids=SHELVES)
def test_random_changes(tmp_path, library_type, settings, seed, monkeypatch):
    rng = random.Random(f"{library_type} {seed}")
    home = Household(tmp_path, library_type, rng)
    for _ in range(5):
        home.add()
    library = share(tmp_path, library_type)
    player, patches = Direct(**settings), 0
    record = changes._record

    def record_and_maybe_catch_up(*arguments):
        """A running server also sees the states between the steps of a scan."""
        record(*arguments)
        if rng.random() < 0.6:
            player.catch_up()

    monkeypatch.setattr(changes, "_record", record_and_maybe_catch_up)
    on_disk = [home.add, home.add, home.remove, home.move, home.add_picture]
    on_disk += home.rename_folder, home.add_subtitles, home.write_nfo, home.write_playlist
    deeds = [*on_disk, home.edit, home.edit, home.upload_picture, home.delete_picture]
    deeds += home.merge, home.split
    for deed in rng.sample(deeds, len(deeds)):
        before = player.paths
        deed()
        if deed in on_disk:
            scan(tmp_path, library_type, quick=deed != home.write_playlist)
        player.catch_up()
        patches += player.paths == before
        assert everything_shown(player) == everything_shown(Direct(**settings)), deed.__name__
    assert patches > len(deeds) * 2 // 3
    share_over_dlna(library, False)
    player.catch_up()
    assert player.open() == []


def test_a_line_follows_another_librarys_file(tmp_path):
    song = write_audio(tmp_path / "music/Song.mp3")
    music = share(song.parent, "folder", "Music")
    share(write_bytes(tmp_path / "lists/list.m3u", b"../music/Song.mp3\n").parent, "folder")
    scan(tmp_path / "lists", "folder", quick=False)
    player = Direct()
    for shared, expected in (False, []), (True, [("list", ["Song.mp3"])]):
        share_over_dlna(music, shared)
        player.catch_up()
        assert player.outline("Shelf") == expected
    write_picture(tmp_path / "music/cover.jpg")
    scan(song.parent, "folder")
    player.catch_up()
    assert player.open("Shelf", "list")[0].find("{*}albumArtURI") is not None


def test_a_new_track_leaves_the_artists_other_albums_alone(tmp_path, monkeypatch):
    for album in "Red", "Blue":
        write_audio(tmp_path / f"Ann/{album}/1.mp3", title=album, artist="Ann", album=album)
    share(tmp_path, "music")
    player, owners, withdraw = Direct(), set(), IndexWriter.withdraw
    paths, (blue, red) = player.paths, player.open("Shelf", "Albums")

    def note_and_withdraw(writer, named):
        owners.update(named := [*named])
        return withdraw(writer, named)

    monkeypatch.setattr(IndexWriter, "withdraw", note_and_withdraw)
    write_audio(tmp_path / "Ann/Red/2.mp3", title="New", artist="Ann", album="Red")
    scan(tmp_path, "music")
    player.catch_up()
    assert sorted(player.outline("Shelf", "Artists", "Ann", "Red")) == ["New", "Red"]
    assert (player.paths, red.get("id") in owners, blue.get("id") in owners) == (paths, True, False)


def test_a_damaged_index_is_made_again(tmp_path):
    share(write_audio(tmp_path / "Song.mp3").parent, "folder")
    player = Direct()
    [path] = player.paths.values()
    path.write_bytes(b"junk" * 5000)
    player.catch_up()
    assert player.outline("Shelf") == ["Song.mp3"]

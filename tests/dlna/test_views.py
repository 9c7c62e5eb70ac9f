"""What scanned libraries look like to a player."""

import pytest
from lxml import etree

from ister.catalog.kinds import ItemKind
from ister.catalog.libraries import share_over_dlna
from ister.catalog.models import File, Item, ItemFile, Library, Metadata
from tests.dlna.conftest import share
from tests.dlna.soap import Direct, titles, value
from tests.support.catalog import scan
from tests.support.media import write_audio, write_bytes, write_picture, write_video

pytestmark = pytest.mark.django_db
SRT = b"1\n00:00:00,000 --> 00:00:01,000\nHello\n"


def assert_consistent(player):
    """Ids are unique, and every way to ask about an object agrees with its listing."""
    found = list(player.walk())
    ids = [entry.get("id") for _, entry in found]
    assert len(set(ids)) == len(ids)
    for parent_id, entry in found:
        [described] = player.browse(entry.get("id"), "BrowseMetadata")
        assert etree.tostring(described) == etree.tostring(entry)
        assert entry.get("parentID") == parent_id
        assert int(entry.get("childCount", 0)) == len(player.browse(entry.get("id")))
        assert entry.get("refID") in (None, *ids)


def test_music(tmp_path, django_assert_max_num_queries):
    for number, title in (10, "Ten"), (2, "Two"):
        tags = {"title": title, "number": number, "genre": "Jazz", "released": "1999"}
        write_audio(tmp_path / f"Ann/Blue/{number}.MP3", artist="Ann", album="Blue", **tags)
    for name, artist, genre in ("a", "Ann", "JAZZ"), ("b", "Bo", "Pop"):
        tags = {"title": f"Hit {name}", "artist": artist, "genre": genre, "compilation": True}
        write_audio(tmp_path / f"Hits/{name}.flac", album="Hits", **tags)
    write_audio(tmp_path / "Hits/b.mp3", album="Hits", **tags)
    write_picture(tmp_path / "Ann/Blue/cover.jpg")
    write_video(tmp_path / "Ann/Live.mkv")
    share(tmp_path, "music")
    with django_assert_max_num_queries(28):
        player = Direct()

    blue, hits = ("Blue", ["Two", "Ten"]), ("Hits", ["Hit a", "Hit b"])
    views = dict(player.outline("Shelf"))
    assert list(views) == ["Artists", "Albums", "Genres", "Recently added", "Folders"]
    assert views["Albums"] == [blue, hits]
    assert dict(views["Artists"]) == {
        "Ann": [blue, ("Hits", ["Hit a"])],
        "Bo": [("Hits", ["Hit b"])],
        "Various Artists": [hits],
    }
    assert views["Genres"] == [
        ("Jazz", [blue, ("Hits", ["Hit a"])]),
        ("Pop", [("Hits", ["Hit b"])]),
    ]
    assert len(views["Recently added"]) == 4
    assert views["Folders"][0] == ("Ann", [("Blue", ["2.mp3", "10.mp3"]), "Live.mkv"])
    assert_consistent(player)

    two = player.open("Shelf", "Albums", "Blue")[0]
    names = "artist", "album", "genre", "date", "originalTrackNumber"
    assert [value(two, name) for name in names] == ["Ann", "Blue", "Jazz", "1999-01-01", "2"]
    assert "DLNA.ORG_PN=MP3;" in two.find("{*}res").get("protocolInfo")
    originals = 'upnp:class derivedfrom "object.item.audioItem" and @refID exists false'
    assert titles(player.search(originals)) == ["Two", "Ten", "Hit a", "Hit b", "b.mp3"]
    assert titles(player.search('upnp:artist = "bo" and dc:title contains "hit"')) == ["Hit b"]
    assert titles(player.search(originals, "4")) == titles(player.browse("4")) != []
    assert titles(player.browse("7")) == ["Blue", "Hits"]
    assert [titles(player.browse(fixed)) for fixed in "AVI"] == [["Shelf"], ["Shelf"], []]


def test_films_and_shows(tmp_path):
    for name in "Dune (1984)", "Dune (2021)", "Heat (1995) - cd1", "Heat (1995) - cd2":
        write_video(tmp_path / f"films/{name}.mkv")
    for name in "s01e10 - Last", "s01e02-e03", "s01e01 - Pilot", "s02e01 - Back":
        write_video(tmp_path / f"shows/Harbour/Harbour {name}.mkv")
    write_bytes(tmp_path / "films/Dune (1984).en.srt", SRT)
    share(tmp_path / "films", "movie", "Cinema")
    share(tmp_path / "shows", "show", "TV")
    player = Direct()

    films = player.open("Cinema", "Films")
    assert titles(films) == ["Dune (1984)", "Dune (2021)", "Heat (part 1)", "Heat (part 2)"]
    assert [len(film.findall("{*}res")) for film in films] == [2, 1, 1, 1]
    assert titles(player.open("TV", "Shows", "Harbour")) == ["Season 1", "Season 2"]
    episodes = player.open("TV", "Shows", "Harbour", "Season 1")
    assert [value(episode, "episodeNumber") for episode in episodes] == ["1", "2", "10"]
    assert (value(episodes[0], "title"), value(episodes[0], "seriesTitle")) == ("Pilot", "Harbour")
    assert "Harbour: Pilot" in titles(player.open("TV", "Recently added"))
    assert_consistent(player)


def test_the_best_version_of_a_film_comes_first(tmp_path):
    for label, size in (("A", (64, 48)), ("B", (320, 240)), ("C", (64, 48))):
        write_video(tmp_path / f"Salt (2010)/Salt (2010) - {label}.mkv", size=size)
    share(tmp_path, "movie", "Cinema")
    assert titles(Direct().open("Cinema", "Films")) == ["Salt (B)", "Salt (A)", "Salt (C)"]


def test_audiobooks_play_in_chapter_order_and_each_file_once(tmp_path):
    for number in 10, 2, 1:
        write_audio(
            tmp_path / f"Ann/Tides/{number}.mp3", title=f"Wave {-number % 7}", number=number
        )
    write_audio(tmp_path / "Ann/Whole/Whole.m4b", seconds=2, chapters=[(0, "One"), (1, "Two")])
    share(tmp_path, "book")
    assert Direct().outline("Shelf", "Audiobooks") == [
        ("Tides", ["Wave 6", "Wave 5", "Wave 4"]),
        ("Whole", ["Whole"]),
    ]


def test_podcasts_list_their_downloaded_episodes_newest_first(tmp_path):
    write_audio(tmp_path / "1.mp3"), write_audio(tmp_path / "2.mp3")
    library = share(tmp_path, "folder")
    Library.objects.update(type="podcast")

    def item(kind, title, parent=None):
        return Item.objects.create(
            library=library, kind=kind, key=title, title=title, parent=parent
        )

    podcast = item(ItemKind.PODCAST, "Talk")
    item(ItemKind.PODCAST_EPISODE, "Not downloaded", podcast)
    for file, day in zip(File.objects.all(), ("2024-05-02", "2024-05-09"), strict=True):
        episode = item(ItemKind.PODCAST_EPISODE, day, podcast)
        ItemFile.objects.create(item=episode, file=file)
        Metadata.objects.create(item=episode, origin=3, released=day)
    assert Direct().outline("Shelf", "Podcasts") == [("Talk", ["2024-05-09", "2024-05-02"])]


def test_folder_options(tmp_path):
    write_audio(tmp_path / "old/Ann/Blue/Song.MP3")
    write_video(tmp_path / "Zoo.mp4")
    write_picture(tmp_path / "photos/Beach.png")
    write_bytes(tmp_path / "empty/notes.txt", b"no media")
    write_bytes(tmp_path / "list.m3u", b"#EXTINF:1,Z first\nZoo.mp4\nold/Ann/Blue/Song.MP3\n")
    share(tmp_path, "folder")
    scan(tmp_path, "folder", quick=False)

    ann, playlist = ("Ann", [("Blue", ["Song.mp3"])]), ("list", ["Z first", "Song.mp3"])
    tree = [playlist, ("old", [ann]), ("photos", ["Beach.png"]), "Zoo.mp4"]
    assert Direct().outline("Shelf") == tree
    flat = Direct(dlna_flat_folders=True, dlna_sort_by_title=True).outline("Shelf")
    assert flat == [("list", ["Song.mp3", "Z first"]), "Beach.png", "Song.mp3", "Zoo.mp4"]
    assert Direct(dlna_file_names=True).outline("Shelf", "list") == ["Zoo.mp4", "Song.MP3"]
    mirrored = Direct(dlna_artist_album_folders=True)
    assert mirrored.outline("Shelf") == [*tree[:3], ann, "Zoo.mp4"]
    [song], [original] = (mirrored.open("Shelf", *up, "Ann", "Blue") for up in ((), ("old",)))
    assert song.get("refID") == original.get("id")
    assert_consistent(mirrored)


def test_ids_survive_a_move_and_are_never_given_to_other_content(tmp_path):
    tags = {"artist": "Ann", "album": "Blue"}
    kept = write_audio(tmp_path / "Ann/Blue/1.mp3", title="Kept", **tags)
    gone = write_audio(tmp_path / "Ann/Blue/2.mp3", title="Gone", seconds=2, **tags)
    library = share(tmp_path, "music")

    def items():
        entries = [entry for _, entry in Direct().walk() if entry.tag.endswith("item")]
        return {entry.get("id"): value(entry, "res") for entry in entries}

    before, kept_url = items(), value(Direct().search('dc:title = "Kept"')[0], "res")
    (tmp_path / "Ann/Blue (1999)").mkdir()
    kept.rename(tmp_path / "Ann/Blue (1999)/01.mp3")
    gone.unlink()
    write_audio(gone.with_name("3.flac"), title="New", artist="Bo", album="Red")
    scan(tmp_path, "music")
    after = items()
    survivors = {key: url for key, url in after.items() if key in before}
    assert survivors == {key: url for key, url in before.items() if url == kept_url}

    share_over_dlna(library, False)
    for key in after:
        assert (
            Direct().call("Browse", ObjectID=key, BrowseFlag="BrowseMetadata")["errorCode"] == "701"
        )

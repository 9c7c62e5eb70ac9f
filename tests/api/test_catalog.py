"""What the catalog's types answer."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from ister.catalog import models
from ister.catalog.kinds import Origin


def names(page):
    return [row["name"] for row in page["content"]]


def test_film(catalog, ask):
    film = ask(
        """query($id: ID) { movieById(id: $id) { name releaseYear
          mediaFile { path durationInMilliseconds format directory { node { url } } }
          extras { name }
          cast { characterName creditType person { name } movie { name } show { id } }
        } }""",
        id=catalog.film.pk,
    )
    assert film == {
        "name": "Harbour",
        "releaseYear": 2019,
        "mediaFile": [
            {
                "path": "/media/Harbour.mkv",
                "durationInMilliseconds": 9000,
                "format": None,
                "directory": {"node": {"url": "http://testserver"}},
            }
        ],
        "extras": [{"name": "Harbour-trailer.mkv"}],
        "cast": [
            {
                "characterName": "Pilot",
                "creditType": "CAST",
                "person": {"name": "Actor"},
                "movie": {"name": "Harbour"},
                "show": None,
            }
        ],
    }


def test_episodes_share_a_file(catalog, ask):
    models.Segment.objects.create(
        item=catalog.first, file=catalog.double, type="outro", start_ms=1, end_ms=2, removed=True
    )
    for path, state in (("a.srt", "ok"), ("b.srt", "missing")):
        sidecar = catalog.shows.file(path, state=state)
        catalog.double.streams.create(index=9, type="subtitle", codec="subrip", sidecar=sidecar)
    show = ask("""{ shows { content { episodes { number show { name } season { number }
      mediaFileParts { startInMilliseconds durationInMilliseconds mediaFile { episodes { number }
        segments { type episodeId } mediaFileStreams { codecType cropY width path } } } } } } }""")
    first, second = show["content"][0]["episodes"]
    assert (first["number"], first["show"], first["season"]) == (
        1,
        {"name": "Tides"},
        {"number": 1},
    )
    [part] = second["mediaFileParts"]
    assert (part["startInMilliseconds"], part["durationInMilliseconds"]) == (400, 600)
    assert part["mediaFile"] == {
        "episodes": [{"number": 1}, {"number": 2}],
        "segments": [{"type": "INTRO", "episodeId": str(catalog.first.pk)}],
        "mediaFileStreams": [
            {"codecType": "VIDEO", "cropY": 8, "width": 0, "path": "/media/s01e01e02.mkv"},
            {"codecType": "EXTERNAL_SUBTITLE", "cropY": None, "width": 0, "path": "/media/a.srt"},
        ],
    }


def test_album_with_an_embedded_cover(catalog, ask):
    for origin in (Origin.PROVIDER, Origin.MANUAL, Origin.CONTENT):
        catalog.album.metadata.create(origin=origin, source_uri=origin.name)
    [album] = ask("""{ albums { content { artist { name } metadata { sourceUri }
      tracks { number discNumber artists { type person { name } } }
      images { type source blurHash path directory { servingNode { name } library { type } } } } } }
    """)["content"]
    assert [row["sourceUri"] for row in album["metadata"]] == [
        "MANUAL",
        "CONTENT",
        "PROVIDER",
        None,
    ]
    credit = {"type": "PRIMARY", "person": {"name": "Band"}}
    assert album["tracks"] == [{"number": n, "discNumber": 1, "artists": [credit]} for n in (1, 2)]
    assert album["images"] == [
        {
            "type": "COVER",
            "source": "LOCAL_FILE",
            "blurHash": "00abcd",
            "path": "/media/Blue/1.mp3",
            "directory": {"servingNode": {"name": "test"}, "library": {"type": "MUSIC"}},
        }
    ]


def test_a_guest_appears_on_the_albums_of_others(catalog, ask):
    guest = catalog.music.item("person", "Guest")
    catalog.music.album("Solo", guest, tracks=1)
    catalog.album.children.get(number=2).credits.create(person=guest, type="featured", position=1)

    def listed(field, argument):
        return names(ask(f"{{ {field}({argument}: {guest.pk}) {{ content {{ name }} }} }}"))

    assert listed("albums", "artistId") == ["Solo"]
    assert listed("albums", "appearsOnArtistId") == ["Blue"]
    assert listed("tracks", "artistId") == ["Blue 2", "Solo 1"]
    person = ask(f"{{ personById(id: {guest.pk}) {{ recentlyAddedTracks(limit: 1) {{ name }} }} }}")
    assert person == {"recentlyAddedTracks": [{"name": "Solo 1"}]}


def test_series_and_books(catalog, ask):
    [series] = ask("""{ series { content { readingDirection cover { id } author { books { title } }
      books { seriesIndex epubFiles { format mediaOverlays } chapters { author { name } } } } } }
    """)["content"]
    assert series == {
        "readingDirection": "RTL",
        "cover": {"id": str(catalog.book_cover.pk)},
        "author": {"books": [{"title": "One"}]},
        "books": [
            {
                "seriesIndex": 1.5,
                "epubFiles": [{"format": "EPUB", "mediaOverlays": True}],
                "chapters": [{"author": {"name": "Unknown"}}],
            }
        ],
    }


def test_cast_takes_one_work_of_the_right_kind(catalog, ask):
    assert ask(f"{{ cast(movieId: {catalog.film.pk}) {{ totalElements size }} }}") == {
        "totalElements": 1,
        "size": 20,
    }
    assert ask(f"{{ cast(showId: {catalog.film.pk}) {{ totalElements }} }}")["totalElements"] == 0
    assert ask.error("{ cast { size } }")[0] == "BAD_REQUEST"


def test_folder_libraries_are_only_in_the_tree(shelf, ask):
    home = shelf("folder", "ftp://ann:secret@nas/home")
    models.Directory.objects.update(kind="ftp", node=None)
    home.file("10.mp4"), home.file("9.mp4"), home.file("list.m3u", role="playlist")
    for name in ("a", "b"):
        playlist = home.directory.folders.create(
            parent=home.root, path=f"http://ann:secret@nas/{name}", name=name, is_playlist=True
        )
        for position in range(3):
            target = "http://ann:secret@nas/live"
            playlist.lines.create(position=position, title=f"{name}{position}", target=target)
    assert ask("{ libraries { id } }") == []
    assert ask(f"{{ libraryById(id: {home.library.pk}) {{ id }} }}") is None
    [root] = ask("""{ folders { name files { content { path directory { path node { name } } } }
      folders { content { path parent { name }
        lines(page: 1, size: 2) { totalElements content { title } } } } } }""")
    assert "secret" not in str(root)
    files = root["files"]["content"]
    assert [file["path"] for file in files] == ["ftp://nas/home/9.mp4", "ftp://nas/home/10.mp4"]
    assert files[0]["directory"]["node"] == {"name": "test"}
    assert [folder["lines"] for folder in root["folders"]["content"]] == [
        {"totalElements": 3, "content": [{"title": title}]} for title in ("a2", "b2")
    ]


def test_a_hidden_library_appears_nowhere(catalog, ask, user):
    models.Library.objects.filter(type__in=("movie", "music")).update(visible_to_all=False)
    for query in (
        f"movieById(id: {catalog.film.pk})",
        f"personById(id: {catalog.actor.pk})",
        f"personById(id: {catalog.artist.pk})",
        f"libraryById(id: {catalog.films.library.pk})",
        f"folderById(id: {catalog.films.root.pk})",
    ):
        assert ask(f"{{ {query} {{ id }} }}") is None, query
    for query in (
        "movies",
        f"albums(libraryId: {catalog.music.library.pk})",
        f"tracks(artistId: {catalog.artist.pk})",
        f"cast(movieId: {catalog.film.pk})",
    ):
        assert ask(f"{{ {query} {{ totalElements }} }}") == {"totalElements": 0}, query
    assert names(ask("{ persons { content { name } } }")) == ["Writer"]
    catalog.films.library.grants.create(user=user)
    assert names(ask("{ persons { content { name } } }")) == ["Actor", "Writer"]


def test_someone_seen_through_a_credit_shows_nothing_of_hidden_libraries(catalog, ask):
    catalog.show.credits.create(person=catalog.actor, type="cast")
    catalog.films.image(catalog.actor, catalog.films.file("actor.jpg"))
    models.Library.objects.filter(type="movie").update(visible_to_all=False)
    fields = "images { id } credits { movie { name } show { name } }"
    assert ask(f"{{ personById(id: {catalog.actor.pk}) {{ {fields} }} }}") == {
        "images": [],
        "credits": [{"movie": None, "show": {"name": "Tides"}}],
    }


def test_missing_files_and_hidden_items_appear_nowhere(catalog, ask):
    models.Item.objects.filter(name="Blue 1").update(visible=False)
    models.File.objects.filter(path__startswith="Blue/").update(state="missing")
    fields = "images { id } tracks { name mediaFile { id } mediaFileParts { id: part } }"
    assert ask(f"{{ albumById(id: {catalog.album.pk}) {{ {fields} }} }}") == {
        "images": [],
        "tracks": [{"name": "Blue 2", "mediaFile": [], "mediaFileParts": []}],
    }


@pytest.mark.parametrize("junk", ["", "x", "-1", "1.0", "٣", "9" * 30, "1 OR 1", None])
def test_junk_is_not_found(ask, junk):
    assert ask("query($id: ID) { movieById(id: $id) { id } }", id=junk) is None


def test_an_id_of_another_kind_is_not_found(catalog, ask):
    assert ask(f"{{ showById(id: {catalog.film.pk}) {{ id }} }}") is None
    assert ask(f"{{ personById(id: {catalog.film.pk}) {{ id }} }}") is None


def test_a_longer_list_costs_no_more_queries(catalog, ask, django_assert_num_queries):
    query = """{ persons { content { albums { artist { images { id } }
      images { path directory { id } }
      tracks { album { name } metadata { title } artists { person { metadata { id } } }
        mediaFile { path directory { node { url } } mediaFileStreams { path } } } } } } }"""
    ask(query)
    with CaptureQueriesContext(connection) as few:
        ask(query)
    for number in range(3):
        artist = catalog.music.item("person", f"Artist {number}")
        catalog.music.album(f"A{number}", artist), catalog.music.album(f"B{number}", artist, 3)
    with django_assert_num_queries(len(few)):
        ask(query)

"""Search, sort and filter texts, from the words to the entries that they select."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dlna.content.index import Index
from dlna.content.properties import SORTABLE
from dlna.content.tree import Tree
from dlna.upnp import objects
from dlna.upnp.criteria import parse_filter, parse_search, parse_sort
from dlna.upnp.didl import OPTIONAL_PROPERTIES
from dlna.upnp.objects import Details, DidlEntry, Format, Resource
from dlna.upnp.soap import UpnpError
from ister.media.formats import Medium
from tests.dlna.indexes import add_all, writing

SONG = Resource("f1", Format(Medium.AUDIO, "mp3", "audio/mpeg"))
VIDEO = Resource("f2", Format(Medium.VIDEO, "mkv", "video/x"))
TRACK = objects.ITEM_CLASSES[Medium.AUDIO]
ENTRIES = [
    DidlEntry(
        "a", "Été 10", TRACK, Details(("Ann", "Bo"), track_number=10, date="2001-01-01"), SONG
    ),
    DidlEntry("b", "été 9", TRACK, Details(("Bo",), track_number=9, date="1999-01-01"), SONG),
    DidlEntry("c", 'Say "and" (50%) \\', TRACK, Details(("Cy",)), SONG),
    DidlEntry("d", "Harbour", objects.FILM, resource=VIDEO),
]
MIRROR = DidlEntry("m", "01 summer.mp3", TRACK, ENTRIES[0].details, SONG, ref_id="a")


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    with writing(path := tmp_path_factory.mktemp("index") / "index", "top") as (writer, top):
        add_all(writer, top, [MIRROR])
        add_all(writer, writer.share(top, "e", DidlEntry("e", "Best", objects.ALBUM)), ENTRIES)
    tree = Tree([Index(path)])
    return lambda container_id, criteria=None, order=(): list(
        tree.entries_at(tree.select(container_id, criteria, order))
    )


SEARCHES = {
    "everything, each once": ("*", "eabcd"),
    "Windows Media Player": (
        'upnp:class derivedfrom "object.item.audioItem" and @refID exists false',
        "abc",
    ),
    "BubbleUPnP": (
        '(upnp:class = "object.container.album.musicAlbum" and dc:title contains "be")',
        "e",
    ),
    "an unknown property is false": ('microsoft:x contains "a" or dc:title = "harbour"', "d"),
    "an unknown property does not exist": (
        "microsoft:x exists false and dc:date exists true",
        "ab",
    ),
    "and binds tighter": ('@id = "d" or @id = "a" and @id = "b"', "d"),
    "parentheses bind tightest": ('(@id = "d" or @id = "a") and upnp:artist = "bo"', "a"),
    "case and accents are folded": ('dc:title CONTAINS "E\u0301TE"', "ab"),
    "a class is derived by whole words": ('upnp:class derivedfrom "object.item.audio"', ""),
    "a class is derived from itself": ('upnp:class derivedFrom "object.item.videoItem.movie"', "d"),
    "equal means one whole value": ('upnp:artist = "Bo" or upnp:artist = "C"', "ab"),
    "unequal needs the property": ('upnp:artist != "Bo"', "c"),
    "does not contain": ('dc:creator doesNotContain "n"', "bc"),
    "starts with": ('dc:title startsWith "b"', "e"),
    "numbers compare as numbers": ('upnp:originalTrackNumber > "9"', "a"),
    "dates compare, without spaces": ('dc:date<="1999-12-31"', "b"),
    "escapes and keywords in a value": (r'dc:title contains "\"and\" (50%) \\"', "c"),
    "no wildcards": ('dc:title contains "_" or dc:title contains "h%r"', ""),
    "the empty text is in every value": ('dc:creator contains ""', "abc"),
    "a mirror stands in when only it matches": ('dc:title contains "summer"', "m"),
    "nesting at the limit": ("(" * 32 + '@id = "a"' + ")" * 32, "a"),
    "both words on every level": (
        '@id = "x" or res exists true and (' * 32 + '@refID != "x" or @id = "d"' + ")" * 32,
        "dm",
    ),
    "a property without a column": ('res = "MKV"', "d"),
}
BAD_SEARCHES = {
    "no operator": "dc:title",
    "unknown operator": 'dc:title like "x"',
    "bare value": "dc:title = x",
    "open quote": 'dc:title = "x',
    "open parenthesis": '(dc:title = "x"',
    "stray parenthesis": 'dc:title = "x")',
    "dangling and": 'dc:title = "x" and',
    "no joining word": 'dc:title = "x" dc:title = "y"',
    "exists maybe": "dc:title exists maybe",
    "too deep": "(" * 33 + '@id = "a"' + ")" * 33,
    "far too deep": "(" * 500_000,
    "too wide": " or ".join(['@id = "a"'] * 257),
}
SORTS = {
    "none keeps the order": ("", "abcd"),
    "numbers and accents in titles": ("+dc:title", "badc"),
    "descending, the lacking still last": ("-upnp:originalTrackNumber", "abcd"),
    "several keys": ("-upnp:class, +dc:date", "dbac"),
    "no sign": ("dc:date", "bacd"),
}
FILTERS = {
    "star": ("*", OPTIONAL_PROPERTIES),
    "empty": ("", OPTIONAL_PROPERTIES),
    "an attribute implies its element": ("res@size", {"res", "res@size"}),
    "spellings of an attribute": (
        "container@childCount, searchable",
        {"@childCount", "@searchable"},
    ),
    "unknown names": ("dc:title,x:y", set()),
}


@pytest.mark.parametrize(("text", "ids"), SEARCHES.values(), ids=SEARCHES)
def test_search(found, text, ids):
    assert "".join(entry.id for entry in found("top", parse_search(text))) == ids


@pytest.mark.parametrize("text", BAD_SEARCHES.values(), ids=BAD_SEARCHES)
def test_bad_search(text):
    with pytest.raises(UpnpError) as refusal:
        parse_search(text)
    assert refusal.value.fault == 708


WORDS = ["(", ")", '"', "\\", " ", " and ", " or ", "=", "<", "!", "*", '"x"', "dc:date", '@id="a"']


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(st.lists(st.sampled_from(WORDS)).map("".join))
def test_any_text_searches_or_faults(found, text):
    try:
        matches = found("top", parse_search(text))
    except UpnpError as error:
        assert error.fault == 708
    else:
        assert len({entry.ref_id or entry.id for entry in matches}) == len(matches)


@pytest.mark.parametrize(("text", "ids"), SORTS.values(), ids=SORTS)
def test_sort(found, text, ids):
    assert "".join(entry.id for entry in found("e", None, parse_sort(text, SORTABLE))) == ids


def test_unknown_sort_keys_are_ignored():
    keys = parse_sort("+microsoft:artistAlbumArtist,-dc:title", SORTABLE)
    assert keys == parse_sort("-dc:title", SORTABLE) != ()


@pytest.mark.parametrize(("text", "wanted"), FILTERS.values(), ids=FILTERS)
def test_filter(text, wanted):
    assert parse_filter(text, OPTIONAL_PROPERTIES) == wanted

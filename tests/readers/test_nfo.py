import pytest

from ister.catalog.kinds import FileRole
from ister.media.facts import Actor, Description, UnreadableError
from tests.support.reading import facts_from

MOVIE = """<?xml version="1.0" encoding="UTF-8"?>
<movie>
  <title>Amélie à Montréal</title>
  <plot>Une serveuse décide de changer la vie.</plot>
  <premiered>2001-04-25</premiered>
  <genre>Comedy / Romance</genre>
  <uniqueid type="tmdb" default="true">194</uniqueid>
  <actor><name>Ann</name><thumb>https://www.imdb.com/title/tt0000001/</thumb></actor>
</movie>
"""
DESCRIBED = Description(
    subject="movie",
    title="Amélie à Montréal",
    text="Une serveuse décide de changer la vie.",
    released="2001-04-25",
    genres=("Comedy", "Romance"),
    cast=(Actor("Ann"),),
    ids={"tmdb": "194"},
)
SAME = {
    "clean": MOVIE,
    "legacy encoding": MOVIE.encode("cp1252"),
    "UTF-16": MOVIE.encode("utf-16"),
    "byte order mark, CRLF": MOVIE.replace("\n", "\r\n").encode("utf-8-sig"),
    "blank lines first": f"\n\n{MOVIE}",
    "letter case": MOVIE.replace("movie>", "Movie>").replace("title>", "TITLE>"),
    "HTML entities": MOVIE.replace("é", "&eacute;").replace("à", "&#xE0;"),
    "CDATA": MOVIE.replace("<plot>", "<plot><![CDATA[").replace("</plot>", "]]></plot>"),
    "comments": MOVIE.replace("<title>", "<!-- <movie> & so on --><title>"),
    "namespace": MOVIE.replace("<movie>", '<movie xmlns="urn:x" xsi:type="a">'),
    "control character": MOVIE.replace("</title>", "\x0b&#1;</title>"),
    "no-break space": MOVIE.replace(" à ", "\xa0à\xa0"),
    "day first with dots": MOVIE.replace("2001-04-25", "25.04.2001"),
    "month in words": MOVIE.replace("2001-04-25", "April 25, 2001"),
    "link after it": MOVIE + "https://www.themoviedb.org/movie/194-amelie?a=1&b=2",
}


def nfo(data):
    return facts_from(data, "a.nfo", FileRole.NFO)


@pytest.mark.parametrize("data", SAME.values(), ids=SAME)
def test_variants_read_alike(data):
    facts = nfo(data)
    assert (facts.descriptions, facts.warning) == ((DESCRIBED,), None)


def test_bare_ampersand_is_kept_and_warned_of():
    facts = nfo("<movie>\n<title>Tom & Jo <3 R&B;</title><year>1999</year></movie>")
    [movie] = facts.descriptions
    assert (movie.title, movie.released) == ("Tom & Jo <3 R&B;", "1999")
    assert "Line 2 has a bare &" in facts.warning


def test_an_ambiguous_date_is_not_guessed():
    facts = nfo("<movie><premiered>01/02/2024</premiered></movie>")
    assert facts.descriptions[0].released == "2024"
    assert "01/02/2024" in facts.warning


@pytest.mark.parametrize("wrap", ["{}", "<xbmcmultiepisode>{}</xbmcmultiepisode>"])
def test_stacked_episodes(wrap):
    one = "<?xml?><episodedetails><season>0</season><episode>{}</episode></episodedetails>"
    found = nfo(wrap.format("\n".join(one.format(n) for n in (1, 2, 3, 4)))).descriptions
    assert [(d.season, d.episode) for d in found] == [(0, 1), (0, 2), (0, 3), (0, 4)]


LINKS = {
    "tmdb": ("https://www.themoviedb.org/movie/30287-slug", {"tmdb": "30287"}),
    "several amid text": (
        "See imdb.com/title/tt0944947/ or\nhttp://thetvdb.com/?tab=series&id=121361",
        {"imdb": "tt0944947", "tvdb": "121361"},
    ),
    "after XML": (
        "<tvshow><title>A</title></tvshow>\nhttp://thetvdb.com/?tab=series&id=7",
        {"tvdb": "7"},
    ),
    "older elements": (
        "<movie><id>tt0211915</id><tmdbid>-1</tmdbid></movie>",
        {"imdb": "tt0211915"},
    ),
}


@pytest.mark.parametrize(("text", "ids"), LINKS.values(), ids=LINKS)
def test_ids(text, ids):
    assert nfo(text).descriptions[0].ids == ids


def test_artist_and_album():
    [artist] = nfo("<artist><name>Ann</name><biography>Sings.</biography></artist>").descriptions
    assert artist == Description(subject="person", title="Ann", text="Sings.")
    [album] = nfo("<album><artist>Ann</artist><review>Good.</review></album>").descriptions
    assert album == Description(subject="album", text="Good.")


def test_a_release_groups_art_is_no_error():
    art = "▄▄██▓▒░ <GROUP> & friends ░▒▓██▄▄\r\n║ <movie> rip ║\r\n" * 20
    assert nfo(art.encode("cp437")).descriptions == ()


def test_entities_are_never_expanded(tmp_path):
    (tmp_path / "other").write_text("other file")
    doctype = f'<!DOCTYPE movie [<!ENTITY mine SYSTEM "{tmp_path}/other">]>'
    assert nfo(doctype + "<movie><title>&mine;</title></movie>").descriptions[0].title == "&mine;"


FAULTS = {
    "cut short": ("<movie>\n<title>Cut", "line 2"),
    "tag not closed": ("\n<movie>\n<title>A\n</movie>", "line 4"),
    "too large": (" " * (8 << 20) + MOVIE, "8 MiB"),
    "binary": (bytes(range(256)) * 4, "not text"),
}


@pytest.mark.parametrize(("data", "words"), FAULTS.values(), ids=FAULTS)
def test_faults_are_named(data, words):
    with pytest.raises(UnreadableError, match=words):
        nfo(data)


DECLARED = [
    *(("windows-1251", "Мир"), ("ISO-8859-15", "Cœur"), ("KOI8-R", "Да"), ("iso-8859-7", "Ζ")),
    *(("GB2312", "英雄"), ("Shift_JIS", "乱"), ("windows-1250", "Łódź")),
]


@pytest.mark.parametrize(("encoding", "title"), DECLARED)
def test_a_declared_encoding_counts_unless_the_file_was_saved_as_utf8(encoding, title):
    head = f'<?xml version="1.0" encoding="{encoding}"?><movie><title>{title}'
    for text in (f"{head} &amp; I</title></movie>", f"{head} & I</title></movie>"):
        for data in (text.encode(encoding), text.encode()):
            assert nfo(data).descriptions[0].title == f"{title} & I"


def test_windows_letters_under_a_latin_1_declaration():
    text = '<?xml version="1.0" encoding="ISO-8859-1"?><movie><title>L’été</title></movie>'
    assert nfo(text.encode("cp1252")).descriptions[0].title == "L’été"


FACTS = {
    "plain rating": ("<rating>7,5</rating><votes>1,200</votes>", (7.5, 1200)),
    "default rating": (
        '<ratings><rating max="10"><value>6</value></rating>'
        '<rating max="100" default="true"><value>84</value></rating></ratings>',
        (8.4,),
    ),
    "no rating": ("<rating>0.0</rating><runtime>0</runtime>", ()),
    "minutes": ("<runtime>137 min</runtime>", (137,)),
    "hours": ("<runtime>2h 17m</runtime>", (137,)),
    "added": ("<dateadded>2019-03-04 05:06:07</dateadded>", ("2019-03-04T05:06:07+00:00",)),
    "never added": ("<dateadded>0001-01-01 00:00:00</dateadded>", ()),
    "studios": ("<studio>A / B</studio><studio>C</studio>", ("A, B, C",)),
}


@pytest.mark.parametrize(("xml", "values"), FACTS.values(), ids=FACTS)
def test_facts(xml, values):
    assert tuple(nfo(f"<movie>{xml}</movie>").descriptions[0].details.values()) == values

"""OPDS as an app sees it. Feeds are read by feedparser, which shares no code with their writer."""

import base64
import io
import shutil
import subprocess
from urllib.parse import quote

import feedparser
import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext, override_script_prefix
from lxml import etree
from PIL import Image

from ister.accounts import app_passwords, authentication
from ister.accounts.tokens import create_api_token
from ister.catalog.models import File, Item, Library, WatchStatus
from ister.playback import reading
from tests.support import books, media
from tests.support.catalog import scan

ACQUISITION = "http://opds-spec.org/acquisition"
STREAM = "http://vaemendis.net/opds-pse/stream"
ODD_TITLE = 'Salt & <Smoke>: "Café"?'


def basic(name, password):
    return {"Authorization": "Basic " + base64.b64encode(f"{name}:{password}".encode()).decode()}


class App:
    def __init__(self, user, **environ):
        self.headers = basic(user.name, app_passwords.create_app_password(user))
        self.client = Client(headers=self.headers, **environ)

    def feed(self, path):
        response = self.client.get(path)
        assert response.status_code == 200, path
        parsed = feedparser.parse(io.BytesIO(response.content))
        assert (parsed.bozo, parsed.version) == (False, "atom10"), path
        parsed["body"], parsed["type"] = response.content, response["Content-Type"]
        return parsed

    def go(self, *titles):
        feed = self.feed("/opds")
        for title in titles:
            feed = self.feed(link(entry(feed, title), "subsection").href)
        return feed

    def crawl(self, prefix=""):
        pending, seen = ["/opds", "/opds/search?q=tides"], {}
        while pending:
            if (path := pending.pop()) not in seen:
                seen[path] = feed = self.feed(path)
                for one in (one for part in (feed.feed, *feed.entries) for one in part.links):
                    assert one.href.startswith(f"{prefix}/opds")
                    if "opds-catalog" in one.type:
                        pending.append(one.href.removeprefix(prefix))
        return seen


def entry(feed, title):
    [found] = [one for one in feed.entries if one.title == title]
    return found


def link(part, rel):
    return next((one for one in part.links if one.rel == rel), None)


def titles(feed):
    return [one.title for one in feed.entries]


@pytest.fixture
def shelves(db, tmp_path):
    for number, title in ((10, "Ebb"), (2, "Flood")):
        path = tmp_path / f"Books/Ann Lee/{title}.epub"
        media.write_epub(path, title=title, author="Ann Lee", series="Tides", series_index=number)
    path = tmp_path / "Books/Bo Park/Salt.epub"
    media.write_epub(path, title=ODD_TITLE, author="Bo Park", description="Of herring.")
    media.write_audio(tmp_path / "Books/Cy Ode/Only Heard/01.mp3")
    books.write_comic(tmp_path / "Comics/Patrol/Patrol 01.cbr")
    media.write_pdf(tmp_path / "Comics/Patrol/Patrol 02.pdf", pages=4)
    media.write_video(tmp_path / "Films/Tides (1994).mkv")
    for name, kind in (("Books", "book"), ("Comics", "comic"), ("Films", "movie")):
        scan(tmp_path / name, kind, name)


@pytest.fixture
def app(user):
    return App(user)


def test_an_app_browses_libraries_series_and_authors(shelves, app):
    lists = ["Continue reading", "Newest", "Series", "Authors", "All books"]
    assert titles(app.go()) == [*lists, "Books", "Comics"]
    assert titles(app.go("Series")) == ["Patrol", "Tides"]
    assert titles(app.go("Comics", "Series", "Patrol")) == ["Patrol 01", "Patrol 02"]
    assert titles(app.go("Authors")) == ["Ann Lee", "Bo Park"]
    in_order = ["Tides 02 - Flood", "Tides 10 - Ebb"]
    assert titles(app.go("Series", "Tides")) == titles(app.go("Authors", "Ann Lee")) == in_order
    assert {*titles(app.go("Newest"))[:2]} == {"Patrol 01", "Patrol 02"}
    book = entry(app.go("Books", "All books"), ODD_TITLE)
    assert (book.author, book.summary) == ("Bo Park", "Of herring.")
    assert "kind=acquisition" in app.go("Newest").type and "kind=navigation" in app.go().type


def test_links_hold_under_a_prefix(shelves, user):
    with override_script_prefix("/ister/"):
        assert len(App(user, SCRIPT_NAME="/ister").crawl("/ister")) > 20


def test_search_goes_by_the_description(shelves, app):
    description = etree.fromstring(app.client.get(link(app.go().feed, "search").href).content)
    template = description.find("{http://a9.com/-/spec/opensearch/1.1/}Url").get("template")

    def found(term):
        return sorted(titles(app.feed(template.replace("{searchTerms}", quote(term)))))

    assert found("cafe") == [ODD_TITLE]
    assert found("ann lee") == found("tides") == ["Tides 02 - Flood", "Tides 10 - Ebb"]
    assert found("only heard") == found("") == found('\0"<') == []


def test_pages_of_a_list_hold_each_book_once(shelves, app, monkeypatch):
    whole, seen = titles(app.go("Books", "All books")), []
    monkeypatch.setattr("ister.opds.feeds.PAGE_SIZE", 2)
    feed = app.go("Books", "All books")
    assert link(feed.feed, "previous") is None and feed.feed.opensearch_totalresults == "3"
    while following := link(feed.feed, "next"):
        seen, feed = seen + titles(feed), app.feed(following.href)
    assert seen + titles(feed) == whole
    assert titles(app.feed("/opds/books?page=99999999999999999")) == []
    assert len(app.feed("/opds/books?page=x").entries) == 2


def test_downloads_and_covers_come_whole_under_good_names(server, shelves, app, tmp_path):
    feed = app.go("All books")
    expected = {
        ODD_TITLE: ("Books/Bo Park/Salt.epub", "Bo Park - Salt & Smoke Café.epub", "epub+zip"),
        "Patrol 01": ("Comics/Patrol/Patrol 01.cbr", "Patrol 01.cbz", "vnd.comicbook+zip"),
    }
    for title, (path, name, media_type) in expected.items():
        offer = link(entry(feed, title), ACQUISITION)
        reply = server.get(offer.href, headers=app.headers)
        assert reply.body == (tmp_path / path).read_bytes()
        assert offer.href.endswith(f"/{quote(name)}") and int(offer.length) == len(reply.body)
        assert reply.headers["Content-Type"] == offer.type == f"application/{media_type}"
        disposition = reply.headers["Content-Disposition"]
        assert disposition.startswith("attachment") and (
            name in disposition or quote(name) in disposition
        )
        for rel in ("image", "image/thumbnail"):
            cover = link(entry(feed, title), f"http://opds-spec.org/{rel}")
            assert (
                Image.open(io.BytesIO(server.get(cover.href, headers=app.headers).body)).format
                == "JPEG"
            )


def test_streamed_pages_share_the_place_and_never_move_it_back(server, shelves, app, user):
    def stream(title):
        return link(entry(app.go("All books"), title), STREAM)

    def fetch(title, index):
        href = stream(title).href.replace("{pageNumber}", str(index))
        return server.get(href, headers=app.headers)

    assert stream(ODD_TITLE) is None and stream("Patrol 01")["pse:count"] == "12"
    assert fetch("Patrol 01", 0).headers["Content-Type"] == "image/jpeg"
    assert "pse:lastread" not in stream("Patrol 01") and titles(app.go("Continue reading")) == []
    assert [fetch("Patrol 01", index).status for index in (4, 2, 12)] == [200, 200, 404]
    assert stream("Patrol 01")["pse:lastread"] == "5"
    assert WatchStatus.objects.get().reading_location == "ister-comic:v1;page=4;pct=0.416667"
    assert titles(app.go("Continue reading")) == ["Patrol 01"]
    reading.record_reading(user, WatchStatus.objects.get().item_id, "ister-comic:v1;page=1", 0.17)
    assert stream("Patrol 01")["pse:lastread"] == "2"
    fetch("Patrol 01", 11)
    assert titles(app.go("Continue reading")) == ["Patrol 02"]
    assert Image.open(io.BytesIO(fetch("Patrol 02", 1).body)).format == "JPEG"


def test_a_page_in_another_format_is_streamed_as_jpeg(server, app, tmp_path):
    Image.new("RGBA", (40, 60)).save(page := io.BytesIO(), "PNG")
    media.write_cbz(tmp_path / "Patrol/Patrol 01.cbz", pages={"1.png": page.getvalue()})
    scan(tmp_path, "comic")
    reply = server.get(f"/opds/pages/{File.objects.get().pk}/0", headers=app.headers)
    assert Image.open(io.BytesIO(reply.body)).format == "JPEG"


def test_only_an_app_password_signs_in(user, app, client):
    user.set_password("the account's own")
    user.save()
    bearer = {"Authorization": f"Bearer {create_api_token(user)}"}
    client.force_login(user)
    for headers in (
        {},
        bearer,
        basic(user.name, "the account's own"),
        {"Authorization": "Basic ?"},
    ):
        response = client.get("/opds", headers=headers)
        assert response.status_code == 401
        assert response["WWW-Authenticate"].startswith("Basic realm=")
    assert app.client.get("/opds/").status_code == 200
    assert app.client.get("/book-progress?bookId=1").status_code == 401
    app_passwords.revoke(app_passwords.in_use())
    assert app.client.get("/opds").status_code == 401


def test_the_front_learns_whose_request_it_is(app, user, monkeypatch):
    callers = []
    monkeypatch.setattr(authentication, "note_caller", lambda pk, **_: callers.append(pk))
    for path in ("/opds", "/opds/covers/1", "/opds/pages/1/0"):
        app.client.get(path)
    assert callers == [user.pk] * 3


def test_a_closed_library_shows_nowhere(shelves, app):
    book = entry(app.go("All books"), "Tides 10 - Ebb")
    paths = [one.href for one in book.links]
    paths += [
        link(entry(app.go(*way[:-1]), way[-1]), "subsection").href
        for way in (["Books"], ["Series", "Tides"], ["Authors", "Ann Lee"], ["Books", "Newest"])
    ]
    Library.objects.filter(name="Books").update(visible_to_all=False)
    assert {app.client.get(path).status_code for path in paths} == {404}
    assert not any(b"Ann Lee" in feed.body or b"Ebb" in feed.body for feed in app.crawl().values())


def test_queries_do_not_grow_with_the_library(app, user, tmp_path):
    def add(numbers):
        for n in numbers:
            for author, series in (("Ann", "Tides"), (f"Bo {n}", f"Weirs {n}")):
                path = tmp_path / f"{author}/Book {n}.epub"
                media.write_epub(
                    path, title=f"Book {n}", author=author, series=series, series_index=n
                )
        scan(tmp_path, "book")
        for book in Item.objects.filter(kind="book"):
            reading.record_reading(user, book.pk, "here", 0.5)

    def count(path):
        app.feed(path)
        with CaptureQueriesContext(connection) as queries:
            assert app.feed(path).entries
        return len(queries)

    add([1, 2])
    paths = [f"/opds/{name}" for name in ("", "continue", "newest", "books", "series", "authors")]
    paths += ["/opds/search?q=book", f"/opds/series/{Item.objects.get(title='Tides').pk}"]
    paths += [f"/opds/authors/{Item.objects.get(title='Ann').pk}"]
    few = {path: count(path) for path in paths}
    add(range(3, 12))
    assert {path: count(path) for path in paths} == few


@pytest.mark.skipif(shutil.which("jing") is None, reason="jing is not on PATH")
def test_every_feed_fits_the_official_schema(samples, shelves, app, user, tmp_path):
    if not (samples / "opds").exists():
        pytest.skip("The samples lack the schemas of OPDS and Atom")
    reading.record_reading(user, Item.objects.get(title="Patrol 01").pk, "here", 0.5)
    # The schema of 1.2 lost two backslashes that 1.1 has, and so refuses any URL with an r or a t.
    schema = (samples / "opds/opds.rnc").read_text().replace(r'"\nrt]', r'"\\\n\r\t]')
    (tmp_path / "opds.rnc").write_text(schema)
    shutil.copy(samples / "opds/atom.rnc", tmp_path)
    names = []
    for number, feed in enumerate(app.crawl().values()):
        names.append(f"{number}.xml")
        # Page streaming needs braces in its URL, which the schema does not know of.
        (tmp_path / names[-1]).write_bytes(feed.body.replace(b"{pageNumber}", b"0"))
    command = ["jing", "-c", "opds.rnc", *names]
    checked = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (checked.returncode, checked.stdout) == (0, "")

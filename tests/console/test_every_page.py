"""What holds for all pages, checked by following every link."""

import re
from urllib.parse import urljoin

from django.db import connection
from django.test.utils import CaptureQueriesContext, override_script_prefix
from django.urls import resolve

from ister.catalog.models import Folder, Item, Library
from ister.console.urls import urlpatterns
from tests.console.conftest import Visitor, item
from tests.support import media
from tests.support.catalog import scan

FOR_EVERYONE = {
    *(
        "mark",
        "favourites",
        "ratings",
        "all-playlists",
        "edit-playlist",
        "add-to-playlist",
        "pulse",
    ),
    *("pulse", "play-list", "lyrics", "languages"),
    *("asset", "setup", "home", "new-items", "search", "library", "library-folders", "folder"),
    *("thumbnail", "item", "play", "play-file", "play-line", "progress", "read", "fetch-episode"),
    *("account", "theme", "revoke-token", "collections", "collection", "playlists", "playlist"),
    *("reading-place", "reading-direction", "connect", "revoke-app-password", "library-order"),
}
OWN = {pattern.name for pattern in urlpatterns}


def route_of(path):
    return resolve(path.partition("?")[0]).url_name


def crawl(visitor, prefix=""):
    """Yield each page that links lead to, with the visitor on it."""
    pending, seen = ["/", "/search?q=co"], set()
    while pending:
        if (path := pending.pop()) in seen:
            continue
        seen.add(path)
        response = visitor.client.get(path)
        if response.status_code == 302:
            pending.append(response["Location"].removeprefix(prefix))
            continue
        assert response.status_code == 200, path
        visitor.arrive(response)
        yield path, response
        for link in visitor.page.xpath("//@href | //@src | //@action | //@hx-get"):
            assert link.startswith((f"{prefix}/", "?", "#", "https://")), (path, link)
        for link in visitor.page.xpath("//a/@href | //@hx-get"):
            target = urljoin(path, link.removeprefix(prefix)).partition("#")[0]
            if target[0] == "/" and route_of(target) in OWN and "path=" not in target:
                pending.append(target)


def test_pages_keep_text_as_text_under_a_strict_policy_and_a_prefix(catalog, admin):
    visitor, routes = Visitor(admin, SCRIPT_NAME="/ister"), set()
    inline = "//@style | //style | //@*[starts-with(name(), 'on')] | //script[not(@src|@type)]"
    with override_script_prefix("/ister/"):
        for path, response in crawl(visitor, "/ister"):
            routes.add(route_of(path))
            policy = response["Content-Security-Policy"]
            if not response["Content-Type"].startswith("text/html"):  # A photo in a folder.
                assert policy.startswith("sandbox;") and "script-src 'none'" in policy
                continue
            assert "default-src 'none'" in policy and "script-src 'self';" in policy
            assert not visitor.page.xpath(inline), path
    assert routes >= {"item", "play", "play-file", "read", "marks", "problem-group", "artwork"}


def test_a_user_is_led_to_nothing_that_is_closed_or_for_admins(catalog, user, films, tmp_path):
    Library.objects.filter(pk=films.library_id).update(visible_to_all=False)
    visitor = Visitor(user)
    for path, response in crawl(visitor):
        assert "Salt" not in response.text and str(tmp_path) not in response.text, path
    film = item(title="Salt")
    file = film.links.get().file
    closed = [f"/items/{film.pk}", f"/items/{film.pk}/play", f"/files/{file.pk}/play"]
    closed += [f"/libraries/{films.library_id}", f"/folders/{file.folder_id}"]
    closed += [f"/images/of-files/{film.images.get().file_id}"]
    assert {visitor.client.get(path).status_code for path in closed} == {404}


def test_every_route_needs_a_login_and_most_an_admin(client, admin, user):
    for pattern in urlpatterns:
        path = "/" + re.sub("<.*?>", "1", str(pattern.pattern))
        if pattern.name in ("asset", "setup", "manifest"):
            continue
        client.logout()
        answers = [r for r in (client.get(path), client.post(path)) if r.status_code != 405]
        assert {r["Location"].partition("?")[0] for r in answers} == {"/login"}, path
        client.force_login(user)
        statuses = {client.get(path).status_code, client.post(path).status_code} - {405}
        assert (statuses == {403}) == (pattern.name not in FOR_EVERYONE), path


def test_a_form_without_its_token_is_refused(owner):
    assert owner.client.post("/users", {"name": "eve", "password": "8 letters"}).status_code == 403


def test_odd_parameters_get_a_page(owner, films):
    odd = "?page=-1&sort=x&kind=x&library=%00&q=%00%22&path=%00&file=x&genre=%00,&year=1e9"
    library, root = f"/libraries/{films.library_id}", Folder.objects.first()
    for path in (library, f"/folders/{root.pk}", "/search", "/problems", "/add", "/users"):
        assert owner.client.get(path + odd).status_code == 200, path
    assert "Salt" in owner.open(f"{library}?page=999999999999999999")
    assert "There is no such item" in owner.open("/items/x") and owner.status == 404


def test_queries_do_not_grow_with_the_catalog(owner, tmp_path):
    def add(numbers):
        for n in numbers:
            tags = {"title": f"Song {n}", "artist": f"Artist {n}", "album_artist": "Band"}
            media.write_audio(tmp_path / f"Locks/{n}.mp3", cover=True, album="Locks", **tags)
            media.write_audio(tmp_path / f"{n}/1.mp3", cover=True, album=f"Song {n}", **tags)
            media.write_bytes(tmp_path / f"Locks/{n}.docx", b"x")
        return scan(tmp_path, "music").library_id

    def count(path):
        owner.open(path)
        with CaptureQueriesContext(connection) as queries:
            owner.open(path)
        assert owner.status == 200
        return len(queries)

    library, album = add([1, 2]), item(title="Locks").pk
    paths = ["/home/new", f"/items/{album}", f"/items/{album}/play", "/search?q=locks"]
    paths += [f"/libraries/{library}?kind={kind}" for kind in ("album", "person", "track")]
    paths += [f"/folders/{Folder.objects.get(name='Locks').pk}", "/problems?q=locks"]
    paths += ["/problems/files/skipped/extension", f"/items/{item(title='Band').pk}"]
    few = {path: count(path) for path in paths}
    add(range(3, 12))
    assert Item.objects.filter(kind="track").count() == 22
    assert {path: count(path) for path in paths} == few


def test_a_search_says_when_it_shows_only_some(owner, films, monkeypatch):
    paths = ["/search?q=salt", f"/libraries/{films.library_id}?q=salt", "/problems?q=salt"]
    assert not any("may be more" in owner.open(path) for path in paths)
    monkeypatch.setattr("ister.console.views.browsing.PAGE_SIZE", 1)
    monkeypatch.setattr("ister.console.views.problems.MAX_LISTED", 1)
    assert all("may be more" in owner.open(path) for path in paths)

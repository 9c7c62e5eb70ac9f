"""Files, pictures, books and comics through the real HTTP front."""

import io
import os
import signal
import time
from functools import partial

import pytest
from PIL import Image

from ister.catalog import models
from ister.catalog.stores import store
from ister.media.facts import Facts, UnreadableError
from ister.streaming import on_demand
from tests.support import media
from tests.support.catalog import run, scan

BYTES = bytes(range(256)) * 4


@pytest.fixture
def client(server, user):
    return server.as_user(user)


@pytest.fixture
def books(shelf, tmp_path, client):
    return shelf("book", tmp_path)


def shown(reply):
    assert reply.status == 200, reply.body
    picture = Image.open(io.BytesIO(reply.body))
    assert reply.headers["Content-Type"] == Image.MIME[picture.format]
    return picture.format, *picture.size


def unchanged(client, url):
    return client.get(url, {"If-None-Match": client.get(url).headers["ETag"]}).status == 304


def test_time_is_public(server):
    assert abs(server.get("/time").json()["serverTimeMs"] - time.time() * 1000) < 60_000


def test_download(client, server, books, tmp_path):
    (tmp_path / "é.mkv").write_bytes(BYTES)
    file = books.file("é.mkv")
    url = f"/mediaFile/{file.pk}/download"
    whole, head = client.get(url), client.request("HEAD", url)
    assert (whole.body, whole.headers["Content-Type"]) == (BYTES, "video/x-matroska")
    assert (head.body, head.headers["Content-Length"]) == (b"", "1024")
    for asked, part in {"10-19": BYTES[10:20], "1000-": BYTES[1000:], "-3": BYTES[-3:]}.items():
        reply = client.get(url, {"Range": f"bytes={asked}"})
        assert (reply.status, reply.body) == (206, part)
    beyond = client.get(url, {"Range": "bytes=1024-"})
    assert (beyond.status, beyond.headers["Content-Range"]) == (416, "bytes */1024")
    assert client.get(url, {"Range": "bytes=0-1", "If-Range": '"older"'}).body == BYTES
    assert unchanged(client, url)
    assert server.get(url).status == 401
    assert client.get("/mediaFile/junk/download").status == 404
    (tmp_path / "é.mkv").unlink()
    assert client.get(url).status == 404


def test_playlist_lines(client, tmp_path):
    media.write_audio(tmp_path / "a.mp3")
    (tmp_path / "mix.m3u").write_text("#EXTM3U\n#EXTINF:1,Tone\na.mp3\n")
    library = scan(tmp_path, "folder", quick=False).library
    [root] = client.graphql("""{ folders { folders { content {
      lines { content { id title file { name } } } } } } }""")["folders"]
    [line] = root["folders"]["content"][0]["lines"]["content"]
    assert (line["title"], line["file"]) == ("Tone", {"name": "a.mp3"})
    url = f"/playlistLine/{line['id']}/download"
    assert client.get(url).body == (tmp_path / "a.mp3").read_bytes()
    assert client.get(f"{url}?part=junk").status == 404
    assert (
        client.get(f"/mediaFile/{models.File.objects.get(role='playlist').pk}/download").status
        == 404
    )
    models.Library.objects.filter(pk=library.pk).update(visible_to_all=False)
    assert client.get(url).status == 404


def test_image_widths(client, books, tmp_path):
    media.write_picture(tmp_path / "cover.jpg", size=(1400, 700))
    file = books.file("cover.jpg")
    url = f"/images/{books.image(books.item('book', 'One'), file).pk}/download"
    assert client.get(url).body == (tmp_path / "cover.jpg").read_bytes()
    for asked, width in {1: 160, 161: 240, 1280: 1280, 1281: 1400}.items():
        assert shown(client.get(f"{url}?width={asked}")) == ("JPEG", width, width // 2)
    assert unchanged(client, url) and unchanged(client, f"{url}?width=160")
    assert client.get(f"{url}?width=wide").status == 400
    media.write_picture(tmp_path / "cover.jpg", size=(100, 100))
    models.File.objects.update(revision=2)
    assert shown(client.get(f"{url}?width=160")) == ("JPEG", 100, 100)


def test_the_clean_up_keeps_a_thumbnail_that_is_in_use(client, books, tmp_path, data_dir):
    media.write_picture(tmp_path / "cover.jpg", size=(1400, 700))
    url = f"/images/{books.image(books.item('book', 'One'), books.file('cover.jpg')).pk}/download"
    client.get(f"{url}?width=160")
    [used] = (data_dir / "cache").rglob("*-160x*")
    client.get(f"{url}?width=240")
    [unused] = (data_dir / "cache").rglob("*-240x*")
    for path in used, unused:
        os.utime(path, (time.time() - 2 * 86400,) * 2)
    assert client.get(f"{url}?width=160").status == 200
    run("clean_cache")
    assert (used.exists(), unused.exists()) == (True, False)


def test_embedded_and_stored_images(client, books, tmp_path):
    book, cover = books.item("book", "One"), media.picture_bytes((400, 400), format="PNG")
    media.write_audio(tmp_path / "1.mp3", cover=cover)
    url = f"/images/{books.image(book, books.file('1.mp3'), embedded=True).pk}/download"
    assert (shown(client.get(url)), client.get(url).body) == (("PNG", 400, 400), cover)
    assert shown(client.get(f"{url}?width=160")) == ("JPEG", 160, 160)
    logo = io.BytesIO()
    Image.new("RGBA", (320, 320)).save(logo, "PNG")
    stored = books.image(book, directory=store("logo.png", logo.getvalue()), path="logo.png")
    assert shown(client.get(f"/images/{stored.pk}/download?width=160")) == ("PNG", 160, 160)


@pytest.mark.parametrize(
    ("model", "change"),
    [
        (models.Library, {"visible_to_all": False}),
        (models.Item, {"visible": False}),
        (models.Item, {"library": None, "kind": "person"}),
        (models.File, {"state": "missing"}),
        (models.Image, {"dismissed": True}),
    ],
)
def test_a_hidden_image_is_not_found(client, books, tmp_path, model, change):
    media.write_picture(tmp_path / "cover.jpg")
    url = f"/images/{books.image(books.item('book', 'One'), books.file('cover.jpg')).pk}/download"
    assert client.get(url).status == 200
    model.objects.update(**change)
    assert client.get(url).status == 404


def test_epub_entries(client, books, tmp_path):
    entries = {"Text/Café.xhtml": "<script>steal()</script>", "a.js": "steal()", "a.mp3": BYTES}
    media.write_zip(tmp_path / "a.epub", entries)
    url = f"/epub/{books.file('a.epub', facts=Facts(format='epub')).pk}/resource"
    page = client.get(f"{url}/text/Caf%C3%A9.xhtml")
    assert page.headers["Content-Type"] == "application/xhtml+xml"
    assert page.headers["Content-Security-Policy"].startswith("sandbox;")
    assert client.get(f"{url}/a.js").headers["Content-Type"] == "text/plain"
    part = client.get(f"{url}/a.mp3", {"Range": "bytes=500-509"})
    assert (part.status, part.body) == (206, BYTES[500:510])
    assert unchanged(client, f"{url}/a.mp3")
    assert client.get(f"{url}/absent").status == 404
    for escape in ("../a.mp3", "Text/%2e%2e/a.mp3", "..%5Ca.mp3", "a%00"):
        assert client.get(f"{url}/{escape}").status == 400


def test_comic_archive(client, books, tmp_path):
    second = media.picture_bytes((600, 900), format="PNG")
    media.write_zip(tmp_path / "a.cbr", {"10.png": second, "2.jpg": media.picture_bytes()})
    book = books.item("book", "One")
    file = books.file("a.cbr", book, facts=Facts(format="cbz", page_count=2))
    url = f"/comic/{file.pk}"
    assert client.get(f"{url}/manifest").json() == {
        "mediaFileId": str(file.pk),
        "bookId": str(book.pk),
        "format": "CBZ",
        "pageCount": 2,
        "pages": [
            {"index": 0, "name": "2.jpg", "size": len(media.picture_bytes())},
            {"index": 1, "name": "10.png", "size": len(second)},
        ],
    }
    assert client.get(f"{url}/page/1").body == second
    assert shown(client.get(f"{url}/page/1?width=100")) == ("JPEG", 240, 360)
    assert shown(client.get(f"{url}/page/1?width=999")) == ("JPEG", 480, 720)
    assert unchanged(client, f"{url}/page/0")
    assert client.get(f"{url}/page/2").status == 404
    start = client.get(f"{url}/file", {"Range": "bytes=0-1"})
    assert (start.status, start.body) == (206, b"PK")


def test_pdf_pages(client, books, tmp_path):
    media.write_pdf(tmp_path / "a.pdf")
    url = f"/comic/{books.file('a.pdf', facts=Facts(format='pdf', page_count=2)).pk}"
    assert client.get(f"{url}/manifest").json()["pages"] == []
    assert shown(client.get(f"{url}/page/1"))[:2] == ("JPEG", 1600)


def test_damaged_content_names_its_cause(client, books, tmp_path):
    (tmp_path / "a.cbz").write_bytes(BYTES)
    media.write_zip(tmp_path / "b.cbz", {"1.jpg": "<script>steal()</script>"})
    for name, cause in {"a.cbz": "not a whole zip", "b.cbz": "not a picture"}.items():
        file = books.file(name, facts=Facts(format="cbz", page_count=1))
        reply = client.get(f"/comic/{file.pk}/page/0")
        assert (reply.status, cause in reply.json()["detail"]) == (422, True)


def test_a_crash_only_takes_its_decoder_down(db):
    with pytest.raises(UnreadableError, match="crashed"):
        on_demand.derived("crash", partial(signal.raise_signal, signal.SIGSEGV))

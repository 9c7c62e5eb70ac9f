import lxml.html
import pytest
from django.test import Client

from ister.catalog.models import Item
from tests.support import media
from tests.support.catalog import scan

MARKUP = "<img src=x onerror=alert(1)> & Co"


class Visitor:
    """Reads pages and sends their forms as a browser does, CSRF token included."""

    def __init__(self, user=None, **environ):
        self.client = Client(enforce_csrf_checks=True, **environ)
        if user:
            self.client.force_login(user)

    def open(self, path):
        return self.arrive(self.client.get(path, follow=True))

    def press(self, label, /, **typed):
        """True and False tick and untick; other values replace what the field holds."""
        button = self.page.xpath("//main//button[normalize-space()=$label]", label=label)[0]
        form = next(button.iterancestors("form"))
        values = {}
        for name, value in form.form_values():
            values.setdefault(name, []).append(value)
        if button.get("name"):
            values[button.get("name")] = button.get("value", "")
        values = {name: value for name, value in (values | typed).items() if value is not False}
        target = button.get("formaction") or form.get("action") or self.path
        headers = {"Referer": f"http://testserver{self.path}"}
        return self.arrive(self.client.post(target, values, follow=True, headers=headers))

    def value(self, name):
        return self.page.xpath("//main//*[@name=$name]", name=name)[0].value

    def arrive(self, response):
        self.status, self.html = response.status_code, response.text
        query = response.request.get("QUERY_STRING")
        self.path = response.request["PATH_INFO"] + (f"?{query}" if query else "")
        self.page = lxml.html.document_fromstring(response.text or "<p>")
        [main] = self.page.xpath("//main") or [self.page]
        return " ".join(" ".join(main.itertext()).split())


def item(**lookup):
    return Item.objects.get(**lookup)


@pytest.fixture
def owner(admin):
    return Visitor(admin)


@pytest.fixture
def films(db, tmp_path):
    root = tmp_path / "Films"
    media.write_video(root / "Salt (1994)/Salt (1994).mkv")
    media.write_picture(root / "Salt (1994)/poster.jpg")
    media.write_video(root / f"{MARKUP} (2001).mkv")
    media.write_bytes(root / f"Broken {MARKUP}.mkv", b"no video" * 99)
    media.write_bytes(root / "notes.docx", b"x")
    return scan(root, "movie")


@pytest.fixture
def shows(db, tmp_path):
    root = tmp_path / "Shows"
    for name in ("S01E01", "S01E02-E03"):
        path = root / f"Harbour/Season 1/Harbour {name}.mkv"
        media.write_video(path, seconds=8, subtitles={"eng": [(0, 8, "Ahoy")]})
    return scan(root, "show")


@pytest.fixture
def catalog(films, shows, tmp_path):
    for number in (1, 2):
        tags = {"title": f"Song {number}", "artist": MARKUP, "album": "Locks"}
        media.write_audio(tmp_path / f"Music/Locks/0{number}.mp3", cover=True, **tags)
    media.write_cbz(tmp_path / "Comics/Patrol/Patrol 01.cbz")
    media.write_epub(tmp_path / "Books/Ann/Tides.epub")
    media.write_audio(tmp_path / "Books/Ann/Weirs/01.mp3")
    media.write_bytes(tmp_path / "Games/SNES/Kart.sfc", b"rom")
    media.write_picture(tmp_path / "Home/Trip/a.jpg")
    media.write_audio(tmp_path / "Home/Trip/caf\udce9.mp3")
    media.write_audio(tmp_path / "Home/Trip/b.mp3")
    media.write_bytes(tmp_path / "Home/list.m3u", b"Trip/b.mp3\n")
    kinds = {"Music": "music", "Comics": "comic", "Books": "book", "Games": "game"}
    for name, kind in (kinds | {"Home": "folder"}).items():
        scan(tmp_path / name, kind)

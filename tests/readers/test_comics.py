import io
import shutil
import sys

import pytest
from PIL import Image

from ister.catalog.kinds import FileRole
from ister.media import archives
from ister.media.comics import list_pages, read_page
from ister.media.covers import read_cover
from ister.media.facts import Description, MissingToolError, UnreadableError
from tests.support.media import write_cbz
from tests.support.reading import facts_from, facts_of

ORDERS = {
    "numbers": ["1.jpg", "2.jpg", "10.jpg"],
    "half chapters": ["2/9.jpg", "3/1.jpg", "3/10.jpg", "3.5/1.jpg", "10/1.jpg"],
    "half chapters in names": ["c3_01.jpg", "c3_02.jpg", "c3.5_01.jpg", "c4_01.jpg"],
    "chapter dot page": ["1.2.jpg", "1.10.jpg", "2.1.jpg"],
    "letter case": ["a1.JPG", "A2.png", "a3.webp"],
    "inserted page": ["5.jpg", "5a.jpg", "6.jpg"],
}


@pytest.mark.parametrize("names", ORDERS.values(), ids=ORDERS)
def test_page_order(tmp_path, names):
    with write_cbz(tmp_path / "a.cbz", pages=names[::-1]).open("rb") as stream:
        assert [page.name for page in list_pages(stream)] == names


def test_litter_is_no_page_and_no_cover(tmp_path):
    litter = dict.fromkeys(["__MACOSX/0.jpg", "._0.jpg", ".DS_Store", "Thumbs.db"], b"x")
    path = write_cbz(tmp_path / "zip named.cbr", pages=litter | {"p1.jpg": b"one"})
    facts = facts_of(path, FileRole.VOLUME)
    assert (facts.format, facts.page_count) == ("cbz", 1)
    with path.open("rb") as stream:
        assert read_cover(path.name, stream) == b"one"
        assert [read_page(stream, n) for n in (-1, 0, 1)] == [None, ("p1.jpg", b"one"), None]


def test_comic_info(tmp_path):
    info = """<?xml version="1.0"?><ComicInfo xmlns:xsi="urn:x"><Title>Été</Title>
        <Series>Tom &amp; Jo</Series><Number>3,5</Number><Summary xsi:nil="true"/>
        <Year>2001</Year><Month>4</Month><Day>-1</Day><Writer>Ann Lee, Bo Ray, Jr.</Writer>
        <LanguageISO>ja</LanguageISO><Manga>YesAndRightToLeft</Manga>
        <Pages><Page Image="0"/><Page Image="1" Type="FrontCover"/></Pages></ComicInfo>"""
    pages = {"1.jpg": b"advert", "2.jpg": b"front"}
    path = write_cbz(tmp_path / "a.cbz", pages=pages, comic_info=info.encode("utf-16"))
    assert facts_of(path).descriptions == (
        Description(
            title="Été",
            series="Tom & Jo",
            series_index=3.5,
            released="2001-04",
            authors=("Ann Lee", "Bo Ray, Jr."),
            language="jpn",
            right_to_left=True,
        ),
    )
    assert read_cover(path.name, io.BytesIO(path.read_bytes())) == b"front"


@pytest.mark.parametrize(
    ("info", "words"),
    [("<ComicInfo><Title>Cut", "line 1"), (" " * (8 << 20) + "x", "8 MiB")],
    ids=["cut short", "too large"],
)
def test_faulty_comic_info_only_warns(tmp_path, info, words):
    facts = facts_of(write_cbz(tmp_path / "a.cbz", comic_info=info))
    assert facts.page_count == 3
    assert words in facts.warning


def test_too_many_entries(tmp_path, monkeypatch):
    monkeypatch.setattr(archives, "MAX_ENTRIES", 2)
    with pytest.raises(UnreadableError, match="limit of 2"):
        facts_of(write_cbz(tmp_path / "a.cbz", pages=3))


def test_too_large_a_page(tmp_path):
    data = bytearray(write_cbz(tmp_path / "a.cbz", pages=1).read_bytes())
    size_field = data.rindex(b"PK\x01\x02") + 24
    data[size_field : size_field + 4] = (300 << 20).to_bytes(4, "little")
    with pytest.raises(UnreadableError, match="256 MiB"):
        facts_from(bytes(data), "a.cbz")


def test_missing_libarchive_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "libarchive", None)
    with pytest.raises(MissingToolError, match="Install"):
        facts_from(b"Rar!\x1a\x07\0 and more", "a.cbr")


def test_7z_pages(tmp_path, libarchive):
    with libarchive.file_writer(str(tmp_path / "a.cb7"), "7zip") as archive:
        for name, data in {"10.png": b"ten", "é/2.png": b"last", "9.png": b"nine"}.items():
            archive.add_file_from_memory(name, len(data), data)
    with (tmp_path / "a.cb7").open("rb") as stream:
        assert [read_page(stream, n)[1] for n in range(3)] == [b"nine", b"ten", b"last"]


PUBLIC = {"7zip.7z": ("cb7", 1), "rar4.rar": ("cbr", 3), "rar5.rar": ("cbr", 1)}
PUBLIC |= {"rar5-solid.rar": ("cbr", 3), "zip.zip": ("cbz", 1)}
PUBLIC |= {f"zip-{how}.zip": ("cbz", 1) for how in ("bzip2", "copy", "deflate64", "lzma", "ppmd")}


@pytest.mark.usefixtures("libarchive")
@pytest.mark.parametrize(("name", "expected"), PUBLIC.items())
def test_public_samples(samples, name, expected):
    path = samples / "archives" / name
    facts = facts_of(path, FileRole.VOLUME)
    assert (facts.format, facts.page_count) == expected
    with path.open("rb") as stream:
        for index in range(facts.page_count):
            assert Image.open(io.BytesIO(read_page(stream, index)[1])).load()


@pytest.mark.usefixtures("libarchive")
def test_public_samples_that_cannot_be_unpacked(samples):
    for name in (
        "7zip-encrypted.7z",
        "rar4-encrypted.rar",
        "rar5-encrypted.rar",
        "zip-encrypted.zip",
    ):
        with pytest.raises(UnreadableError, match="encrypted"):
            facts_of(samples / "archives" / name, FileRole.VOLUME)


@pytest.mark.skipif(not shutil.which("unar"), reason="unar is not installed")
def test_solid_rar4(samples):
    data = (samples / "archives" / "rar4-solid.rar").read_bytes()
    facts = facts_from(data, "a.cbr", FileRole.VOLUME)
    assert (facts.format, facts.page_count) == ("cbr", 3)
    for index in range(3):
        assert Image.open(io.BytesIO(read_page(io.BytesIO(data), index)[1])).size == (48, 48)
    with pytest.raises(UnreadableError, match="damaged"):
        read_page(io.BytesIO(data[:900] + bytes(99) + data[999:]), 1)
    for length in (40, 1000, 3300):
        with pytest.raises(UnreadableError, match="damaged"):
            facts_from(data[:length], "a.cbr", FileRole.VOLUME)


@pytest.mark.skipif(not shutil.which("unar"), reason="unar is not installed")
def test_solid_rar4_on_a_disk_is_not_copied(samples, monkeypatch):
    monkeypatch.delattr(shutil, "copyfileobj")
    with (samples / "archives" / "rar4-solid.rar").open("rb") as stream:
        for index in (2, 0):
            assert Image.open(io.BytesIO(read_page(stream, index)[1])).size == (48, 48)


def test_missing_unar_is_named(monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(MissingToolError, match="needs unar"):
        facts_from(b"Rar!\x1a\x07\0..s\x08\0 and more", "a.cbr")

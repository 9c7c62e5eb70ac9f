"""Books and comics as Calibre, Audiobookshelf and Mylar leave them."""

import json

import pytest

from ister.catalog.models import Item
from tests.api.conftest import Caller
from tests.console.conftest import Visitor
from tests.support.catalog import files, scan
from tests.support.media import write_audio, write_bytes, write_cbz, write_epub, write_pdf

OPF = """<?xml version="1.0" encoding="utf-8"?>
<package xmlns="http://www.idpf.org/2007/opf" version="2.0">
<metadata xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:opf="http://www.idpf.org/2007/opf">
<dc:title>Tide: Revised</dc:title><dc:creator opf:role="aut">Ann Lee</dc:creator>
<dc:creator opf:role="aut">Bo Ray</dc:creator><dc:date>0101-01-01T00:00:00+00:00</dc:date>
<dc:description>&lt;p&gt;Edited.&lt;/p&gt;</dc:description>
<meta name="calibre:series" content="Shores"/><meta name="calibre:series_index" content="1.0"/>
</metadata></package>"""
CUE = """FILE "Tide.wav" WAVE
TRACK 01 AUDIO\nTITLE "Ebb"\nINDEX 01 00:00:00
TRACK 02 AUDIO\nTITLE "Flood"\nINDEX 01 00:01:00
"""


def books(*columns):
    found = Item.objects.filter(kind="book", visible=True)
    return list(found.order_by("parent__name", "disc", "number", "name").values_list(*columns))


def chapters():
    found = Item.objects.filter(kind="chapter", visible=True).order_by("number")
    return list(found.values_list("name", flat=True))


def ask_books(user, fields):
    return Caller(user)(f"{{ books {{ content {{ {fields} }} }} }}")["content"]


def test_two_narrations_are_two_books_and_the_text_joins_one(root, user):
    for reader in ("Cy Fox", "Di Orr"):
        folder = root / f"Ann Lee/Shores/Book 1 - Tide {{{reader}}}"
        write_audio(folder / "Tide.m4b")
        write_bytes(folder / "metadata.json", b'{"isbn": "9780306406157"}')
    write_epub(root / "Ann Lee/Tide.epub", isbn="9783161484100", series="Other Shores")
    scan(root, "book")
    found = ask_books(user, "id narrators seriesIndex chapters { id } epubFiles { id }")
    assert sorted(book["narrators"] for book in found) == ["Cy Fox", "Di Orr"]
    assert [len(book["chapters"]) for book in found] == [1, 1]
    assert sum(len(book["epubFiles"]) for book in found) == 1
    page = Visitor(user).client.get(f"/items/{found[0]['id']}").text
    assert f"<dd>{found[0]['narrators']}</dd>" in page


def test_a_side_file_joins_no_narrations_of_one_folder(root):
    for reader in ("Cy Fox", "Di Orr"):
        write_audio(root / f"Ann Lee/Tide/Tide {{{reader}}}.m4b")
    write_bytes(root / "Ann Lee/Tide/reader.txt", b"Cy Fox")
    scan(root, "book")
    assert sorted(details["narrators"] for (details,) in books("details")) == ["Cy Fox", "Di Orr"]


def test_series_numbers_come_from_folders(root):
    for name in (
        *("Vol 1 - 2010 - Tide {Cy Fox}", "Book 2.5 - Ebb", "3 - Pier", "1995 - Book 4 - Dune"),
        *("5. Cove", "Book 10 - Bay"),
    ):
        write_audio(root / "Ann Lee/Shores" / name / "01.mp3")
    scan(root, "book")
    assert books("number", "name") == [
        *((1, "Tide"), (2.5, "Ebb"), (3, "Pier"), (4, "Dune"), (5, "Cove"), (10, "Bay"))
    ]


@pytest.mark.parametrize("extension", ["m4b", "mp3"])
def test_numbered_whole_books_in_a_series_folder(root, extension):
    for number, title in enumerate(("Shores", "Ebb"), 1):
        write_audio(root / f"Ann Lee/Shores/0{number} - {title}.{extension}", album=title)
        write_audio(
            root / f"Ann Lee/Tide/0{number} - {title}.{extension}", album=f"Tide CD{number}"
        )
    scan(root, "book")
    found = set(books("parent__name", "number", "name"))
    assert found == {("Shores", 1, "Shores"), ("Shores", 2, "Ebb"), (None, None, "Tide")}


PARTS = {
    "numbers": {"01.m4b": None, "02.m4b": None},
    "the book's title": {"01 - Tide.m4b": None, "02 - Tide.m4b": None},
    "numbered albums": {"Tide - 01.m4b": "Tide 1", "Tide - 02.m4b": "Tide 2"},
    "a first part without a number": {"Tide.m4b": "Tide", "Tide 2.m4b": "Tide"},
}


@pytest.mark.parametrize("albums", PARTS.values(), ids=PARTS)
def test_parts_with_their_own_chapters_and_readers_stay_one_book(root, albums):
    for number, (name, album) in enumerate(albums.items()):
        tags = {"album": album, "narrator": f"Reader {'AB'[number]}"}
        write_audio(root / "Ann Lee/Tide" / name, seconds=2, chapters=[(0, "A"), (1, "B")], **tags)
    scan(root, "book")
    assert (books("name"), len(chapters())) == ([("Tide",)], 4)


def test_a_series_folder_without_an_authors(root):
    for number, title in ((1, "Tide"), (2, "Pier"), (10, "Bay")):
        write_epub(root / f"Songs of Shores/Book {number} - {title}.epub", author="Ann Lee")
    scan(root, "book")
    assert books("name") == [("Tide",), ("Pier",), ("Bay",)]
    assert set(books("person__name", "parent__name")) == {("Ann Lee", "Songs of Shores")}


def test_one_title_in_two_series(root):
    for series in ("Bays", "Shores"):
        write_epub(root / f"Ann Lee/{series}/Volume 1.epub")
    write_audio(root / "Ann Lee/Shores/Volume 1/01.mp3")
    scan(root, "book")
    assert books("parent__name", "number") == [("Bays", 1), ("Shores", 1)]
    assert Item.objects.get(kind="chapter").parent.parent.name == "Shores"


def test_calibres_edits_count_while_they_are_there(root, user):
    folder = root / "Ann Lee/Tide (12)"
    write_epub(folder / "Tide - Ann Lee.epub", title="Tide", description="Old.")
    write_pdf(folder / "Tide - Ann Lee.pdf")
    scan(root, "book")
    [(book_id,)] = books("pk")
    write_bytes(folder / "metadata.opf", OPF.encode())
    scan(root, "book")
    assert books("pk", "title", "parent__name", "number") == [
        (book_id, "Tide: Revised", "Shores", 1)
    ]
    [book] = ask_books(user, "authors { name books { id } } metadata { description }")
    assert [(a["name"], len(a["books"])) for a in book["authors"]] == [
        ("Ann Lee", 1),
        ("Bo Ray", 1),
    ]
    assert book["metadata"][0]["description"] == "Edited."
    assert "Bo Ray" in Visitor(user).client.get(f"/items/{book_id}").text
    (folder / "metadata.opf").unlink()
    scan(root, "book")
    assert books("pk", "title", "parent__name") == [(book_id, "Tide", None)]
    assert not Item.objects.filter(name="Bo Ray", visible=True).exists()


def test_audiobookshelfs_side_files(root, user):
    folder = root / "Ann Lee, Bo Ray/Tide"
    write_audio(folder / "Tide.m4b", seconds=2)
    write_bytes(folder / "desc.txt", "Un été.".encode("cp1252"))
    write_bytes(folder / "reader.txt", b"Cy Fox\r\n")
    scan(root, "book")
    fields = "narrators authors { name } metadata { description }"

    def shown():
        [book] = ask_books(user, fields)
        texts = [row["description"] for row in book["metadata"] if row["description"]]
        return book["narrators"], [author["name"] for author in book["authors"]], texts

    assert shown() == ("Cy Fox", ["Ann Lee", "Bo Ray"], ["Un été."])
    marks = [{"start": 0, "title": "Ebb"}, {"start": 1.5, "title": "Flood"}]
    edits = {"narrators": ["Di Orr"], "series": ["Shores #2.5"], "description": "New."}
    write_bytes(folder / "metadata.json", json.dumps(edits | {"chapters": marks}).encode())
    scan(root, "book")
    assert shown() == ("Di Orr", ["Ann Lee", "Bo Ray"], ["New."])
    assert (books("parent__name", "number"), chapters()) == ([("Shores", 2.5)], ["Ebb", "Flood"])
    assert {(row["state"], row["reason"]) for row in files().values()} == {("ok", None)}


@pytest.mark.parametrize("folder", ["Tide", "Ann Lee/Tide"])
@pytest.mark.parametrize("is_tagged", [True, False])
def test_a_prologue_is_first_and_an_epilogue_last(root, folder, is_tagged):
    names = ["Prologue", "Chapter 1", "Chapter 2", "Epilogue", "Afterword"]
    for track, name in enumerate(names, 1):
        write_audio(root / folder / f"{name}.mp3", **({"track": track} if is_tagged else {}))
    scan(root, "book")
    assert (books("name"), chapters()) == ([("Tide",)], names)


def test_track_tags_order_chapters(root):
    for track, name in enumerate(["The 3 Bays - 02", "Ebb", "Part 1"], 1):
        write_audio(root / f"Ann Lee/Tide/{name}.mp3", track=track, title=str(track))
    scan(root, "book")
    assert chapters() == ["1", "2", "3"]


def test_a_cue_sheet_gives_chapters(root):
    write_audio(root / "Ann Lee/Tide/Tide.mp3", seconds=2)
    write_bytes(root / "Ann Lee/Tide/Tide.cue", CUE.encode())
    scan(root, "book")
    assert chapters() == ["Ebb", "Flood"]


def test_runs_of_a_comic_are_series_of_their_own(root):
    for year in (1963, 2018):
        write_cbz(root / f"Marvel/Tide/Volume {year}/Tide 001.cbz")
        write_cbz(
            root / f"Ebb/Ebb 001 v{year % 9}.cbz", comic_info={"Series": "Ebb", "Volume": year}
        )
    scan(root, "comic")
    assert sorted(books("parent__name", "parent__year")) == [
        *(("Ebb", 1963), ("Ebb", 2018), ("Tide", 1963), ("Tide", 2018))
    ]


@pytest.mark.parametrize("folder", ["Volume 0{}", "Tide - Volume {}"])
def test_chapters_that_restart_in_each_volume(root, folder):
    for volume, chapter in ((2, 1), (1, 2), (1, 1)):
        write_cbz(root / "Tide" / folder.format(volume) / f"Chapter 0{chapter}.cbz")
    write_cbz(root / "Tide/Chapter 03.cbz")
    scan(root, "comic")
    found = [
        (s, (d or {}).get("volume"), n) for s, d, n in books("parent__name", "details", "number")
    ]
    assert found == [("Tide", 1, 1), ("Tide", 1, 2), ("Tide", 2, 1), ("Tide", None, 3)]


def test_comic_info_and_series_json(root, user):
    info = {"Series": "Tide", "Number": 1, "Writer": "Ann Lee", "AgeRating": "Teen"}
    write_cbz(root / "Downloads/Chapter-1.cbz", comic_info=info | {"Series": "Ebb"})
    write_cbz(root / "Tide/Tide 001 (1992).cbz", comic_info=info)
    write_cbz(root / "Tide/Tide Annual 001.cbz", comic_info=info | {"Series": "Tide Annual"})
    said = {"name": "Tide", "year": 1991, "age_rating": "15+", "status": "Ended", "volume": None}
    write_bytes(root / "Tide/series.json", json.dumps({"metadata": said}).encode())
    scan(root, "comic")
    inner = "books { seriesIndex releaseYear author { name } contentRating }"
    ebb, tide = Caller(user)(
        f"{{ series {{ content {{ name startYear contentRating status {inner} }} }} }}"
    )["content"]
    assert (ebb["name"], [*tide.values()][:4]) == ("Ebb", ["Tide", 1991, "15+", "Ended"])
    assert [[*book.values()] for book in tide["books"]] == [
        [1, 1992, {"name": "Ann Lee"}, "Teen"],
        [None, 0, {"name": "Ann Lee"}, "Teen"],
    ]

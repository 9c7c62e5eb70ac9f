"""Books, comics and games."""

import shutil

from django.db import connection
from django.test.utils import CaptureQueriesContext

from ister.catalog.models import GameTree, Image, Item
from scanning.walk import survey
from tests.support.catalog import files, scan
from tests.support.media import (
    write_audio,
    write_bytes,
    write_cbz,
    write_epub,
    write_pdf,
    write_sfo,
)


def chapters():
    found = Item.objects.filter(kind="chapter", visible=True).order_by("number")
    return list(found.values_list("number", "name", "links__start_ms"))


def test_text_and_audio_of_one_work_are_one_book(root):
    write_audio(root / "Ann Lee/The Tide (1999)/000_Preface.mp3")
    write_audio(root / "Ann Lee/The Tide (1999)/001_Ebb.mp3")
    scan(root, "book")
    write_epub(
        root / "Ann Lee/The Tide.epub", title="The Tide: A Novel", series="Shores", series_index=2
    )
    write_pdf(root / "Ann Lee/Pier.pdf")
    scan(root, "book")
    book = Item.objects.get(name="The Tide")
    assert (book.title, book.year, book.person.name) == ("The Tide: A Novel", 1999, "Ann Lee")
    assert (book.parent.name, book.number) == ("Shores", 2)
    assert chapters() == [(0, "Preface", 0), (1, "Ebb", 0)]
    assert {chapter.parent for chapter in Item.objects.filter(kind="chapter")} == {book}
    assert files()["Ann Lee/Pier.pdf"]["page_count"] >= 1


def test_the_chapters_of_all_parts_are_joined_and_a_late_part_loses_none(root):
    write_audio(root / "Ann/Tide/Part 2.m4b", seconds=2, chapters=[(0, "C"), (1, "D")])
    scan(root, "book")
    third = Item.objects.get(name="C")
    write_audio(root / "Ann/Tide/Part 1.m4b", seconds=2, chapters=[(0, "A"), (1, "B")])
    scan(root, "book")
    assert chapters() == [(1, "A", 0), (2, "B", 1000), (3, "C", 0), (4, "D", 1000)]
    assert Item.objects.get(number=3).pk == third.pk


def test_comics_form_a_series_with_its_reading_direction(root):
    info = {"Title": "Ebb", "Number": "1.5", "Manga": "YesAndRightToLeft"}
    write_cbz(root / "Tide (2001)/Volume 1.cbr", comic_info=info)
    write_cbz(root / "Tide (2001)/Volume 2.cbz")
    scan(root, "comic")
    series = Item.objects.get(kind="series")
    assert (series.year, series.details) == (2001, {"right_to_left": True})
    assert [(row["series"], row["number"]) for row in files().values()] == [
        ("Tide", 1.5),
        ("Tide", 2),
    ]
    assert files()["Tide (2001)/Volume 1.cbr"]["title"] == "Ebb"
    assert Image.objects.filter(embedded=True).count() == 2


def test_public_archives_read_or_say_that_they_are_encrypted(root, samples):
    for path in (samples / "archives").glob("*"):
        if extension := {".zip": "cbz", ".rar": "cbr", ".7z": "cb7"}.get(path.suffix):
            write_bytes(
                root / "Samples of all kinds" / f"{path.stem}.{extension}", path.read_bytes()
            )
    scan(root, "comic")
    for path, row in files().items():
        if "encrypted" in path:
            assert (row["state"], "encrypted" in row["reason"]) == ("failed", True), path
        elif "rar4-solid" in path and not shutil.which("unar"):
            assert (row["state"], "solid" in row["reason"]) == ("failed", True)
        else:
            assert (row["state"], row["page_count"] > 0) == ("ok", True), path


def test_discs_group_by_tag_by_cue_and_by_list_in_a_flat_folder(root):
    for n in (1, 2):
        write_bytes(root / f"psx/Quest (USA) (Disc {n}).cue", f'FILE "q{n}.bin" BINARY\n'.encode())
        write_bytes(root / f"psx/q{n}.bin", b"data")
        write_bytes(root / f"psx/saga-{'ab'[n - 1]}.chd", b"data")
    write_bytes(root / "psx/Saga.m3u", b"saga-a.chd\r\nsaga-b.chd\r\n")
    write_bytes(root / "snes/Saga (USA).sfc", b"data")
    scan(root, "game")
    assert sorted((g.name, g.details["entry"], g.links.count()) for g in Item.objects.all()) == [
        ("Quest", "psx/Quest (USA) (Disc 1).cue", 4),
        ("Saga", "psx/Saga.m3u", 3),
        ("Saga", "snes/Saga (USA).sfc", 1),
    ]


def test_the_queries_for_a_renamed_series_do_not_grow_with_its_volumes(db, tmp_path):
    counts = []
    for root, volumes in ((tmp_path / "few", 2), (tmp_path / "many", 20)):
        for n in range(1, volumes + 1):
            write_cbz(root / f"Saga/Saga v{n:02}.cbz")
        scan(root, "comic")
        (root / "Saga").rename(root / "Tale")
        with CaptureQueriesContext(connection) as queries:
            scan(root, "comic")
        counts.append(len(queries))
    assert counts[1] - counts[0] < 20 - 2


def test_a_large_game_tree_is_sized_by_decoders_to_the_byte(root, monkeypatch):
    monkeypatch.setattr(survey, "MIN_FILES_TO_SHARE", 3)
    tree = root / "ps3/Souls (2009)/PS3_GAME"
    write_sfo(tree / "PARAM.SFO")
    for n in range(60):
        write_bytes(tree.joinpath("USRDIR", *str(n * 7), "data.bin"), b"x" * n)
    scan(root, "game")
    on_disk = [path.stat().st_size for path in tree.rglob("*") if path.is_file()]
    sized = GameTree.objects.get()
    assert (sized.size_bytes, sized.file_count) == (sum(on_disk), 61)


def test_a_ps3_tree_is_one_row_and_is_sized_on_every_scan(root):
    tree = root / "ps3/Souls (2009)/PS3_GAME"
    marker = write_sfo(tree / "PARAM.SFO", title="The Souls", title_id="BLES00932")
    write_bytes(tree / "ICON0.PNG", b"12345")
    write_bytes(tree / "USRDIR/EBOOT.BIN", b"12345")
    scan(root, "game")
    write_bytes(tree / "USRDIR/data/deep/pack.bin", b"1234567890")
    scan(root, "game")
    (row,) = files().values()
    assert (row["title"], row["size"], row["file_count"]) == (
        "The Souls",
        marker.stat().st_size + 20,
        4,
    )
    assert Item.objects.get().details["title_id"] == "BLES00932"
    assert Image.objects.get().path == "ps3/Souls (2009)/PS3_GAME/ICON0.PNG"


def test_a_steam_game_counts_only_while_its_install_folder_is_there(root):
    manifest = '"AppState" {\n"appid" "40"\n"name" "Mod"\n"installdir" "ModDir"\n"buildid" "7"\n}'
    write_bytes(root / "steam/Mod/appmanifest_40.acf", manifest.replace(" {", "\n{").encode())
    scan(root, "game")
    assert "ModDir" in files("--state", "skipped")["steam/Mod/appmanifest_40.acf"]["reason"]
    assert not Item.objects.exists()
    write_bytes(root / "steam/Mod/ModDir/bin/game.exe", b"MZ")
    scan(root, "game")
    assert [(row["state"], row["file_count"]) for row in files().values()] == [("ok", 2)]
    assert Item.objects.get(visible=True).details["steam_build_id"] == "7"
    shutil.rmtree(root / "steam/Mod/ModDir")
    scan(root, "game")
    assert not Item.objects.get().visible

import tempfile
import unicodedata
from pathlib import Path

import pytest
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext
from hypothesis import given, settings
from hypothesis import strategies as st

from ister.catalog.kinds import LibraryType
from ister.catalog.libraries import SCANNED_TYPES, add_directory
from ister.catalog.locations import parse_location
from ister.catalog.models import File
from scanning.scans import request_scan
from tests.support.catalog import run_jobs
from tests.support.media import write_bytes
from upload.messages import PlannedFile, UploadPlan
from upload.preview import preview
from upload.recognition import levels, recognise


def previewed(root, library_type, paths, **options):
    directory = add_directory(library_type, parse_location(str(root)), library_type)
    return directory, preview(
        UploadPlan(str(directory.pk), [PlannedFile(p, 1) for p in paths], **options)
    )


NAMES = {
    "spaces and brackets": ("Heat (1995) [x265]/Heat, the film's cut: 1 & 2!.mkv", True),
    "dots": ("R.E.M./J.K. Rowling.mkv", True),
    "any script": ("千と千尋の神隠し (2001)/فيلم 👨‍👩‍👧.mkv", True),
    "ellipsis": ("...And Justice for All (1979).mkv", True),
    "starts like a device": ("Con.Air.1997.mkv", True),
    "255 bytes": ("é" * 125 + "x.mkv", True),
    "256 bytes": ("é" * 126 + ".mkv", False),
    "long path": (("x" * 200 + "/") * 10 + "a.mkv", False),
    "traversal": ("a/../../b.mkv", False),
    "absolute": ("/b.mkv", False),
    "backslash": ("a\\b.mkv", False),
    "empty": ("", False),
    "empty name": ("a//b.mkv", False),
    "dots alone": (".../b.mkv", False),
    "staging": (".ister-upload/b.mkv", False),
    "hidden": ("a/.b.mkv", False),
    "nul": ("a\0.mkv", False),
    "line break": ("a\n.mkv", False),
    "device": ("a/NUL.mkv", False),
    "device as folder": ("com1/a.mkv", False),
    "stand-in for a raw byte": ("a\U0010fee9.mkv", False),
}


@pytest.mark.parametrize(("path", "is_valid"), NAMES.values(), ids=NAMES)
def test_paths_are_checked_by_rule(db, tmp_path, path, is_valid):
    (entry,) = previewed(tmp_path, "movie", [path])[1].entries
    assert entry.status == ("RECOGNISED" if is_valid else "INVALID")
    assert entry.target_path == (f"{tmp_path}/{path}" if is_valid else None)
    assert bool(entry.detail) != is_valid


def test_every_status_and_the_whole_shape(place_at):
    shows = place_at("show")
    write_bytes(shows.root / "TV/Dark (2017)/S01E01.mkv", b"x")
    where = {"targetParent": "TV", "rootName": "Dark (2017)"}
    shows.start(["S01E02.mkv"], **where)
    paths = ["S01E01.mkv", "S01E02.mkv", "S01E03-E04.mkv", "S01E03-E04.mkv", "a.txt"]
    paths += ["@eaDir/x/S01E05.mkv", "../a.mkv"]
    found = shows.preview(paths, **where)
    entries = found.pop("entries")
    assert found == {
        "directoryId": str(shows.directory.pk),
        "libraryType": "SHOW",
        "roots": [{"name": "Dark (2017)", "level": "SHOW", "existing": True}],
        "uploadBytes": 1,
        "uploadFiles": 1,
    }
    assert [(e["status"], e.get("ignoreReason")) for e in entries] == [
        *((status, None) for status in ("EXISTS", "BUSY", "RECOGNISED", "DUPLICATE")),
        ("IGNORED", "UNSUPPORTED_FILE"),
        ("IGNORED", "FOLDER_NOT_SCANNED"),
        ("INVALID", None),
    ]
    assert entries[5]["detail"] == "TV/Dark (2017)/@eaDir"
    facts = {"kind": "MEDIA", "title": "Dark", "year": 2017, "season": 1, "episodes": [3, 4]}
    assert entries[2] == {
        "outcome": "A new show",
        "relativePath": "S01E03-E04.mkv",
        "targetPath": f"{shows.root}/TV/Dark (2017)/S01E03-E04.mkv",
        "size": 1,
        "status": "RECOGNISED",
        "recognition": facts,
    }
    assert shows.preview(paths, overwrite=True, **where)["uploadFiles"] == 2


def test_new_names_are_nfc_and_stored_ones_keep_their_form(db, tmp_path):
    old, new = unicodedata.normalize("NFD", "Amélie"), unicodedata.normalize("NFD", "Léon")
    write_bytes(tmp_path / old / f"{old}.mkv", b"x")
    paths = ["Amélie/Amélie.mkv", f"{new}.mkv", "Léon.mkv"]
    assert [(e.status, e.target_path) for e in previewed(tmp_path, "movie", paths)[1].entries] == [
        ("EXISTS", f"{tmp_path}/{old}/{old}.mkv"),
        ("RECOGNISED", f"{tmp_path}/Léon.mkv"),
        ("DUPLICATE", f"{tmp_path}/Léon.mkv"),
    ]


def test_a_name_is_a_file_or_a_folder(db, tmp_path):
    write_bytes(tmp_path / "a.mkv/b.mkv", b"x")
    paths = ["a.mkv", "a.mkv/b.mkv/c.mkv", "d.mkv", "d.mkv/e.mkv", "f.mkv/g.mkv", "f.mkv"]
    entries = previewed(tmp_path, "movie", paths, overwrite=True)[1].entries
    assert [e.relative_path for e in entries if e.status != "INVALID"] == ["d.mkv", "f.mkv/g.mkv"]


def test_a_game_tree_counts_only_with_its_marker(db, tmp_path):
    kinds = {
        "ps3/A/PS3_GAME/USRDIR/EBOOT.BIN": "GAME_TREE_FILE",
        "ps3/A/PS3_GAME/PARAM.SFO": "GAME_MARKER",
        "ps3/A/cover.jpg": "IMAGE",
        "steam/B/appmanifest_7.acf": "GAME_MARKER",
        "steam/B/B/cache.tmp": "GAME_TREE_FILE",
        "psx/C/C.cue": "GAME",
    }
    lacking = {"ps3/A 2/PS3_GAME/USRDIR/EBOOT.BIN": "PARAM.SFO", "steam/D/D/d.exe": "appmanifest_"}
    entries = previewed(tmp_path, "game", [*kinds, *lacking])[1].entries
    assert {e.relative_path: e.recognition.kind for e in entries[:6]} == kinds
    assert entries[5].recognition.platform == "PSX"
    for entry in entries[6:]:
        assert (entry.status, entry.ignore_reason) == ("IGNORED", "GAME_INCOMPLETE")
        assert lacking[entry.relative_path] in entry.detail


LEVELS = {
    "film": ("movie", "Heat (1995)", "Heat (1995).mkv", "MOVIE"),
    "folder of films": ("movie", "Mann", "Heat (1995)/Heat (1995).mkv", "NONE"),
    "show": ("show", "Dark (2017)", "Season 01/s01e01.mkv", "SHOW"),
    "season": ("show", "Dark (2017)/Season 01", "s01e01.mkv", "SEASON"),
    "episode": ("show", "Dark (2017)/Season 01/s01e01", "s01e01.mkv", "EPISODE"),
    "artist": ("music", "R.E.M.", "Green (1988)/01 - Pop Song.flac", "ARTIST"),
    "album": ("music", "R.E.M./Green (1988)", "CD1/01 - Pop Song.flac", "ALBUM"),
    "author": ("book", "J.K. Rowling", "The Ickabog.epub", "ARTIST"),
    "audiobook": ("book", "J.K. Rowling/The Ickabog", "01 - One.mp3", "ALBUM"),
    "series": ("comic", "Bone (1991)", "Volume 1.cbz", "SERIES"),
    "platform": ("game", "snes", "A/A.sfc", "GAME_PLATFORM"),
    "game": ("game", "snes/Saga", "Saga.sfc", "GAME"),
    "inside a tree": ("game", "ps3/A/PS3_GAME", "PARAM.SFO", "GAME_TREE"),
    "no platform": ("game", "stuff", "A.sfc", "NONE"),
}


@pytest.mark.parametrize(("kind", "top", "path", "level"), LEVELS.values(), ids=LEVELS)
def test_level_of_a_root(kind, top, path, level):
    verdicts = recognise(LibraryType(kind), [f"{top}/{path}"])
    assert levels(LibraryType(kind), [top], verdicts) == {top: level}


def test_queries_do_not_grow_with_the_plan(db, tmp_path):
    directory, _ = previewed(tmp_path, "movie", ["a.mkv"])
    counts = []
    for size in (1, 6000):
        files = [PlannedFile(f"Film {n}/Film {n}.mkv", 1) for n in range(size)]
        with CaptureQueriesContext(connection) as queries:
            assert preview(UploadPlan(str(directory.pk), files)).upload_files == size
        counts.append(len(queries))
    assert counts[0] == counts[1]


FOLDERS = "Dark (2017)|Season 01|R.E.M.|CD1|Subs|extras|@eaDir|.x|sample|snes|ps3|steam|PS3_GAME"
STEMS = "s01e02|01 - Song|Heat (1995)|cover|tvshow|PARAM|appmanifest_7|sample|Ame\u0301lie|._a"
ENDS = "mkv|MP3|jpg|nfo|en.srt|epub|cbz|sfc|SFO|acf|m3u|cue|txt|mkv.part"
PATHS = st.builds(
    lambda folders, stem, end: "/".join([*folders, f"{stem}.{end}"]),
    st.lists(st.sampled_from(FOLDERS.split("|")), max_size=4),
    st.sampled_from(STEMS.split("|")) | st.text(st.characters(codec="utf-8"), max_size=6),
    st.sampled_from(ENDS.split("|")),
)


@pytest.mark.parametrize("library_type", SCANNED_TYPES)
@settings(max_examples=4)
@given(paths=st.lists(PATHS, min_size=60, max_size=60))
def test_recognised_is_what_a_scan_picks_up(db, library_type, paths):
    paths = [*paths, "ps3/CD1/PS3_GAME/PARAM.SFO", "ps3/CD1/PS3_GAME/a.bin", "snes/A/A.sfc"]
    with tempfile.TemporaryDirectory() as root, transaction.atomic():
        directory, found = previewed(root, library_type, paths)
        for entry in found.entries:
            if entry.target_path:
                write_bytes(Path(entry.target_path), b"x")
        request_scan(directory)
        run_jobs("walk")
        picked = File.objects.exclude(role="ignored").values_list("path", flat=True)
        assert {f"{root}/{path}" for path in picked} == {
            entry.target_path
            for entry in found.entries
            if entry.status == "RECOGNISED" and entry.recognition.kind != "GAME_TREE_FILE"
        }
        transaction.set_rollback(True)

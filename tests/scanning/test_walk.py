"""What a scan makes of the things that happen to real disks."""

import errno
import json
import os
import re
import shutil
from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from ister.catalog.models import Directory, File, Folder, Item, Rating, Stream
from ister.catalog.sources import source_of
from ister.db import bulk
from ister.jobs import decoders, todo
from ister.jobs.run import Run
from ister.jobs.runner import take_turn
from ister.storage import local
from scanning import naming, read
from scanning.scans import request_scan
from scanning.walk import survey
from tests.support.catalog import files, run, run_jobs, scan
from tests.support.media import write_audio, write_bytes, write_video

FARGO = "Fargo (1996)/Fargo (1996).mkv"
HEAT = "Heat (1995)/Heat (1995).mkv"


@pytest.fixture
def films(root):
    write_video(root / FARGO)
    write_video(root / HEAT, seconds=2)
    scan(root, "movie")
    return root


def states():
    return {path: row["state"] for path, row in files().items()}


def test_an_unchanged_scan_writes_no_catalog_row_and_opens_no_file(films, monkeypatch):
    write_bytes(films / "notes.txt", b"skipped")
    write_bytes(films / "Broken (2001).mkv", b"failed")
    scan(films, "movie")
    for writer in ("insert", "update"):
        monkeypatch.setattr(
            bulk, writer, lambda model, columns, rows, **_: rows and pytest.fail(str(rows))
        )
    monkeypatch.setattr(Run, "decode", lambda *_, **__: pytest.fail("A file was opened"))
    with CaptureQueriesContext(connection) as queries:
        scan(films, "movie")
    written = re.findall(
        r'(?:INSERT INTO|UPDATE|DELETE FROM) "(\w+)"', str(queries.captured_queries)
    )
    assert [table for table in written if table.startswith("catalog_")] == []


def test_the_queries_of_a_scan_do_not_grow_with_its_files(db, tmp_path):
    counts = []
    for name, albums in (("warm-up", 1), ("few", 2), ("many", 30)):
        for n in range(albums * 3):
            write_audio(
                tmp_path / name / f"A{n // 3}/B/{n}.mp3", title=f"T{n}", artist=f"A{n // 3}"
            )
        with CaptureQueriesContext(connection) as queries:
            scan(tmp_path / name, "music")
        counts.append(len(queries))
    assert counts[2] <= counts[1] + 10  # A slow machine commits now and then by the clock.


def test_bad_files_fail_with_their_reason_and_the_scan_goes_on(films):
    write_bytes(films / "Empty (2000).mkv", b"")
    write_bytes(films / "Noise (2000).mkv", b"no video at all" * 100)
    os.mkfifo(films / "Pipe (2000).mkv")
    scan(films, "movie")
    failed = files("--state", "failed")
    assert "empty" in failed["Empty (2000).mkv"]["reason"]
    assert "pipe" in failed["Pipe (2000).mkv"]["reason"]
    assert failed["Noise (2000).mkv"]["reason"]
    assert {row["item_id"] for row in failed.values()} == {None}
    assert states()[FARGO] == "ok"


def test_skipped_files_and_folders_are_listed_with_a_reason(films):
    write_bytes(films / "Up (2009).mkv.part", b"x")
    write_bytes(films / "@eaDir/thumb.jpg", b"x")
    scan(films, "movie")
    skipped = files("--state", "skipped")
    assert skipped.keys() == {"Up (2009).mkv.part", "@eaDir"}
    assert all(row["reason"] for row in skipped.values())
    (films / "Up (2009).mkv.part").unlink()
    scan(films, "movie")
    assert "Up (2009).mkv.part" not in files()


def test_a_half_copied_file_is_read_again_when_it_is_whole(films):
    whole = (films / HEAT).read_bytes()
    path = write_bytes(films / "Up (2009).mkv", whole[:20])
    scan(films, "movie")
    before = files()["Up (2009).mkv"]
    path.write_bytes(whole)
    scan(films, "movie")
    after = files()["Up (2009).mkv"]
    assert (before["state"], after["state"], after["id"]) == ("failed", "ok", before["id"])
    assert (after["size"], round(after["duration_ms"], -3)) == (len(whole), 2000)


def test_a_fault_of_the_reader_is_not_blamed_on_the_file(films, monkeypatch):
    write_video(films / "Up (2009).mkv")
    with monkeypatch.context() as faulty:
        faulty.setattr(read, "read_file", abs)  # Raises TypeError.
        scan(films, "movie")
    assert "Ister's reader failed (TypeError" in files()["Up (2009).mkv"]["reason"]
    scan(films, "movie")
    assert states()["Up (2009).mkv"] == "ok"


def test_a_file_that_was_called_damaged_is_read_again_after_an_upgrade(films, monkeypatch):
    File.objects.filter(path=HEAT).update(state="failed", cause="damaged", reason="Wrongly.")
    scan(films, "movie")
    assert states()[HEAT] == "failed"
    monkeypatch.setattr("scanning.read.__version__", "99.0")
    scan(films, "movie")
    assert states()[HEAT] == "ok"


def test_files_in_a_renamed_folder_are_not_opened_again(films, monkeypatch):
    before = files()[HEAT]
    (films / "Heat (1995)").rename(films / "Crime")
    monkeypatch.setattr(Run, "decode", lambda *_, **__: pytest.fail("A file was opened"))
    scan(films, "movie")
    assert files()["Crime/Heat (1995).mkv"] == before | {"path": "Crime/Heat (1995).mkv"}


def test_decoders_that_share_the_listing_find_every_kind_of_change(films, monkeypatch):
    monkeypatch.setattr(survey, "MIN_FOLDERS_TO_SHARE", 1)
    for name in ("Deep/Down/Big (1988).mkv", "Deep/Same/Cars (2006).mkv"):
        write_video(films / name)
    scan(films, "movie")
    shutil.rmtree(films / "Fargo (1996)")
    write_video(films / HEAT, seconds=3)
    write_video(films / "Deep/Down/New/Newer/Up (2009).mkv", seconds=4)
    scan(films, "movie")
    assert sorted(states().values()) == ["missing", *["ok"] * 4]
    assert states()[FARGO] == "missing"
    assert round(files()[HEAT]["duration_ms"], -3) == 3000


def test_a_replaced_file_keeps_its_item_and_loses_what_was_derived(films):
    before = files()[FARGO]
    File.objects.update(crop_version=1)
    write_video(films / FARGO, seconds=3, audio_languages=["nld"])
    scan(films, "movie")
    after = files()[FARGO]
    assert (after["id"], after["item_id"]) == (before["id"], before["item_id"])
    assert [stream["language"] for stream in after["streams"]] == [None, "nld"]
    assert File.objects.values_list("revision", "crop_version").get(path=FARGO) == (2, 0)


def test_a_vanished_file_is_missing_and_hidden_until_it_returns(films, tmp_path):
    before = files()[FARGO]
    shutil.move(films / "Fargo (1996)", tmp_path / "away")
    scan(films, "movie")
    assert states() == {FARGO: "missing", HEAT: "ok"}
    assert not Item.objects.get(name="Fargo").visible
    shutil.move(tmp_path / "away", films / "Fargo (1996)")
    scan(films, "movie")
    assert files()[FARGO] == before
    assert Item.objects.get(name="Fargo").visible


def test_after_thirty_days_only_items_with_history_stay(films, user):
    Rating.objects.create(user=user, item=Item.objects.get(name="Fargo"), value=9)
    write_video(films / "Up (2009).mkv")
    shutil.rmtree(films / "Fargo (1996)")
    shutil.rmtree(films / "Heat (1995)")
    scan(films, "movie")
    File.objects.filter(state="missing").update(missing_since=timezone.now() - timedelta(days=31))
    scan(films, "movie")
    assert files().keys() == {"Up (2009).mkv"}
    assert dict(Item.objects.values_list("name", "visible")) == {"Fargo": False, "Up": True}
    assert list(Folder.objects.values_list("path", flat=True)) == [""]
    write_video(films / "Fargo.1996.2160p.BluRay.x265-X.mkv", seconds=3)
    scan(films, "movie")
    assert Rating.objects.get().item.visible


def test_a_file_that_goes_while_the_clock_is_set_back_keeps_its_thirty_days(films, monkeypatch):
    (films / HEAT).unlink()
    long_ago = timezone.now() - timedelta(days=400)
    with monkeypatch.context() as set_back:
        set_back.setattr(timezone, "now", lambda: long_ago)
        scan(films, "movie")
    scan(films, "movie")
    assert states()[HEAT] == "missing"


def empty(folder):
    for child in folder.iterdir():
        shutil.rmtree(child)


OUTAGES = {
    "gone": shutil.rmtree,
    "suddenly empty": empty,
    "only litter left": lambda root: (empty(root), write_bytes(root / ".DS_Store", b"x")),
}


@pytest.mark.parametrize("outage", OUTAGES.values(), ids=OUTAGES)
def test_an_offline_root_changes_nothing_until_an_admin_confirms(films, outage):
    before = files()
    outage(films)
    assert "offline" in scan(films, "movie").error
    assert files() == before
    run("scan", films, "--quick", "--confirm-gone")
    assert (states()[FARGO], Directory.objects.get(location=films).error) == ("missing", "")


@pytest.mark.parametrize(
    "outage", [shutil.rmtree, lambda mount: (mount / "Heat (1995).mkv").unlink()]
)
def test_an_absent_nested_mount_changes_nothing(films, monkeypatch, outage):
    mount = films / "Heat (1995)"
    monkeypatch.setattr(local, "mount_points", lambda: {str(mount): "ext4"})
    scan(films, "movie")
    monkeypatch.setattr(local, "mount_points", dict)
    outage(mount)
    for _ in range(2):
        assert "Heat (1995)" in run("scan", "--quick", "--json")
        assert states()[HEAT] == "ok"
    run("scan", mount, "--quick", "--confirm-gone")
    assert states() == {FARGO: "ok", HEAT: "missing"}


def test_a_folder_that_cannot_be_listed_keeps_its_files(films, monkeypatch):
    listed = local.LocalStorage.list

    def refuse(storage, folder):
        if folder.startswith("Heat"):
            raise PermissionError(errno.EACCES, "Permission denied")
        return listed(storage, folder)

    with monkeypatch.context() as patch:
        patch.setattr(local.LocalStorage, "list", refuse)
        shutil.rmtree(films / "Fargo (1996)")
        assert "Permission denied" in run("scan", "--quick", "--json")
    assert states() == {FARGO: "missing", HEAT: "ok"}
    assert "Permission denied" not in run("scan", "--quick", "--json")


def test_a_worker_logs_what_a_walk_found_and_nothing_if_nothing(films, caplog):
    (films / FARGO).unlink()
    (films / HEAT).rename(films / "Heat (1995).mkv")
    write_video(films / "Up (2009).mkv", seconds=3)
    caplog.set_level("INFO", "scanning")
    for _ in range(2):
        request_scan(Directory.objects.get(location=films))
        take_turn(todo.due_jobs().get(stage="walk").pk)
    assert caplog.messages == [f"Files in {films}: 1 new, 1 moved, 1 gone"]


def test_a_cancelled_scan_sweeps_nothing(films, monkeypatch):
    directory = Directory.objects.get(location=films)
    (films / FARGO).unlink()
    listed = local.LocalStorage.list

    def cancel_midway(storage, folder):
        if folder.startswith("Heat"):
            todo.cancel([directory.pk])
        return listed(storage, folder)

    with monkeypatch.context() as patch:
        patch.setattr(local.LocalStorage, "list", cancel_midway)
        scan(films, "movie")
    assert states()[FARGO] == "ok"
    scan(films, "movie")
    assert states()[FARGO] == "missing"


def test_a_scan_of_one_path_lists_only_the_way_to_it(films):
    write_video(films / "Up (2009)/Up (2009).mkv")
    write_video(films / "Heat (1995)/Heat (1995)-trailer.mkv")
    request_scan(Directory.objects.get(location=films), ["Up (2009)/Up (2009).mkv"])
    run_jobs("walk", "read", "register")
    assert files().keys() == {FARGO, HEAT, "Up (2009)/Up (2009).mkv"}


def test_new_naming_rules_reinterpret_unchanged_files(films, monkeypatch):
    Item.objects.filter(name="Fargo").update(name="Misread", key="movie|misread|")
    monkeypatch.setattr(naming, "NAMING_VERSION", naming.NAMING_VERSION + 1)
    scan(films, "movie")
    assert set(Item.objects.values_list("name", flat=True)) == {"Fargo", "Heat"}


def test_links_are_followed_inside_the_libraries_and_listed_otherwise(films, tmp_path):
    write_video(tmp_path / "outside/Up (2009).mkv")
    (films / "Up (2009).mkv").symlink_to(tmp_path / "outside/Up (2009).mkv")
    (films / "Ronin (1998).mkv").symlink_to(films / HEAT)
    (films / "Heat (1995)/loop").symlink_to(films)
    (films / "Lost (2004).mkv").symlink_to(films / "nothing")
    scan(films, "movie")
    rows = files()
    assert rows["Ronin (1998).mkv"]["state"] == "ok"
    assert "--follow-symlinks" in rows["Up (2009).mkv"]["reason"]
    assert "loops" in rows["Heat (1995)/loop"]["reason"]
    assert "broken" in rows["Lost (2004).mkv"]["reason"]
    run("library", "add", "Library", films, "--follow-symlinks")
    scan(films, "movie")
    assert states()["Up (2009).mkv"] == "ok"


def test_a_file_swapped_for_a_link_that_leaves_the_library_cannot_be_opened(films, tmp_path):
    (films / FARGO).unlink()
    (films / FARGO).symlink_to(write_bytes(tmp_path / "secret", b"secret"))
    with pytest.raises(PermissionError):
        source_of(File.objects.get(path=FARGO)).open()


def test_names_that_are_not_utf8_or_differ_only_in_case_all_play(root):
    names = [
        os.fsdecode(b"Am\xe9lie (2001)/Am\xe9lie (2001).mkv"),
        "up (2009).mkv",
        "UP (2009).mkv",
    ]
    for name in names:
        write_video(root / name)
    scan(root, "movie")
    assert sorted(row["title"].casefold() for row in files().values()) == ["amélie", "up", "up"]
    for file in File.objects.all():
        with source_of(file).open() as stream:
            assert stream.read(4) == b"\x1aE\xdf\xa3"


LONG_FOLDERS = {
    "within the limit": ("d" * 200, 9, "movie"),
    "letters": ("d" * 200, 11, "ignored"),
    "bytes count": ("é" * 100, 11, "ignored"),
    "so does the escape of a stray byte": (os.fsdecode(b"\xe9" * 60), 11, "ignored"),
}


@pytest.mark.parametrize(("name", "depth", "expected"), LONG_FOLDERS.values(), ids=LONG_FOLDERS)
def test_explain_and_the_scan_agree_on_a_long_path(root, name, depth, expected):
    path = f"{name}/" * depth + "Heat (1995).mkv"
    write_video(root / path)
    scan(root, "movie")
    [row] = files().values()
    explained = json.loads(run("explain", "--type", "movie", "--json", path))
    assert (explained["type"], explained.get("reason", "")) == (expected, row["reason"] or "")
    assert row["state"] == ("ok" if expected == "movie" else "skipped")


def test_files_that_the_walk_hands_to_a_waiting_decoder_are_each_read_once(root, monkeypatch):
    for number in range(120):
        write_audio(root / f"Ann/Tides/{number}.mp3", title=f"Song {number}")
    write_bytes(root / "Ann/Tides/Empty.mp3", b"")
    write_bytes(root / "Ann/Tides/Broken.mp3", b"no sound" * 99)
    decoders.stop_idle()
    decoders.start_for_scan("scanning.read_task")
    batches, assign = [], decoders.HeadStart.add
    monkeypatch.setattr(
        decoders.HeadStart,
        "add",
        lambda self, work, given: batches.extend(given) or assign(self, work, batches),
    )
    scan(root, "music")
    assert sum(map(len, batches)) == 121
    assert {row["title"] for row in files("--state", "ok").values()} == {
        f"Song {number}" for number in range(120)
    }
    assert len(files("--state", "failed")) == 2
    assert Stream.objects.count() == 120

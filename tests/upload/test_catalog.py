from datetime import timedelta
from uuid import uuid4

from django.utils import timezone

from ister.catalog.models import File, Item
from ister.jobs import todo
from ister.jobs.models import Hold
from ister.jobs.sweep import request_periodic
from ister.storage.local import LocalStorage
from tests.support.catalog import files, run_jobs, scan
from tests.support.media import sfo_bytes, write_bytes, write_video
from upload.doctor import check_uploads
from upload.models import UploadSession

SCAN = ("walk", "read", "game_trees", "register", "sidecars", "tidy")
FILM = "Heat (1995)/Heat (1995).mkv"
MARKER, BOOT = "ps3/Souls/PS3_GAME/PARAM.SFO", "ps3/Souls/PS3_GAME/USRDIR/EBOOT.BIN"
GAME = {MARKER: sfo_bytes({"TITLE": "Souls", "TITLE_ID": "BLES00001"}), BOOT: b"boot"}


def test_a_file_enters_without_a_walk_and_a_replaced_one_keeps_its_item(
    films, tmp_path, monkeypatch
):
    short, long = (write_video(tmp_path / f"{s}.mkv", seconds=s).read_bytes() for s in (1, 2))
    write_bytes(films.root / "Other (2000)/Other (2000).mkv", short)
    scan(films.root, "movie")
    listed, list_folder = [], LocalStorage.list
    monkeypatch.setattr(LocalStorage, "list", lambda s, f: (listed.append(f), list_folder(s, f))[1])
    films.upload({FILM: short})
    run_jobs(*SCAN)
    assert listed == ["", "Heat (1995)"]
    before = files()[FILM]
    films.upload({FILM: long}, overwrite=True)
    run_jobs(*SCAN)
    after = files()[FILM]
    assert (after["item_id"], after["title"]) == (before["item_id"], "Heat")
    assert after["duration_ms"] > before["duration_ms"]
    assert File.objects.get(path=FILM).revision == 2


def test_markers_and_segment_detection_wait_for_the_end(place_at):
    games = place_at("game")
    upload = games.start(GAME)
    assert upload.send(MARKER) == upload.complete(MARKER).json()["status"] == "COMPLETED"
    scan(games.root, "game")
    assert todo.is_held(games.directory.pk) and not Item.objects.exists()
    assert games.preview([MARKER])["entries"][0]["status"] == "BUSY"
    upload.send(BOOT)
    run_jobs(*SCAN)
    assert not todo.is_held(games.directory.pk)
    assert files()[MARKER]["file_count"] == 2
    games.upload(GAME | {"ps3/Souls/PS3_GAME/USRDIR/more": b"more"})
    run_jobs(*SCAN)
    assert files()[MARKER]["file_count"] == 3


def test_an_abort_publishes_only_whole_games(place_at):
    games = place_at("game")
    other = {path.replace("Souls", "Souls 2"): data for path, data in GAME.items()}
    upload = games.start(GAME | other)
    for path in (*GAME, next(iter(other))):
        upload.send(path)
    statuses = [file["status"] for file in upload.abort().json()["files"]]
    assert statuses == ["COMPLETED", "COMPLETED", "FAILED", "FAILED"]
    run_jobs(*SCAN)
    assert list(files()) == [MARKER]


def test_the_hourly_clean_up(films):
    def age(upload, days):
        long_ago = timezone.now() - timedelta(days=days)
        UploadSession.objects.filter(pk=upload.session["sessionId"]).update(active_at=long_ago)

    old = films.upload(["old.mkv"])
    idle, busy = films.start({FILM: b"01"}), films.start({"B.mkv": b"01"})
    idle.chunk(FILM, 0, b"0")
    for upload, days in ((old, 8), (idle, 2), (busy, 2)):
        age(upload, days)
    busy.chunk("B.mkv", 0, b"0")
    write_bytes(films.root / f".ister-upload/{uuid4()}/1.part", b"x")
    request_periodic()
    assert not run_jobs("clean_uploads")
    assert [upload.state()["status"] for upload in (old, idle, busy)] == [404, "EXPIRED", "ACTIVE"]
    assert [path.name for path in films.root.glob(".ister-upload/*")] == [busy.session["sessionId"]]
    assert idle.chunk(FILM, 1, b"1").status == 409


def test_an_upload_and_its_hold_do_not_last_longer_when_the_clock_is_set_back(films):
    upload = films.start({FILM: b"01"})
    next_year = timezone.now() + timedelta(days=365)
    UploadSession.objects.update(active_at=next_year)
    Hold.objects.update(expires_at=next_year + timedelta(days=1))
    request_periodic()
    assert not run_jobs("clean_uploads")
    assert upload.state()["status"] == "ACTIVE"
    assert UploadSession.objects.get().active_at <= timezone.now()
    assert Hold.objects.get().expires_at <= timezone.now() + timedelta(days=1)


def test_doctor_says_when_a_disk_takes_no_uploads(films, monkeypatch):
    monkeypatch.setenv("ISTER_UPLOAD_KEEP_FREE_MIB", str(2**40))
    (warning,) = (finding for finding in check_uploads() if finding.level == "warning")
    assert str(films.root) in warning.message

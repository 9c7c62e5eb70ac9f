import errno
import os
import resource
import shutil
import threading
import zlib
from concurrent.futures import ThreadPoolExecutor

import pytest

from ister.catalog.models import Directory
from tests.support.installation import wait_until
from upload import sessions
from upload.errors import ConflictError
from upload.messages import PlannedFile, UploadPlan
from upload.models import UploadFile
from upload.staging import staging_of

A, B = "A (2001)/A.mkv", "B.mkv"


def outcome(reply):
    return reply.status, reply.json().get("receivedBytes")


def test_repeated_and_misordered_chunks(films):
    upload = films.start({A: b"0123456789", "a.txt": b""})
    assert [entry["relativePath"] for entry in upload.session["skipped"]] == ["a.txt"]
    assert outcome(upload.chunk(A, 4, b"4567")) == (409, 0)
    assert outcome(upload.chunk(A, 0, b"0123")) == (200, 4)
    assert outcome(upload.chunk(A, 0, b"xxxx")) == (200, 4)
    assert outcome(upload.chunk(A, 2, b"2345")) == (409, 4)
    assert outcome(upload.complete(A)) == (409, 4)
    for offset, data in ((4, b""), (4, b"4567890"), (-1, b"x"), ("", b"x"), ("9" * 30, b"x")):
        assert outcome(upload.chunk(A, offset, data)) == (400, None)
    assert upload.state() == upload.session | {
        "skipped": [],
        "files": [
            {
                "fileId": upload.ids[A],
                "relativePath": A,
                "targetPath": f"{films.root}/{A}",
                "size": 10,
                "stored": [{"offset": 0, "length": 4, "crc32": zlib.crc32(b"0123")}],
                "chunkSize": 16 * 2**20,
                "receivedBytes": 4,
                "status": "UPLOADING",
            }
        ],
    }
    assert outcome(upload.chunk(A, 4, b"456789")) == (200, 10)
    done = {"fileId": upload.ids[A], "receivedBytes": 10, "status": "COMPLETED"}
    assert [upload.complete(A).json(), upload.complete(A).json()] == [done, done]
    assert outcome(upload.chunk(A, 0, b"0")) == (409, None)
    assert upload.state()["status"] == upload.abort().json()["status"] == "COMPLETED"
    assert ((films.root / A).read_bytes(), films.tree()) == (b"0123456789", ["A (2001)", A])


def test_an_empty_file_needs_only_complete(films):
    films.upload({B: b""})
    assert (films.root / B).read_bytes() == b""


def test_a_huge_file_gets_larger_chunks():
    assert sessions.chunk_size_for(9000 * 2**25 + 1, 2**24) == 2**25 + 1


def test_a_cut_chunk_counts_for_nothing(films):
    data = os.urandom(3 * 2**20)
    upload = films.start({B: data})
    upload.chunk(B, 0, data[:10])
    with upload.hold_chunk(B, 10, len(data) - 10) as connection:
        connection.sendall(bytes(2 * 2**20))
    wait_until(lambda: outcome(upload.complete(B)) == (409, 10))
    assert outcome(upload.chunk(B, 10, data[10:])) == (200, len(data))
    upload.complete(B)
    assert (films.root / B).read_bytes() == data


def test_one_writer_a_file_and_few_chunks_at_once(films, monkeypatch):
    upload = films.start([A, B])
    with upload.hold_chunk(A, 0, 1) as connection:
        assert (upload.chunk(A, 0, b"y").status, upload.complete(A).status) == (429, 429)
        monkeypatch.setenv("ISTER_UPLOAD_MAX_CHUNKS", "1")
        assert upload.chunk(B, 0, b"x").status == 429
        monkeypatch.setenv("ISTER_UPLOAD_MAX_CHUNKS", "2")
        # SQLite has one writer, so this also shows that the waiting chunk holds no transaction.
        assert upload.send(B) == "COMPLETED"
        connection.sendall(b"x")
        assert connection.recv(4096).split()[1] == b"200"


def test_abort_keeps_whole_files_and_drops_a_chunk_under_way(films):
    upload = films.start([A, B])
    upload.send(B)
    with upload.hold_chunk(A, 0, 1) as connection:
        ended = upload.abort().json()
        connection.sendall(b"x")
        assert connection.recv(4096).split()[1] == b"409"
    assert [ended["status"], *(file["status"] for file in ended["files"])] == [
        *("ABORTED", "FAILED", "COMPLETED")
    ]
    assert (upload.complete(A).status, films.tree()) == (409, [B])
    assert films.preview([A])["entries"][0]["status"] == "RECOGNISED"


def test_of_two_admins_aiming_at_one_path_one_wins(films, monkeypatch):
    both_previewed, assess = threading.Barrier(2, timeout=30), sessions.assess
    monkeypatch.setattr(sessions, "assess", lambda *a: (assess(*a), both_previewed.wait())[0])
    with ThreadPoolExecutor(2) as threads:
        replies = threads.map(lambda _: films.post("sessions", films.plan([A])), range(2))
    assert sorted(reply.status for reply in replies) == [200, 409]
    assert UploadFile.objects.count() == 1


def refusing(number, function, when=lambda **_: True):
    def call(*arguments, **options):
        if when(**options):
            raise OSError(number, os.strerror(number))
        return function(*arguments, **options)

    return call


@pytest.mark.parametrize("disk", ["usual", "without hard links", "mounted inside"])
def test_only_overwrite_replaces(films, monkeypatch, disk):
    def crosses(src_dir_fd=None, dst_dir_fd=None):
        return src_dir_fd != dst_dir_fd

    if disk == "without hard links":
        monkeypatch.setattr(os, "link", refusing(errno.EPERM, os.link))
    elif disk == "mounted inside":
        monkeypatch.setattr(os, "link", refusing(errno.EXDEV, os.link, crosses))
        monkeypatch.setattr(os, "replace", refusing(errno.EXDEV, os.replace, crosses))
    upload = films.start({B: b"new", "C.mkv": b"c"})
    (films.root / B).write_bytes(b"old")
    assert (upload.send(B), upload.send("C.mkv")) == ("SKIPPED", "COMPLETED")
    assert (films.root / B).read_bytes() == b"old"
    films.upload({B: b"new"}, overwrite=True)
    assert ((films.root / B).read_bytes(), films.tree()) == (b"new", [B, "C.mkv"])


@pytest.mark.parametrize("overwrite", [False, True])
def test_complete_after_a_kill_between_the_move_and_the_commit(films, overwrite):
    upload = films.start([A], overwrite=overwrite)
    upload.chunk(A, 0, b"x")
    assert staging_of(films.directory).place(UploadFile.objects.get(), overwrite)
    assert upload.complete(A).json()["status"] == "COMPLETED"


def test_lost_part_files_are_sent_again(films):
    upload = films.start({B: b"0123"})
    upload.chunk(B, 0, b"01")
    shutil.rmtree(films.root / ".ister-upload")
    assert outcome(upload.chunk(B, 2, b"23")) == (409, 0)
    upload.chunk(B, 0, b"0123")
    shutil.rmtree(films.root / ".ister-upload")
    assert outcome(upload.complete(B)) == (409, 0)
    assert (upload.send(B), (films.root / B).read_bytes()) == ("COMPLETED", b"0123")


def test_no_link_carries_a_write_outside(films, tmp_path):
    outside = tmp_path / "outside"
    outside.mkdir()
    (outside / B).write_bytes(b"old")
    (films.root / "real").mkdir()
    for name, target in {"out": outside, "in": "real", B: outside / B}.items():
        (films.root / name).symlink_to(target)
    upload = films.start(["out/C.mkv", "in/C.mkv", B, "late/x/C.mkv"], overwrite=True)
    assert [(e["relativePath"], e["status"]) for e in upload.session["skipped"]] == [
        ("out/C.mkv", "INVALID")
    ]
    assert (upload.send("in/C.mkv"), upload.send(B)) == ("COMPLETED", "COMPLETED")
    (films.root / "late").symlink_to(outside)
    upload.chunk("late/x/C.mkv", 0, b"x")
    assert upload.complete("late/x/C.mkv").status == 409
    assert upload.state()["status"] == "COMPLETED"
    (films.root / ".ister-upload").symlink_to(outside)
    assert films.post("sessions", films.plan(["D.mkv"])).status == 503
    assert [(path.name, path.read_bytes()) for path in outside.iterdir()] == [(B, b"old")]
    assert (films.root / "real/C.mkv").exists()


def test_space_is_kept_free_and_promised_once(films, monkeypatch):
    def plan(name):
        size = shutil.disk_usage(films.root).free * 2 // 3
        return films.plan([]) | {"entries": [{"relativePath": name, "size": size}]}

    upload = films.start([B])
    monkeypatch.setenv("ISTER_UPLOAD_MAX_SESSIONS", "3")
    assert [films.post("sessions", plan(name)).status for name in (A, "C.mkv")] == [200, 507]
    monkeypatch.setenv("ISTER_UPLOAD_KEEP_FREE_MIB", str(2**40))
    assert upload.chunk(B, 0, b"x").status == 507


def test_a_disk_that_fills_loses_nothing(films, monkeypatch):
    # Past the test database's size, as the limit holds for the whole process.
    limit, piece = 48 * 2**20, bytes(25 * 2**20)
    monkeypatch.setenv("ISTER_UPLOAD_CHUNK_MIB", "25")
    upload = films.start({B: piece * 2})
    upload.chunk(B, 0, piece)
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (limit, before[1]))
    try:
        assert upload.chunk(B, len(piece), piece).status == 507
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
    assert [part.stat().st_size for part in films.root.rglob("*.part")] == [len(piece)]
    assert outcome(upload.chunk(B, len(piece), piece)) == (200, 2 * len(piece))


def test_a_single_file_is_no_place_to_upload_to(films):
    Directory.objects.filter(pk=films.directory.pk).update(single_file=True)
    with pytest.raises(ConflictError):
        sessions.start(UploadPlan(str(films.directory.pk), [PlannedFile(B, 1)]))


def test_a_resume_shuts_the_earlier_sender_out(films):
    upload = films.start({A: b"0123456789"})
    file = f"{upload.route}/files/{upload.ids[A]}"
    assert films.post(f"{file}/chunk?turn=0&offset=0", b"0123").status == 200
    assert films.post(f"{file}/chunk?turn=0&offset=4", b"45").status == 200
    [stored] = upload.state()["files"][0]["stored"]
    assert stored == {"offset": 0, "length": 6, "crc32": zlib.crc32(b"012345")}
    taken = films.post(f"{upload.route}/resume", {"restartFileIds": [upload.ids[A]]}).json()
    assert (taken["turn"], taken["files"][0]["receivedBytes"]) == (1, 0)
    assert "elsewhere" in films.post(f"{file}/chunk?turn=0&offset=6", b"67").json()["detail"]
    assert films.post(f"{file}/chunk?turn=1&offset=0", b"abcdefghij").status == 200
    assert films.post(f"{file}/complete?turn=1").status == 200
    assert (films.root / A).read_bytes() == b"abcdefghij"

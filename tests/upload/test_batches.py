import os
from unittest.mock import Mock

import pytest

from ister.errors import IsterError
from scanning.models import WalkRequest
from tests.support.catalog import run
from tests.support.media import write_bytes
from upload import transfer
from upload.client import server
from upload.errors import UnavailableError
from upload.staging.local import LocalStaging

FILES = {f"{name} (2000)/{name} (2000).mkv": name.encode() * 3 for name in ("A", "Bb", "Ccc")}
A, B, C = FILES


def batch(upload, paths=FILES, body=None, query=""):
    ids = ",".join(upload.ids[path] for path in paths)
    body = b"".join(upload.files[path] for path in paths) if body is None else body
    return upload.place.post(f"{upload.route}/batch?files={ids}{query}", body)


def statuses(reply):
    assert reply.status == 200, reply.body
    return [ack["status"] for ack in reply.json()]


def stored(place):
    files = (path for path in place.root.glob("[!.]*/*") if path.is_file())
    return {str(path.relative_to(place.root)): path.read_bytes() for path in files}


def test_a_batch_is_stored_and_scanned_and_may_be_repeated(films):
    upload = films.start(FILES)
    assert statuses(batch(upload, [C, A])) == ["COMPLETED"] * 2
    assert statuses(batch(upload)) == statuses(batch(upload)) == ["COMPLETED"] * 3
    assert stored(films) == FILES
    assert set(WalkRequest.objects.values_list("path", flat=True)) >= set(FILES)
    assert upload.state()["status"] == "COMPLETED" and ".ister-upload" not in films.tree()


def test_bytes_are_synced_before_they_appear_and_names_before_the_answer(films, monkeypatch):
    upload, synced = films.start(FILES), {}

    def note(descriptor):
        synced[os.fstat(descriptor).st_ino] = len(stored(films))

    monkeypatch.setattr(os, "fsync", note)
    batch(upload)
    assert [synced[(films.root / path).stat().st_ino] for path in FILES] == [0, 0, 0]
    assert [synced[(films.root / path).parent.stat().st_ino] for path in FILES] == [3, 3, 3]


def test_each_file_of_a_batch_has_its_own_fate(films):
    upload = films.start(FILES)
    write_bytes(films.root / A, b"theirs")
    write_bytes((films.root / B).parent, b"no folder")
    assert statuses(batch(upload)) == ["SKIPPED", "UPLOADING", "COMPLETED"]
    assert stored(films) == {A: b"theirs", C: FILES[C]}
    assert "cannot be stored" in upload.complete(B).json()["detail"]


def test_a_file_that_was_begun_is_left_to_its_chunks(films):
    upload = films.start(FILES)
    upload.chunk(B, 0, b"B")
    assert [ack["receivedBytes"] for ack in batch(upload).json()] == [3, 1, 9]
    assert stored(films) == {A: FILES[A], C: FILES[C]}


def test_a_batch_that_does_not_fit_stores_nothing(films):
    upload, other = films.start(FILES), films.start({"D (2000).mkv": b"D"})
    assert batch(upload, body=b"too short").status == batch(upload, [A, A]).status == 400
    assert batch(upload, query="&turn=7").status == 409
    other.route = upload.route
    assert batch(other, other.files).status == 404
    upload.abort()
    assert statuses(batch(upload)) == ["FAILED"] * 3
    assert stored(films) == {}


def test_a_batch_that_died_after_moving_its_files_is_finished_by_the_next(films, monkeypatch):
    upload = films.start(FILES)
    with monkeypatch.context() as patch:
        patch.setattr(transfer, "_record_placed", Mock(side_effect=OSError))
        assert batch(upload).status == 503
    assert statuses(batch(upload)) == ["COMPLETED"] * 3
    assert stored(films) == FILES


@pytest.fixture
def send(films, tmp_path, monkeypatch):
    monkeypatch.setattr(server, "FIRST_PAUSE_S", 0.01)
    for path, data in FILES.items():
        write_bytes(tmp_path / "source" / path, data)
    login = ("--to", films.client.url, "--token", films.client.token)
    return lambda: run("upload", tmp_path / "source", "--contents", *login)


def test_the_command_sends_small_files_together_and_retries(films, send, monkeypatch):
    calls, receive = [], transfer.receive_batch

    def lose_the_first_answer(*arguments):
        calls.append(receive(*arguments))
        if len(calls) == 1:
            raise UnavailableError("Gone.")
        return calls[-1]

    monkeypatch.setattr(transfer, "receive_batch", lose_the_first_answer)
    monkeypatch.delattr(transfer, "receive_chunk")
    assert "Uploaded 3 files" in send()
    assert (len(calls), stored(films)) == (2, FILES)


def test_a_blocked_file_fails_alone_in_the_command(films, send, monkeypatch):
    prepare = LocalStaging.prepare

    def block(*arguments):
        write_bytes((films.root / B).parent, b"no folder")
        prepare(*arguments)

    monkeypatch.setattr(LocalStaging, "prepare", block)
    with pytest.raises(IsterError, match="1 failed"):
        send()
    assert stored(films) == {A: FILES[A], C: FILES[C]}

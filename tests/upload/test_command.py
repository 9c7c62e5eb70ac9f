import os

import pytest

from ister.errors import IsterError
from tests.support.catalog import run
from tests.support.client import Client
from tests.support.installation import free_port, wait_until
from tests.support.media import write_bytes, write_video
from upload import transfer
from upload.client import server
from upload.errors import NoSpaceError, UnavailableError
from upload.models import UploadSession

CHUNK = 5 * 2**20
FILM = "Heat (1995)/Heat (1995).mkv"


@pytest.fixture
def source(tmp_path, monkeypatch):
    monkeypatch.setenv("ISTER_UPLOAD_CHUNK_MIB", "5")
    monkeypatch.setattr(server, "FIRST_PAUSE_S", 0.01)
    return write_bytes(tmp_path / FILM, os.urandom(CHUNK + 7))


@pytest.fixture
def upload(films, source):
    login = ("--to", films.client.url, "--token", films.client.token)
    return lambda *options: run("upload", source.parent, *login, *options)


@pytest.fixture
def chunks(monkeypatch):
    """The offsets that arrive. An error under an offset is raised once, after storing."""
    seen, errors, receive = [], {}, transfer.receive_chunk

    def note(session, file, offset, *rest):
        seen.append(offset)
        ack = receive(session, file, offset, *rest)
        if offset in errors:
            raise errors.pop(offset)
        return ack

    monkeypatch.setattr(transfer, "receive_chunk", note)
    return seen, errors


def test_preview_then_upload_then_nothing(films, source, upload):
    write_bytes(source.with_name("notes.txt"), b"x")
    write_bytes(source.with_name(os.fsdecode(b"Am\xe9lie.srt")), b"x")
    assert "title: Heat" in upload("--preview")
    assert films.tree() == []
    printed = upload()
    assert "notes.txt -> ignored" in printed and "Uploaded 2 files" in printed
    assert films.tree() == ["Heat (1995)", "Heat (1995)/Amélie.srt", FILM]
    assert (films.root / FILM).read_bytes() == source.read_bytes()
    assert "Nothing to send" in upload()
    upload("--parent", "More", "--contents")
    assert (films.root / "More" / source.name).exists()


def test_a_lost_answer_is_retried(films, source, upload, chunks):
    seen, errors = chunks
    errors[0] = UnavailableError("Gone.")
    upload()
    assert (seen, (films.root / FILM).read_bytes()) == ([0, 0, CHUNK], source.read_bytes())


@pytest.mark.parametrize(("changes", "offsets"), [(False, [0, CHUNK]), (True, [0, 0, CHUNK])])
def test_a_second_run_resumes_unless_the_file_changed(
    films, source, upload, chunks, changes, offsets
):
    seen, errors = chunks
    errors[0] = NoSpaceError("Full.")
    with pytest.raises(IsterError, match=r"Full\. Run the same command again"):
        upload()
    if changes:
        source.write_bytes(os.urandom(CHUNK + 7))
    upload()
    assert (seen, (films.root / FILM).read_bytes()) == (offsets, source.read_bytes())


def test_abort(films, upload, chunks):
    chunks[1][0] = NoSpaceError("Full.")
    with pytest.raises(IsterError):
        upload()
    upload("--abort")
    assert (UploadSession.objects.get().status, films.tree()) == ("ABORTED", [])


def test_a_file_that_changes_under_way_fails_alone(films, source, upload, monkeypatch):
    write_bytes(source.with_name("poster.jpg"), b"x")
    receive = transfer.receive_chunk
    source.write_bytes(bytes(2 * CHUNK + 1))  # One chunk more than is read ahead.
    monkeypatch.setattr(transfer, "receive_chunk", lambda *a: (os.utime(source), receive(*a))[1])
    with pytest.raises(IsterError, match="1 failed"):
        upload()
    assert films.tree() == ["Heat (1995)", "Heat (1995)/poster.jpg"]


def test_mistakes_name_their_remedy(upload, place_at):
    with pytest.raises(IsterError, match="ister user token"):
        upload("--token", "wrong")
    with pytest.raises(IsterError, match="Check --to"):
        upload("--to", "http://127.0.0.1:9")
    place_at("music")
    with pytest.raises(IsterError, match="--library"):
        upload()
    with pytest.raises(IsterError, match="Nothing can be sent"):
        upload("--library", "MUSIC")


def test_acknowledged_bytes_survive_a_kill(ister, tmp_path):
    data = write_video(tmp_path / "film.mkv").read_bytes()
    (root := tmp_path / "films").mkdir()
    ister.env["ISTER_UPLOAD_KEEP_FREE_MIB"] = "0"
    ister.run("library", "add", "Films", root, "--type", "movie")
    ister.run("user", "add", "owner", "--admin")
    client = Client(free_port(), ister.run("user", "token", "owner").stdout.strip())

    def start():
        ister.process = ister.start("web", "--host", "127.0.0.1", "--port", client.port)
        wait_until(lambda: ister.is_up(client))

    start()
    (directory,) = client.get("/library-upload/directories").json()
    plan = {"directoryId": directory["id"], "entries": [{"relativePath": FILM, "size": len(data)}]}
    session = client.post("/library-upload/sessions", plan).json()
    file = f"/library-upload/sessions/{session['sessionId']}/files/{session['files'][0]['fileId']}"
    assert client.post(f"{file}/chunk?offset=0", data[:100]).status == 200
    ister.process.kill()
    ister.process.wait()
    start()
    assert client.post(f"{file}/chunk?offset=100", data[100:]).status == 200
    assert client.post(f"{file}/complete").status == 200
    assert (root / FILM).read_bytes() == data


def test_more_files_at_once_than_the_server_takes(films, source, upload, monkeypatch):
    monkeypatch.setenv("ISTER_UPLOAD_MAX_CHUNKS", "1")
    for number in range(3):
        source.with_stem(f"Heat (1995) - part{number}").hardlink_to(source)
    assert "Uploaded 4 files" in upload("--parallel", "4")
    assert {path.read_bytes() for path in films.root.rglob("*.mkv")} == {source.read_bytes()}


def test_a_resume_notices_other_bytes_under_the_same_size_and_time(films, source, upload, chunks):
    chunks[1][0] = NoSpaceError("Full.")
    with pytest.raises(IsterError):
        upload()
    status = source.stat()
    source.write_bytes(os.urandom(CHUNK + 7))
    os.utime(source, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert "starts over" in upload()
    assert (films.root / FILM).read_bytes() == source.read_bytes()

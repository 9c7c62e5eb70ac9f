"""The released version itself makes an installation, on either database, and this one opens it."""

import io
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

from tests.support.installation import Installation
from tests.support.media import write_audio, write_epub, write_video

RELEASE = "da9104f"
STATE = """{
  movies { content { id title rating watchStatus { id watched } images { id selected } } }
  episodes { content { id number title watchStatus { id watched } season { number } } }
  persons { content { id name birthYear } }
  books { content { id title } }
  playlists { id name items { track { id title } } }
  jazz: tracks(filter: {match: ALL, conditions: [{field: GENRE, operator: EQUALS, value: "jazz"}]})
    { content { title metadata { genre } } }
  search(term: "corrected") { __typename }
}"""
# What has no route or command in that version.
EDITS = """
from ister.catalog.models import Item, ItemFile
from metadata.editing import edit_fields
from scanning.analysis.segments.editing import set_mark
from ister.catalog.kinds import SegmentType
edit_fields(Item.objects.get(kind="movie"), {"title": "Up, corrected", "genre": "Crime, Drama"})
edit_fields(Item.objects.get(title="Ann"), {"released": "1960"})
set_mark(ItemFile.objects.filter(item__kind="episode").first(), SegmentType.INTRO, 100, 900)
Item.objects.create(pk=9000, kind="person", key="gone").delete()
"""
# Dies as if by SIGKILL, before it records the given migration or else after the last.
KILLED = """
import os, sys
from django.core.management import sql
from django.db.migrations.recorder import MigrationRecorder as Recorder
from ister.cli import main
doomed, record = sys.argv.pop(), Recorder.record_applied
Recorder.record_applied = lambda *a: os._exit(9) if a[2].startswith(doomed) else record(*a)
sql.emit_post_migrate_signal = lambda *_, **__: os._exit(9)
main()
"""


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    """The command line of the released version."""
    root = Path(__file__).parents[2]
    archive = subprocess.run(["git", "archive", RELEASE], cwd=root, capture_output=True)
    if archive.returncode:
        pytest.skip("This copy has no history to take the released version from")
    folder = tmp_path_factory.mktemp("released")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as sources:
        sources.extractall(folder, filter="data")
    return [sys.executable, str(folder / "manage.py")]


@pytest.fixture
def ister(tmp_path):
    """Without tables, which the released version makes."""
    with Installation(tmp_path / "data") as installation:
        installation.data_dir.mkdir()
        yield installation


def live_in(ister, media):
    write_video(media / "Movies/Up (2009).mkv")
    for name in ("S02E01", "S00E01"):
        write_video(media / f"TV/Harbour/Harbour {name}.mkv", seconds=2)
    for title, genre in (("Ebb", "Jazz"), ("Flow", "Pop")):
        tags = {"title": title, "genre": genre, "artist": "Ann", "album": "Sea"}
        write_audio(media / f"Music/Ann/Sea/{title}.flac", **tags)
    write_epub(media / "Books/Bo/Emma.epub", title="Emma")
    ister.run("scan", media)
    ister.run("shell", "-c", EDITS)
    ids = {row["library"]: row["item_id"] for row in ister.files()}
    client = ister.serve()
    music = next(
        row["id"]
        for row in client.graphql("{libraries{id type}}")["libraries"]
        if row["type"] == "MUSIC"
    )
    made = client.graphql(
        f"""mutation {{ setRating(mediaType: MOVIE, mediaId: {ids["Movies"]}, rating: 9)
        markPlayed(mediaType: EPISODE, mediaId: {ids["TV"]}) {{ id }}
        createPlaylist(input: {{name: "Mine", libraryId: {music}, type: MANUAL}}) {{ id }} }}"""
    )
    client.graphql(
        f"""mutation {{ addPlaylistItem(playlistId: {made["createPlaylist"]["id"]},
        mediaId: {ids["Music"]}) {{ id }} }}"""
    )
    state = client.graphql(STATE)
    stop(ister)
    return client.token, state


def stop(ister):
    ister.process.terminate()
    ister.process.wait()


def assert_whole(ister, token, state, files):
    kept = ("id", "item_id", "path", "state", "title", "segments")
    for then, now in zip(files, ister.files(), strict=True):
        assert [then.get(key) for key in kept] == [now.get(key) for key in kept]
    client = ister.serve()
    assert type(client)(client.port, token).graphql(STATE) == state
    stop(ister)
    making = "print(Item.objects.create(kind='person', key='new', name='Zed', title='Zed').pk)"
    assert int(ister.run("shell", "-v", "0", "-c", making).stdout) > 9000 or not is_sqlite(ister)


def is_sqlite(ister):
    return "ISTER_DATABASE_URL" not in ister.env


def test_an_installation_and_its_backup_open_whole_after_killed_upgrades(
    released, ister, tmp_path, monkeypatch
):
    with monkeypatch.context() as formerly:
        formerly.setattr(ister, "program", released)
        token, state = live_in(ister, tmp_path / "media")
        files = ister.files()
        ister.run("backup", tmp_path / "backup.zip")
    assert state["jazz"]["content"] and state["search"] and state["playlists"][0]["items"]

    for doomed in ("0002", "none"):
        killed = subprocess.run([sys.executable, "-c", KILLED, "files", doomed], env=ister.env)
        assert killed.returncode == 9
    assert_whole(ister, token, state, files)

    ister.run("restore", tmp_path / "backup.zip")
    assert_whole(ister, token, state, files)

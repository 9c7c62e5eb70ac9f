"""The released version itself makes an installation, on either database, and this one opens it."""

import subprocess
import sys

from tests.formats.household import PASSWORD, UPLOADED, Household
from tests.signin.conftest import Browser, Player
from tests.support.client import Client
from tests.support.installation import MANAGE, Installation, wait_until

# As a refresh left it in that version.
MATCH = """
film = Item.objects.get(name="Epic")
film.metadata.create(origin=3, source="TMDB", language="en", title="Epic")
film.matches.create(provider="tmdb", state="matched", details={"content_rating": "PG"})
"""
# Dies as if by SIGKILL, before it records the given app's migration or else after the last.
KILLED = """
import os, sys
from django.core.management import sql
from django.db.migrations.recorder import MigrationRecorder as Recorder
from ister.cli import main
doomed, record = sys.argv.pop(), Recorder.record_applied
Recorder.record_applied = lambda *a: os._exit(9) if a[1] == doomed else record(*a)
sql.emit_post_migrate_signal = lambda *_, **__: os._exit(9)
main()
"""
RECENT = "recentlyWatched { type movie { id } book { id } episode { id } }"
NEW_ID = "print(Item.objects.create(kind='person', key='new', name='Zed', title='Zed').pk)"


def stop(ister):
    ister.process.terminate()
    ister.process.wait()


def listed(ister):
    kept = ("id", "item_id", "path", "state", "title", "segments")
    return {row["path"]: [row.get(key) for key in kept] for row in ister.files()}


def queue_up(home, source, progress_ms):
    """Return the id of a queue of Ann's that is at this position in a file."""
    made = home.ann.graphql(
        f"mutation {{ createPlayQueue(input: {source}) {{ id currentItemId }} }}"
    )
    queue_id, entry_id = made["createPlayQueue"].values()
    home.ann.graphql(f"""mutation {{ updatePlayQueue(id: {queue_id}, playQueueItemId: {entry_id},
        progressInMilliseconds: {progress_ms}) {{ id }} }}""")
    return queue_id


class Before:
    """What the released version showed and gave out."""

    def __init__(self, ister, media):
        self.home = home = Household(ister, media)
        ister.run("shell", "-c", MATCH)
        books = home.ann.graphql("{ books { content { id chapters { id } } } }")["books"]["content"]
        [book] = [book for book in books if book["chapters"]]
        source = (
            f"{{sourceType: BOOK, sourceId: {book['id']}, startId: {book['chapters'][1]['id']}}}"
        )
        self.listening = queue_up(home, source, 17_000)
        source = f"{{sourceType: MOVIE, sourceId: {home.item('Epic (1960) cd1.mkv')}}}"
        self.watching = queue_up(home, source, 400)
        self.player = Player(home.ann.url)
        self.tokens = self.player.sign_in("ann")
        streaming = home.ann.graphql("mutation { createStreamToken { token } }")
        self.stream_token = streaming["createStreamToken"]["token"]
        self.state = home.state(RECENT)
        stop(ister)
        self.files = listed(ister)

    def assert_whole(self, ister):
        assert listed(ister) == self.files
        # Without a worker, so that nothing is scanned yet.
        ister.process = ister.start("web", "--host", "127.0.0.1", "--port", self.home.port)
        wait_until(lambda: ister.is_up(self.home.owner))
        self.assert_same_views()
        self.assert_same_access()
        assert self.home.finish_upload() == UPLOADED
        ister.run("scan")
        assert listed(ister).items() > self.files.items()
        self.assert_same_views()
        stop(ister)
        assert "Traceback" not in ister.log.read_text()

    def assert_same_views(self):
        assert self.home.state(RECENT) == self.state
        found = self.home.ann.graphql(f"""{{
            book: getPlayQueue(id: {self.listening}) {{ progressInMilliseconds
                currentItem {{ chapter {{ watchStatus {{ progressInMilliseconds }} }} }} }}
            film: getPlayQueue(id: {self.watching}) {{ playQueueItems {{ part }} }} }}""")
        in_chapter = {"progressInMilliseconds": 7000}
        chapter = {"chapter": {"watchStatus": [in_chapter]}}
        assert found["book"] == in_chapter | {"currentItem": chapter}
        assert found["film"]["playQueueItems"] == [{"part": 1}, {"part": 2}]

    def assert_same_access(self):
        home = self.home
        film = f"/mediaFile/{home.files['Up (2009).mkv']['id']}/download"
        for route in (film, f"/images/{home.cover}/download"):
            assert (home.ann.get(route).status, home.bo.get(route).status) == (200, 404)
        assert Client(home.port).get(f"{film}?token={self.stream_token}").status == 200
        assert self.player.me(self.tokens["access_token"])["name"] == "ann"
        assert self.player.me(self.player.refresh(self.tokens)["access_token"])["name"] == "ann"
        assert self.player.browser.open(home.ann.url + film).status_code == 200
        browser = Browser(home.ann.url)
        browser.open(f"{home.ann.url}/login")
        browser.sign_in("ann", PASSWORD)
        assert browser.open(home.ann.url + film).status_code == 200


def test_an_installation_and_its_backup_open_whole_after_killed_upgrades(
    released, ister, tmp_path, monkeypatch
):
    monkeypatch.setenv("AUTHLIB_INSECURE_TRANSPORT", "1")
    ister.program = released
    before = Before(ister, tmp_path / "media")
    ister.run("backup", tmp_path / "backup.zip")
    ann, bo = before.state["ann"], before.state["bo"]
    assert all(ann[key] for key in ann.keys() - {"myDevices"}) and bo["myDevices"]
    assert {film["contentRating"] for film in ann["movies"]["content"]} == {"PG", None}
    assert bo["movies"]["content"] == []

    for doomed in ("catalog", "none"):
        killed = subprocess.run([sys.executable, "-c", KILLED, "files", doomed], env=ister.env)
        assert killed.returncode == 9
    assert listed(ister) == before.files  # The released version still opens it.
    ister.program = MANAGE
    before.assert_whole(ister)
    assert int(ister.run("shell", "-v", "0", "-c", NEW_ID).stdout) > 9000 or (
        "ISTER_DATABASE_URL" in ister.env  # Its counters stay as they are.
    )

    ister.program = released  # The way back.
    ister.run("restore", min(ister.data_dir.glob("backups/before-upgrade-*.zip")))
    assert listed(ister) == before.files

    with Installation(tmp_path / "elsewhere") as elsewhere:
        elsewhere.env["ISTER_UPLOAD_KEEP_FREE_MIB"] = "0"
        elsewhere.run("restore", tmp_path / "backup.zip")
        before.assert_whole(elsewhere)

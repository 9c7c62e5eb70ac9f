"""Two nodes and a helper as separate processes, and what happens when a part of them fails."""

from contextlib import contextmanager
from dataclasses import replace
from itertools import count

import psycopg
import pytest

from tests.analysis.segments.sounds import episode_sound, sound, write_episode
from tests.cluster.rig import Cluster, Services
from tests.streaming.hls.clips import pictures_of, segments_in
from tests.support import media
from tests.support.client import Client
from tests.support.installation import wait_until

pytestmark = pytest.mark.xdist_group("cluster")
THEME = sound(1, 12)
STREAM_TOKEN = """
from ister.accounts import models, tokens
from ister.startup import prepare
prepare()
print(tokens.create_stream_token(models.User.objects.get())[0])
"""
_numbers = count(1)


class Rig(Cluster):
    """`a` and `b` each own a folder of one show library. Each has its own secret key at first."""

    def begin(self):
        self.a, self.b, self.helper = self.nodes = [self.node(n) for n in ("a", "b", "helper")]
        for node in (self.a, self.b):
            node.media = self.folder / f"{node.env['ISTER_NODE_NAME']}-media"
            node.media.mkdir()
            (node.data_dir / "ister.toml").write_text(
                f'watch=false\n[[libraries]]\nname="TV"\ntype="show"\ndirectories=["{node.media}"]'
            )
        for node in self.nodes:
            node.launch()  # All at once, on a database without tables.
        for node in self.nodes:
            node.wait_for_web()
        self.a.run("user", "add", "owner", "--admin")
        self.token = self.b.run("user", "token", "owner").stdout.strip()
        helped = "SELECT jsonb_array_length(info->'helped_ids') FROM catalog_node WHERE name=%s"
        wait_until(lambda: self.value(helped, "helper") == 2)
        self.settle()

    def client(self, node):
        return Client(node.port, self.token)

    def add_season(self, *owners):
        """Write an episode with a theme for each of `owners`, and ask for a scan."""
        show = f"Show {next(_numbers)} (2020)"
        for number, node in enumerate(owners, 1):
            samples = episode_sound(number, 80, (3 * number, THEME))
            write_episode(node.media / show / f"Season 1/s01e0{number}.mkv", samples)
        self.client(self.a).graphql("mutation { scanLibraries }")
        return show

    def settle(self):
        pending = "SELECT stage, queue, error FROM jobs_job WHERE wanted > done OR given_up"
        try:
            wait_until(lambda: not self.rows(pending))
        except AssertionError:
            pytest.fail(f"{self.rows(pending)} {[node.log.read_text() for node in self.nodes]}")

    def assert_done_once(self, show, episode_count):
        self.settle()
        found = self.rows(
            """SELECT state, (SELECT count(*) FROM catalog_itemfile WHERE file_id = f.id),
                      (SELECT count(*) FROM catalog_stream WHERE file_id = f.id AND type = 'audio'),
                      (SELECT array_agg(round(start_ms / 1000.0)::int) FROM catalog_segment
                       WHERE file_id = f.id AND type = 'intro')
               FROM catalog_file f WHERE starts_with(path, %s) ORDER BY path""",
            show,
        )
        assert found == [("ok", 1, 1, [3 * number]) for number in range(1, episode_count + 1)]

    @contextmanager
    def in_mid_chunk(self, table, *owners):
        """Add a season, and yield its show while a job is stuck in its commit to `table`."""
        connection = psycopg.connect(self.url)
        try:
            connection.execute(f"LOCK TABLE {table} IN EXCLUSIVE MODE")
            show = self.add_season(*owners)
            waiting = "SELECT count(*) FROM pg_locks WHERE NOT granted AND relation = %s::regclass"
            wait_until(lambda: self.value(waiting, table))
            yield show
        finally:
            connection.close()


@pytest.fixture(scope="module")
def services():
    with Services() as running:
        yield running


@pytest.fixture(scope="module")
def rig(services, tmp_path_factory):
    with Rig(services, tmp_path_factory.mktemp("cluster")) as cluster:
        cluster.begin()
        yield cluster


def test_a_helper_does_the_heavy_work_and_any_node_serves_it(rig):
    film = media.write_video(rig.a.media / "Other (2001)/s01e01.mkv", seconds=3, subtitles=["eng"])
    rig.assert_done_once(rig.add_season(rig.a, rig.b, rig.a), 3)
    heavy = "SELECT DISTINCT node_name FROM jobs_job WHERE stage IN ('segments', 'subtitles')"
    assert rig.rows(heavy) == [("helper",)]
    [(file_id, stream_id, text)] = rig.rows(
        "SELECT file_id, id, text_path FROM catalog_stream WHERE type = 'subtitle'"
    )
    assert "Hello" in (rig.a.data_dir / "cache" / text).read_text()
    image_id = rig.value("SELECT id FROM catalog_image WHERE file_id = %s", file_id)
    token = rig.a.run("shell", "-v0", "-c", STREAM_TOKEN).stdout.strip()
    for node in rig.nodes:
        client = replace(rig.client(node), token=None)

        def get(path, client=client, **headers):
            return client.get(f"{path}?token={token}", headers).body

        assert get(f"/mediaFile/{file_id}/download", Range="bytes=9-") == film.read_bytes()[9:]
        assert get(f"/images/{image_id}/download").startswith(b"\xff\xd8")
    assert not list((rig.helper.data_dir / "cache").glob("subtitles"))

    def streamed(node, playlist):
        client, folder = rig.client(node), f"/hls/{file_id}"
        uris = [uri for _, uri in segments_in(client.get(f"{folder}/{playlist}").body)]
        return b"".join(client.get(f"{folder}/{uri}").body for uri in uris)

    pictures = pictures_of(streamed(rig.a, "stream_video_copy.m3u8"))
    assert pictures and pictures_of(streamed(rig.b, "stream_video_copy.m3u8")) == pictures
    assert b"Hello" in streamed(rig.b, f"stream_sub_{stream_id}_webvtt.m3u8")


def test_a_twin_is_refused_and_doctor_sees_every_node(rig):
    twin = rig.node("b")
    assert "Another node named b" in twin.run(*twin.serve_command, check=False).stderr
    report = rig.helper.run("doctor").stdout
    assert all(f"node {name}: running" in report for name in ("a", "b", "helper"))


def test_a_local_schedule_runs_once_on_each_node(rig):
    runs = "SELECT node_name, done FROM jobs_job WHERE stage = 'clean_cache' ORDER BY node_name"
    assert rig.rows(runs) == [("a", 1), ("b", 1), ("helper", 1)]


def test_a_worker_is_killed_in_mid_chunk(rig):
    with rig.in_mid_chunk("catalog_stream", rig.a, rig.a) as show:
        rig.a.child("worker").kill()
    rig.assert_done_once(show, 2)


def test_redis_is_flushed_and_restarted(rig):
    with rig.in_mid_chunk("catalog_stream", rig.a, rig.b) as show:
        rig.services.flush_redis()
        rig.services.stop_redis()
    wait_until(lambda: not rig.value("SELECT count(*) FROM jobs_job WHERE lease IS NOT NULL"))
    assert [rig.client(rig.a).get(path).status for path in ("/health", "/metrics")] == [200, 200]
    rig.services.start_redis()
    rig.assert_done_once(show, 2)


def test_postgresql_is_restarted(rig):
    with rig.in_mid_chunk("catalog_stream", rig.a, rig.b) as show:
        rig.services.stop_postgresql()
        assert rig.client(rig.a).get("/health").status == 503
        rig.services.start_postgresql()
    rig.assert_done_once(show, 2)
    assert all(rig.client(node).get("/health").status == 200 for node in rig.nodes)


def test_nodes_are_taken_away(rig):
    """The helper never returns, so the owners take its work over; `b` does return."""
    with rig.in_mid_chunk("scanning_storedfingerprint", rig.a, rig.b, rig.a) as show:
        owned = "SELECT max(f.id) FROM catalog_file f JOIN catalog_directory d ON d.id = "
        owned += "f.directory_id WHERE d.location = %s"
        download = f"/mediaFile/{wait_until(lambda: rig.value(owned, str(rig.b.media)))}/download"
        rig.helper.kill()
        rig.b.kill()
    stream = download.replace("mediaFile", "hls").replace("download", "master.m3u8")
    for reply in map(rig.client(rig.a).get, (download, stream)):
        assert (reply.status, "node b cannot be reached" in reply.json()["detail"]) == (503, True)
    rig.b.launch()
    rig.assert_done_once(show, 3)
    assert [rig.client(rig.a).get(path).status for path in (download, stream)] == [200, 200]
    assert not rig.value("SELECT count(*) FROM catalog_file WHERE state <> 'ok'")

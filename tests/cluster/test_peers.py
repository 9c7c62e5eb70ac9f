"""Node tokens, the routes between nodes, and a node's place in the catalog."""

import time
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from ister.catalog.kinds import DirectoryPurpose
from ister.catalog.models import Directory, File, Item, Node, WatchStatus
from ister.catalog.nodes import running_nodes, serving_node, this_node
from ister.catalog.shared_values import node_key
from ister.catalog.sources import spec_of, storage_of
from ister.catalog.stores import own_directory
from ister.cluster import heartbeat
from ister.cluster.doctor import refuse_misfit
from ister.errors import IsterError
from ister.jobs import todo
from ister.jobs.models import Job
from ister.jobs.queues import own_jobs
from ister.storage import peer, peer_tokens
from ister.storage.source import open_storage
from tests.support import media
from tests.support.catalog import run, scan

pytestmark = pytest.mark.django_db
FILM = "Été & co (2001)/film #1?.mkv"
ON_SQLITE = pytest.mark.skipif(connection.vendor != "sqlite", reason="about SQLite")


@pytest.fixture
def films(db, tmp_path):
    media.write_video(tmp_path / FILM)
    return scan(tmp_path, "movie", "Films")


def running_node(name, **fields):
    return Node.objects.create(
        name=name, started_at=timezone.now(), seen_at=timezone.now(), **fields
    )


def from_afar(directory, url):
    """Return the storage that another node would use, if this one were at `url`."""
    there, _ = Node.objects.update_or_create({"url": url}, name="there")
    return open_storage(spec_of(Directory(pk=directory.pk, node=there)))


def test_a_peer_reads_as_the_owner_does(server, films):
    afar, near = from_afar(films, server.url), storage_of(films)
    assert afar.list("") == near.list("")
    assert list(afar.files_under("")) == [(FILM, near.stat(FILM))]
    with afar.open(FILM) as remote, near.open(FILM) as local:
        assert remote.read() == (data := local.read())
    assert b"".join(afar.payload(FILM).chunks(3, 50)) == data[3:50]
    with pytest.raises(FileNotFoundError):
        afar.stat("nothing")
    with pytest.raises(OSError, match="leaves its directory"):
        afar.stat("../secret")


def test_a_peer_may_write_to_the_cache_alone(server, films, data_dir):
    data = b"x" * 2_000_000
    from_afar(own_directory(DirectoryPurpose.CACHE), server.url).write("a/b.srt", data)
    assert (data_dir / "cache/a/b.srt").read_bytes() == data
    for directory in (films, own_directory(DirectoryPurpose.KEPT)):
        with pytest.raises(OSError, match="only add to the cache"):
            from_afar(directory, server.url).write(FILM, b"x")


def test_a_node_that_is_away_is_no_missing_file(server, films):
    for url, why in {"": "no ISTER_NODE_URL", f"{server.url}/other": "cannot be reached"}.items():
        with pytest.raises(OSError, match=why) as caught:
            from_afar(films, url).stat(FILM)
        assert not isinstance(caught.value, FileNotFoundError)
    peer.ping("test", server.url, node_key("ping"))
    with pytest.raises(OSError, match="leads to test"):
        peer.ping("there", server.url, node_key("ping"))


def test_a_token_opens_one_thing_for_a_short_time(server, films, admin, monkeypatch):
    def status(token, route=f"/nodes/directories/{films.pk}/list?path="):
        return server.get(route, {"Authorization": token}).status

    token = peer_tokens.make_token(node_key(films.pk), "list", "")
    assert status(token) == 200
    assert status(peer_tokens.make_token(node_key(films.pk + 1), "list", "")) == 401
    assert status(peer_tokens.make_token(node_key(films.pk), "stat", "")) == 401
    assert status(peer_tokens.make_token(node_key(films.pk), "list", "a")) == 401
    assert status(f"Bearer {server.as_user(admin).token}") == status("Node é.é") == 401
    assert status(token, f"/mediaFile/{File.objects.get().pk}/download") == 401
    later = time.time() + peer_tokens.LIFETIME_S + 2
    monkeypatch.setattr(time, "time", lambda: later)
    assert status(token) == 401


def test_a_bucket_is_served_by_a_running_node_that_is_attached():
    directory = Directory.objects.create(name="s3", kind="s3", location="s3://media")
    directory.attached_nodes.add(Node.objects.create(name="down"), up := running_node("up"))
    assert (serving_node(directory), spec_of(directory).kind) == (up, "peer")
    directory.attached_nodes.add(this_node())
    assert (serving_node(directory), spec_of(directory).kind) == (this_node(), "s3")


def test_an_owner_leaves_work_to_a_helper_only_while_that_works(films):
    job = todo.request("subtitles", films.pk)
    ours = lambda: Job.objects.filter(own_jobs(), pk=job.pk).exists()  # noqa: E731
    assert ours()
    helper = running_node("helper", info={"helped_ids": [films.pk]})
    assert not ours()
    Job.objects.update(attempts=1)
    assert ours()
    Job.objects.update(attempts=0)
    Node.objects.filter(pk=helper.pk).update(seen_at=helper.seen_at.replace(year=2000))
    assert ours()


def test_an_owner_leaves_a_directory_that_its_helper_has_not_reported_yet(films):
    job = todo.request("subtitles", films.pk)
    running_node("helper", info={"helped_ids": [], "helped_nodes": [this_node().pk]})
    assert not Job.objects.filter(own_jobs(), pk=job.pk).exists()


def test_the_cache_follows_its_setting_without_a_restart(data_dir):
    assert own_directory(DirectoryPurpose.CACHE).kind == "local"
    (data_dir / "ister.toml").write_text('cache_location = "s3://bucket/cache"')
    assert own_directory(DirectoryPurpose.CACHE).kind == "s3"


def test_a_clock_that_was_set_back_keeps_no_dead_node_running():
    up, dead = running_node("up"), running_node("dead")
    Node.objects.filter(pk=dead.pk).update(seen_at=dead.seen_at + timedelta(days=400))
    assert list(running_nodes()) == [up]


def test_heartbeats_tell_directories_and_queue_depths(films):
    heartbeat.announce_start()
    heartbeat.publish_report()
    [shown] = [d for d in heartbeat.report_of(Node.objects.get()).directories if d.library]
    assert (shown.library, shown.writable, shown.free_bytes > 0) == ("Films", True, True)
    stats = {stat.queue: stat for stat in heartbeat.queue_stats()}
    depth = todo.pending_jobs().filter(directory=films).count()
    assert stats[queue := f"directory.{films.pk}"] == heartbeat.QueueStat(queue, depth, 1)
    assert depth
    assert "test (no URL, running" in run("node", "list")


MISFITS = {
    "no URL": ("", {}, "Set ISTER_NODE_URL"),
    "the same URL": ("http://other", {}, "has the URL"),
    "another key": ("http://own", {"key_check": "other"}, "another secret key"),
}


@pytest.mark.parametrize(("url", "info", "message"), MISFITS.values(), ids=MISFITS)
def test_a_node_that_does_not_fit_is_refused(url, info, message):
    running_node("other", url="http://other", info=info)
    with pytest.raises(IsterError, match=message):
        refuse_misfit(url)
    assert [node.name for node in Node.objects.all()] == ["other"]


def test_a_running_nodes_name_is_not_taken_over():
    running_node("test", identity="another data folder")
    with pytest.raises(IsterError, match="Another node named test"):
        run("library", "list")


@pytest.mark.parametrize("hostname", [None, "a machine with the same share"])
def test_a_folder_has_one_owner(films, hostname):
    info = {"hostname": hostname} if hostname else this_node().info
    Directory.objects.filter(pk=films.pk).update(node=Node.objects.create(name="nas", info=info))
    with pytest.raises(IsterError, match="nas already owns"):
        run("library", "add", "Again", films.location, "--type", "movie")


@ON_SQLITE
def test_sqlite_serves_one_node_under_any_name(films, monkeypatch, tmp_path_factory):
    monkeypatch.setenv("ISTER_NODE_NAME", "renamed")
    assert "1 ok" in run("scan", "--quick")
    assert Node.objects.get().name == "renamed"
    monkeypatch.setenv("ISTER_NODE_NAME", "second")
    monkeypatch.setenv("ISTER_DATA_DIR", str(tmp_path_factory.mktemp("second")))
    with pytest.raises(IsterError, match="a cluster needs PostgreSQL"):
        run("library", "list")


def test_removing_a_node_keeps_history(films, user):
    WatchStatus.objects.create(user=user, item=Item.objects.get(), watched=True)
    Directory.objects.filter(pk=films.pk).update(node=Node.objects.create(name="nas"))
    with pytest.raises(IsterError, match="--force"):
        run("node", "remove", "nas")
    run("node", "remove", "nas", "--force")
    assert (Node.objects.count(), File.objects.count(), WatchStatus.objects.count()) == (1, 0, 1)

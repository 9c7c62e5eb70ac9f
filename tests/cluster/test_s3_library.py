"""Libraries on S3: scans, moves, outages, serving, and the cache."""

import time

import pytest
from botocore.client import BaseClient
from botocore.exceptions import EndpointConnectionError
from django.utils import timezone

from ister.catalog.kinds import DirectoryPurpose
from ister.catalog.locations import parse_location
from ister.catalog.models import Directory, File, GameTree, Image, Stream
from ister.catalog.stores import own_directory
from ister.errors import IsterError
from ister.storage import s3, s3_listing
from ister.storage.base import StorageKind, StorageSpec
from ister.storage.local_copies import open_copy
from ister.storage.source import Source, open_storage
from ister.streaming import cache as streaming_cache
from scanning.analysis import cache_cleanup
from tests.support import media
from tests.support.catalog import files, run, scan

pytestmark = pytest.mark.django_db
FILMS = ["Alpha (2001)/Alpha (2001).mkv", "Beta (2002)/Beta (2002).mkv", "Zed (2003)/Zed.mkv"]


@pytest.fixture
def films(bucket, tmp_path):
    for path in FILMS:
        media.write_video(tmp_path / path, title=path)
    bucket.put_folder(tmp_path, "films/")
    return f"{bucket.url}/films"


@pytest.fixture
def requests(monkeypatch):
    """The S3 operations of this process. Once `allowed` more were made, the others fail."""

    class Requests(list):
        allowed = float("inf")

    made, call = Requests(), BaseClient._make_api_call

    def noting(client, operation, parameters):
        made.append(operation)
        made.allowed -= 1
        if made.allowed < 0:
            raise EndpointConnectionError(endpoint_url="http://127.0.0.1")
        return call(client, operation, parameters)

    monkeypatch.setattr(BaseClient, "_make_api_call", noting)
    yield made
    made.allowed = float("inf")


def test_a_bucket_scans_as_its_folder_does(bucket, tmp_path):
    media.write_video(tmp_path / "Harbour (2019)/Season 1/Harbour S01E01 é#?%20+.mkv")
    media.write_video(tmp_path / "Harbour (2019)/Season 1/Harbour S01E02.mp4")
    media.write_picture(tmp_path / "Harbour (2019)/poster.jpg")
    for path in (".hidden/a/b.mkv", "Harbour (2019)/notes.xyz", "Harbour (2019)/S01E03.mkv"):
        media.write_bytes(tmp_path / path, b"no video")
    bucket.put_folder(tmp_path, "tv shows/")
    scan(tmp_path, "show", "local")
    scan(f"{bucket.url}/tv shows", "show", "remote")

    def listed(library):
        rows = files("--library", library).items()
        return {path: {**row, "id": 0, "item_id": 0, "library": ""} for path, row in rows}

    assert listed("remote") == listed("local")
    assert len(listed("remote")) == 6


def test_an_unchanged_rescan_is_one_list_request(films, requests, monkeypatch):
    scan(films, "movie")
    requests.clear()
    monkeypatch.setattr("ister.jobs.run.Run.decode", lambda *_, **__: pytest.fail("It read"))
    scan(films, "movie")
    assert requests == ["ListObjectsV2"]


def test_a_moved_object_keeps_its_ids_and_a_replaced_one_is_read_again(bucket, films, tmp_path):
    scan(films, "movie")
    before = files()
    bucket.move(f"films/{FILMS[0]}", "films/Gamma (1999)/Gamma (1999).mkv")
    longer = media.write_video(tmp_path / "longer.mkv", seconds=2).read_bytes()
    bucket.put(f"films/{FILMS[1]}", longer)
    bucket.delete(f"films/{FILMS[2]}")
    scan(films, "movie")
    after = files()
    moved = after["Gamma (1999)/Gamma (1999).mkv"]
    assert (moved["id"], moved["item_id"]) == (before[FILMS[0]]["id"], before[FILMS[0]]["item_id"])
    assert after[FILMS[1]]["duration_ms"] > before[FILMS[1]]["duration_ms"]
    assert after[FILMS[2]]["state"] == "missing"
    assert len(after) == 3


@pytest.mark.parametrize("pages_ahead", [1, 20])
def test_a_failure_in_mid_listing_marks_nothing_missing(films, requests, monkeypatch, pages_ahead):
    scan(films, "movie")
    monkeypatch.setattr(s3, "PAGE_KEYS", 1)
    monkeypatch.setattr(s3_listing, "PAGES_AHEAD", pages_ahead)
    for allowed in range(9 if pages_ahead == 1 else 3):
        requests.allowed = allowed
        output = run("scan", "--quick", "--json")
        assert ("Could not connect" in output) == (requests.allowed < 0)
        assert [row["state"] for row in files().values()] == ["ok"] * 3


def test_a_missing_bucket_is_reported_and_changes_nothing(films):
    scan(films, "movie")
    Directory.objects.filter(location=films).update(location="s3://no-such-bucket/films")
    assert "The bucket does not exist" in run("scan", "--quick", "--json", "--confirm-gone")
    assert [row["state"] for row in files().values()] == ["ok"] * 3


def test_a_game_tree_is_sized_and_gets_no_rows(bucket, tmp_path):
    marker = media.write_sfo(tmp_path / "ps3/Race (2010)/PS3_GAME/PARAM.SFO")
    for number in range(5):
        media.write_bytes(marker.parent / f"USRDIR/{number}/data.bin", b"0123456789")
    bucket.put_folder(tmp_path)
    scan(bucket.url, "game")
    tree = GameTree.objects.get()
    assert (tree.file_count, tree.size_bytes) == (6, 50 + marker.stat().st_size)
    assert File.objects.count() == 1


def test_media_and_a_cache_on_s3_are_served(bucket, tmp_path, data_dir, server, admin, monkeypatch):
    (data_dir / "ister.toml").write_text(f'cache_location = "{bucket.url}"')
    film = media.write_video(tmp_path / FILMS[0], seconds=3, subtitles=["eng"]).read_bytes()
    bucket.put_folder(tmp_path, "films/")
    scan(f"{bucket.url}/films", "movie", quick=False)
    client, file = server.as_user(admin), File.objects.get()
    reply = client.get(f"/mediaFile/{file.pk}/download", {"Range": "bytes=10-99"})
    assert (reply.status, reply.body) == (206, film[10:100])
    cache = own_directory(DirectoryPurpose.CACHE)
    stream = Stream.objects.get(type="subtitle")
    assert stream.text_directory == cache
    assert b"-->" in bucket.get(f"{cache.location.rpartition('/')[2]}/{stream.text_path}")
    assert client.get(f"/images/{Image.objects.get().pk}/download?width=160").status == 200
    assert not (data_dir / "cache").exists()
    later = timezone.now() + 2 * cache_cleanup.GRACE
    monkeypatch.setattr(timezone, "now", lambda: later)
    bucket.put(f"{cache.location.rpartition('/')[2]}/stale")
    assert "stale" in cache_cleanup.clean_cache(dry_run=False).paths
    assert bucket.get(f"films/{FILMS[0]}") == film


def test_a_use_renews_a_cached_file_on_s3(bucket, monkeypatch):
    bucket.put("thumbnail", b"pixels")
    source = Source(StorageSpec(StorageKind.S3, bucket.url), "thumbnail")
    storage = open_storage(source.spec)
    written_ns = storage.stat(source.path).mtime_ns
    time.sleep(1)  # S3 counts whole seconds.
    monkeypatch.setattr(streaming_cache, "MARK_EVERY_S", -1)
    assert streaming_cache.mark_stored_used(source)
    assert storage.stat(source.path).mtime_ns > written_ns
    assert bucket.get("thumbnail") == b"pixels"
    assert not streaming_cache.mark_stored_used(source._replace(path="absent"))


def test_local_copies_stay_within_their_room(bucket, data_dir, requests):
    (data_dir / "ister.toml").write_text(
        f"local_copies_gib = {2500 / 2**30:.12f}\n[s3.default]\npresigned_urls = false"
    )
    for name, size in {"a": 1000, "b": 1000, "c": 1000, "huge": 3000}.items():
        bucket.put(name, name[0].encode() * size)

    def downloads(*names):
        requests.clear()
        for name in names:
            with open_copy(Source(bucket.storage().spec, name), 10_000) as copy:
                assert copy.read() == bucket.get(name)
        return requests.count("GetObject") - len(names)

    assert downloads("a", "b", "a", "c", "huge") == 4
    assert downloads("a", "c") == 0
    assert sum(path.stat().st_size for path in (data_dir / "copies").iterdir()) == 2000
    bucket.put("a", b"z" * 1000)
    assert downloads("a") == 1


LOCATIONS = {
    "a prefix": ("S3://media/My Films/", "s3://media/My Films", "My Films", False),
    "a key is no URL": ("s3://media/a%20b#1?", "s3://media/a%20b#1?", "a%20b#1?", False),
    "a bucket": ("s3://media.mkv", "s3://media.mkv", "media.mkv", False),
    "one object": ("s3://media/a/Film.mkv", "s3://media/a/Film.mkv", "Film", True),
}


@pytest.mark.parametrize(("typed", "text", "name", "single"), LOCATIONS.values(), ids=LOCATIONS)
def test_locations(typed, text, name, single):
    location = parse_location(typed)
    assert (location.text, location.name, location.single_file) == (text, name, single)


def test_keys_in_a_location_and_unknown_connections_are_refused():
    with pytest.raises(IsterError, match="s3://bucket/prefix"):
        parse_location("s3://key:secret@host/bucket")
    with pytest.raises(IsterError, match=r"Add \[s3.nas\]"):
        run("library", "add", "Films", "s3://media", "--type", "movie", "--connection", "nas")


def test_a_single_object_gets_its_sidecars(bucket, tmp_path):
    for stem in ("clip", "other"):
        media.write_video(tmp_path / f"{stem}.mp4")
        media.write_picture(tmp_path / f"{stem}.jpg")
    bucket.put_folder(tmp_path, "v/")
    run("scan", f"{bucket.url}/v/clip.mp4", "--type", "movie", "--quick")
    assert (sorted(files()), Image.objects.count()) == (["clip.jpg", "clip.mp4"], 1)

"""The S3 storage: listings, ranged reads, connections and errors."""

import os
import random

import pytest

from ister.storage import s3, s3_client, s3_listing
from ister.storage.base import EntryKind, StorageKind, StorageSpec
from ister.storage.blocks import BLOCK_BYTES
from ister.storage.config import S3Connection
from ister.storage.names import join
from tests.support.s3 import IS_REAL

KEYS = [
    *("top.mkv", "a/1", "a/2", "a b/1", "a b/c/1", "a.b", "a0/1", "a/b/c/d/1", "a/b/z", "empty/"),
    *("é #?%+/ü &.mp3", "twin/1", "odd//1", "z/", "z/1", "z/2", "z/3", "z/4", "z/5", "z/y/1"),
    *(f"a/pruned/{number}/file" for number in range(9)),
]


def walk(lister, top=""):
    found, pending = {}, [top]
    while pending:
        found[folder] = sorted(lister(folder := pending.pop()))
        inner = [e.name for e in found[folder] if e.kind is EntryKind.FOLDER and e.name != "pruned"]
        pending += [join(folder, name) for name in reversed(inner)]
    return found


def test_looking_ahead_lists_what_folder_by_folder_does(bucket, monkeypatch):
    for key in KEYS:
        bucket.put(f"media/{key}", b"" if key.endswith("/") else b"x")
    bucket.put("media/twin", b"")
    bucket.put("media-other/1")
    storage = bucket.storage("media")
    expected = walk(storage.list)
    names = ["a", "a b", "a.b", "a0", "empty", "odd", "top.mkv", "twin", "z", "é #?%+"]
    assert [entry.name for entry in expected[""]] == names
    assert [entry.kind for entry in expected["odd"]] == [EntryKind.REFUSED]
    for page_keys, pages in [(1000, 20), (2, 1), (3, 2), (5, 3)]:
        monkeypatch.setattr(s3, "PAGE_KEYS", page_keys)
        monkeypatch.setattr(s3_listing, "PAGES_AHEAD", pages)
        for top in ("", "a"):
            found = walk(storage.tree_lister(top, lambda path: path.endswith("pruned")), top)
            assert found == {p: e for p, e in expected.items() if top in ("", p.split("/")[0])}
    assert storage.measure("a/pruned")[:2] == (9, 9)
    assert storage.stat("é #?%+/ü &.mp3") == expected["é #?%+"][0]
    assert storage.stat("a").kind is EntryKind.FOLDER


@pytest.mark.parametrize("presigned", ["false", "true"])
def test_a_stream_reads_what_a_file_would(bucket, data_dir, presigned):
    (data_dir / "ister.toml").write_text(f"[s3.nas]\npresigned_urls = {presigned}")
    chance = random.Random(1)
    data = chance.randbytes(9 * BLOCK_BYTES + 17)
    bucket.put("a b+é.bin", data)
    storage = bucket.storage(connection="nas")
    with storage.open("a b+é.bin") as stream:
        for _ in range(40):
            start, length = chance.randrange(len(data) + 9), chance.choice([1, 999, 300_000])
            stream.seek(start)
            assert stream.read(length) == data[start : start + length]
        stream.seek(0)
        assert stream.read() == data
    assert b"".join(storage.payload("a b+é.bin").chunks(5, 300_000)) == data[5:300_000]


def test_a_failed_presigned_url_is_left_to_boto3(bucket, monkeypatch):
    bucket.put("film", b"bytes")
    monkeypatch.setattr(
        bucket.client, "generate_presigned_url", lambda *_: f"{bucket.endpoint}/no/no"
    )
    with bucket.storage().open("film") as stream:
        assert stream.read() == b"bytes"
    with pytest.raises(FileNotFoundError), bucket.storage().open("nothing", 5) as stream:
        stream.read()


def test_two_versions_are_never_mixed(bucket):
    bucket.put("film", b"a" * 3 * BLOCK_BYTES)
    with bucket.storage().open("film") as stream:
        stream.read(1)
        bucket.put("film", b"b" * 3 * BLOCK_BYTES)
        stream.seek(-1, os.SEEK_END)
        with pytest.raises(OSError, match="changed"):
            stream.read(1)


def test_only_a_missing_object_is_not_found(bucket):
    with pytest.raises(FileNotFoundError):
        bucket.storage().stat("nothing")
    elsewhere = s3.S3Storage(StorageSpec(StorageKind.S3, "s3://no-such-bucket"))
    for attempt in (elsewhere.stat, elsewhere.list):
        with pytest.raises(OSError, match="bucket does not exist") as caught:
            attempt("film.mkv")
        assert not isinstance(caught.value, FileNotFoundError)
    with pytest.raises(OSError, match=r"Add \[s3.nas\]"):
        bucket.storage(connection="nas").list("")


@pytest.mark.skipif(not IS_REAL, reason="moto accepts any keys")
def test_wrong_keys_are_named(bucket, data_dir):
    (data_dir / "ister.toml").write_text('[s3.nas]\naccess_key_id="test"\nsecret_access_key="no"')
    with pytest.raises(PermissionError, match="refused the keys"):
        bucket.storage(connection="nas").list("")


@pytest.mark.parametrize("opted_in", [False, True])
def test_keys_come_from_the_instance_only_on_request(monkeypatch, opted_in):
    asked = []
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.setattr(
        "botocore.credentials.InstanceMetadataProvider.load", lambda _: asked.append(True)
    )
    with pytest.raises(PermissionError, match="no S3 keys"):
        s3_client.client_for(S3Connection(region="test", instance_role=opted_in))
    assert bool(asked) == opted_in

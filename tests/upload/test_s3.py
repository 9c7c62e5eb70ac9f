import os

import pytest

from ister.storage.s3 import S3Storage
from tests.support.catalog import files, run, run_jobs
from upload import finish
from upload.models import UploadFile
from upload.staging import staging_of

PART = 5 * 2**20
A, B = "Amélie (2001)/A+B 100%.mkv", "B.mkv"


@pytest.fixture
def films(bucket, place_at, monkeypatch):
    monkeypatch.setenv("ISTER_UPLOAD_CHUNK_MIB", "5")
    return place_at("movie", f"{bucket.url}/films")


def unfinished(bucket):
    return bucket.client.list_multipart_uploads(Bucket=bucket.name).get("Uploads", [])


def test_parts_in_any_order_and_a_client_that_goes_on(films, bucket):
    data = os.urandom(2 * PART + 3)
    upload = films.start({A: data, B: b""})
    assert upload.chunk(A, 2 * PART, data[-3:]).json()["receivedBytes"] == 3
    assert upload.chunk(A, 2 * PART, b"xxx").json()["receivedBytes"] == 3
    assert [upload.chunk(A, offset, b"x").status for offset in (0, 1)] == [400, 400]
    upload.chunk(A, 0, data[:PART])
    early = upload.complete(A)
    assert (early.status, early.json()["receivedBytes"]) == (409, PART)
    assert [file["completedParts"] for file in upload.state()["files"]] == [[1, 3], []]
    upload.chunk(A, PART, data[PART:-3])
    assert [upload.complete(path).json()["status"] for path in (A, A, B)] == ["COMPLETED"] * 3
    assert (bucket.get(f"films/{A}"), bucket.get(f"films/{B}")) == (data, b"")
    assert films.preview([A])["entries"][0]["status"] == "EXISTS"
    assert upload.session["files"][0]["targetPath"] == f"{bucket.url}/films/{A}"
    run_jobs("walk")
    assert (set(files()), unfinished(bucket)) == ({A, B}, [])


def test_only_overwrite_replaces(films, bucket):
    upload = films.start({B: b"new"})
    bucket.put(f"films/{B}", b"old")
    assert (upload.send(B), bucket.get(f"films/{B}"), unfinished(bucket)) == ("SKIPPED", b"old", [])
    films.upload({B: b"new"}, overwrite=True)
    assert bucket.get(f"films/{B}") == b"new"


def test_complete_after_a_kill_between_the_bucket_and_the_commit(films):
    upload = films.start([B])
    upload.chunk(B, 0, b"x")
    file = UploadFile.objects.get()
    handle = file.handle
    staging_of(films.directory).place(file, False)
    UploadFile.objects.update(handle=handle)
    assert upload.complete(B).json()["status"] == "COMPLETED"


def test_an_abort_during_an_outage_is_cleaned_up_later(films, bucket, monkeypatch):
    def fail(*_, **__):
        raise OSError("offline")

    upload = films.start([B])
    upload.chunk(B, 0, b"x")
    with monkeypatch.context() as outage:
        outage.setattr(S3Storage, "client", property(fail))
        assert upload.complete(B).status == 503
        assert upload.abort().json()["status"] == "ABORTED"
    assert len(unfinished(bucket)) == 1
    finish.clean_up()
    assert (unfinished(bucket), bucket.keys()) == ([], [])


def test_a_multipart_upload_that_the_bucket_dropped_starts_over(films, bucket):
    upload = films.start([B])
    upload.chunk(B, 0, b"x")
    (pending,) = unfinished(bucket)
    address = {"Bucket": bucket.name, "Key": pending["Key"], "UploadId": pending["UploadId"]}
    bucket.client.abort_multipart_upload(**address)
    lost = upload.complete(B)
    assert (lost.status, lost.json()["receivedBytes"]) == (409, 0)
    assert (upload.send(B), bucket.get(f"films/{B}")) == ("COMPLETED", b"x")


def test_the_command_sends_parts(films, bucket, tmp_path):
    (tmp_path / B).write_bytes(data := os.urandom(PART + 1))
    run("upload", tmp_path / B, "--to", films.client.url, "--token", films.client.token)
    assert bucket.get(f"films/{B}") == data

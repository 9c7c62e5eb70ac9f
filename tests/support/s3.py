"""Buckets on the server that AWS_ENDPOINT_URL names if ISTER_TEST_S3 is set, else on moto."""

import logging
import os
import secrets
from contextlib import contextmanager
from functools import cache

from ister.jobs import decoders
from ister.storage import s3_client
from ister.storage.base import StorageKind, StorageSpec
from ister.storage.config import S3Connection
from ister.storage.s3 import S3Storage

IS_REAL = bool(os.environ.get("ISTER_TEST_S3"))


class Bucket:
    def __init__(self):
        self.name = f"ister-{secrets.token_hex(6)}"
        self.url = f"s3://{self.name}"
        self.endpoint = os.environ["AWS_ENDPOINT_URL"]
        self.client = s3_client.client_for(S3Connection())
        self.client.create_bucket(Bucket=self.name)

    def storage(self, prefix="", connection=None):
        location = f"{self.url}/{prefix}".rstrip("/")
        return S3Storage(StorageSpec(StorageKind.S3, location, connection=connection))

    def put(self, key, data=b"x"):
        self.client.put_object(Bucket=self.name, Key=key, Body=data)

    def put_folder(self, folder, prefix=""):
        for path in folder.rglob("*"):
            if path.is_file():
                self.put(f"{prefix}{path.relative_to(folder)}", path.read_bytes())

    def get(self, key):
        return self.client.get_object(Bucket=self.name, Key=key)["Body"].read()

    def delete(self, key):
        self.client.delete_object(Bucket=self.name, Key=key)

    def move(self, key, new_key):
        source = {"Bucket": self.name, "Key": key}
        self.client.copy_object(Bucket=self.name, Key=new_key, CopySource=source)
        self.delete(key)

    def keys(self):
        pages = self.client.get_paginator("list_objects_v2").paginate(Bucket=self.name)
        return [found["Key"] for page in pages for found in page.get("Contents", ())]

    def empty(self):
        for key in self.keys():
            self.delete(key)


@contextmanager
def new_bucket():
    if not IS_REAL:
        _start_moto()
    bucket = Bucket()
    yield bucket
    bucket.empty()


@cache
def _start_moto():
    """It then stays the endpoint, also of the decoder processes that tests share."""
    os.environ["S3_IGNORE_SUBDOMAIN_BUCKETNAME"] = "true"  # Or nas.lan would be the bucket "nas".
    from moto.server import ThreadedMotoServer

    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    os.environ["AWS_ENDPOINT_URL"] = f"http://127.0.0.1:{server.get_host_and_port()[1]}"
    s3_client.cached_client.cache_clear()
    decoders.stop_idle()

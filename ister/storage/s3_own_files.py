"""Saving Ister's own files to S3, through django-storages: typed, and in parts when large."""

from functools import lru_cache
from typing import Any

from django.conf import settings
from storages.backends.s3 import S3Storage

from ister.storage.config import S3Connection
from ister.storage.s3_client import client_options, new_session


@lru_cache(maxsize=8)
def own_files(connection: S3Connection, bucket: str) -> S3Storage:
    if not settings.configured:  # A decoder process has no settings, and needs none.
        settings.configure()

    class OnConnection(S3Storage):
        def _create_session(self) -> Any:
            return new_session(connection)

    return OnConnection(
        bucket_name=bucket,
        endpoint_url=connection.endpoint_url,
        region_name=connection.region,
        client_config=client_options(connection),
    )

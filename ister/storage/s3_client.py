"""boto3 clients for named connections, and their errors as OSError."""

import errno
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import lru_cache
from typing import Any

import boto3
import botocore.session
from botocore import UNSIGNED, exceptions
from botocore.config import Config
from botocore.parsers import ResponseParserError
from botocore.utils import parse_timestamp
from urllib3.exceptions import HTTPError

from ister.logs import one_line
from ister.storage.config import S3Connection

CONNECT_TIMEOUT_S = 5
STALL_TIMEOUT_S = 30
ATTEMPTS = 3
_KEPT_CONNECTIONS = 64
_WRONG_KEYS = "S3 refused the keys. Correct them"
_DENIED = "S3 denied access. Check the keys and the bucket's policy"
_MEANINGS = {
    "NoSuchKey": (errno.ENOENT, "No such object"),
    "404": (errno.ENOENT, "No such object"),
    "NoSuchBucket": (errno.ENXIO, "The bucket does not exist. Check its name and the endpoint"),
    "InvalidAccessKeyId": (errno.EACCES, _WRONG_KEYS),
    "SignatureDoesNotMatch": (errno.EACCES, _WRONG_KEYS),
    "AccessDenied": (errno.EACCES, _DENIED),
    "403": (errno.EACCES, _DENIED),
    "RequestTimeTooSkewed": (errno.EACCES, "S3 refused this machine's time. Set its clock"),
}
_creating = threading.Lock()


def client_for(connection: S3Connection) -> Any:
    """Return the connection's client, which threads may share."""
    with _creating, s3_errors():
        return cached_client(connection)


@contextmanager
def s3_errors() -> Iterator[None]:
    """Turn boto3's errors into OSError. Only a missing object is a FileNotFoundError."""
    try:
        yield
    except exceptions.ClientError as error:
        code, message = error_code(error), error.response.get("Error", {}).get("Message") or ""
        other = (errno.EIO, one_line(f"S3 answered {code} {message}".strip()))
        raise OSError(*_MEANINGS.get(code, other)) from error
    except exceptions.NoCredentialsError as error:
        problem = (
            "There are no S3 keys. Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or describe "
            "the connection in ister.toml"
        )
        raise OSError(errno.EACCES, problem) from error
    except (exceptions.BotoCoreError, ResponseParserError, HTTPError) as error:
        raise OSError(errno.EIO, one_line(f"S3 failed: {error}")[:300]) from error


def error_code(error: BaseException | None) -> str:
    """Return S3's own code, such as NoSuchUpload, also of an OSError from `s3_errors`."""
    if isinstance(error, exceptions.ClientError):
        return str(error.response.get("Error", {}).get("Code", ""))
    return error_code(error.__cause__) if error else ""


def _new_session(connection: S3Connection) -> boto3.Session:
    core = botocore.session.Session(profile=connection.profile)
    if not connection.instance_role:
        core.get_component("credential_provider").remove("iam-role")
    core.get_component("response_parser_factory").set_parser_defaults(timestamp_parser=_instant)
    session = boto3.Session(
        connection.access_key_id, connection.secret_access_key, botocore_session=core
    )
    if not connection.anonymous and session.get_credentials() is None:
        raise exceptions.NoCredentialsError
    return session


def _client_options(connection: S3Connection) -> Config:
    return Config(
        defaults_mode="legacy",  # "auto" would ask the metadata address for the region.
        signature_version=UNSIGNED if connection.anonymous else "s3v4",
        s3={"addressing_style": "path"} if connection.path_style else None,
        connect_timeout=CONNECT_TIMEOUT_S,
        read_timeout=STALL_TIMEOUT_S,
        retries={"mode": "standard", "total_max_attempts": ATTEMPTS},
        max_pool_connections=_KEPT_CONNECTIONS,
        # Many servers reject the checksums that boto3 adds by default.
        request_checksum_calculation="when_required",
        response_checksum_validation="when_required",
    )


@lru_cache(maxsize=32)
def cached_client(connection: S3Connection) -> Any:
    session, options = _new_session(connection), _client_options(connection)
    try:
        return session.client(
            "s3", connection.region, endpoint_url=connection.endpoint_url, config=options
        )
    except ValueError as error:
        problem = "The S3 endpoint is no valid URL. It must start with http:// or https://"
        raise OSError(errno.EINVAL, problem) from error


@lru_cache(maxsize=8)
def own_files(connection: S3Connection, bucket: str) -> Any:
    """Return what saves Ister's own files: typed, and in parts when large."""
    from django.conf import settings
    from storages.backends.s3 import S3Storage

    if not settings.configured:  # A decoder process has no settings, and needs none.
        settings.configure()

    class OnConnection(S3Storage):
        def _create_session(self) -> Any:
            return _new_session(connection)

    return OnConnection(
        bucket_name=bucket,
        endpoint_url=connection.endpoint_url,
        region_name=connection.region,
        client_config=_client_options(connection),
    )


def _instant(text: Any) -> datetime:
    """botocore's parser takes most of the time of a listing."""
    try:
        return datetime.fromisoformat(text)
    except (TypeError, ValueError):
        return parse_timestamp(text)

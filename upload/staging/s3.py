"""One multipart upload for each file, and one part for each chunk."""

from collections.abc import Iterable
from contextlib import suppress
from tempfile import SpooledTemporaryFile
from typing import Any, cast
from uuid import UUID

from ister.catalog.models import Directory
from ister.catalog.sources import storage_of
from ister.datafolder import subfolder
from ister.media.formats import format_of
from ister.storage.base import EntryKind, describe
from ister.storage.s3 import S3Storage
from ister.storage.s3_client import error_code, s3_errors
from upload.models import UploadFile
from upload.staging.base import BlockedError, BytesLostError, Occupant, Staging

SPOOLED_IN_MEMORY_BYTES = 1024 * 1024
# An object names its upload in this metadata key, which makes completing safe to repeat.
_STAMP = "ister-upload"


class S3Staging(Staging):
    has_parts = True

    def __init__(self, directory: Directory) -> None:
        self._storage = cast(S3Storage, storage_of(directory))

    def list_folder(self, folder: str) -> dict[str, Occupant]:
        return {
            entry.name: Occupant.FOLDER if entry.kind is EntryKind.FOLDER else Occupant.FILE
            for entry in self._storage.list(folder)
        }

    def is_writable(self) -> bool:
        try:
            return not self._storage.connection.anonymous
        except OSError:
            return False

    def write(self, file: UploadFile, offset: int, blocks: Iterable[bytes]) -> str:
        # boto3 reads a body twice: to sign it, and to send it.
        with SpooledTemporaryFile(SPOOLED_IN_MEMORY_BYTES, dir=str(subfolder())) as chunk:
            for block in blocks:
                chunk.write(block)
            chunk.seek(0)
            if not file.handle:
                started = self._call("create_multipart_upload", file, **_description(file))
                _keep_handle(file, started["UploadId"])
            number = offset // file.chunk_size + 1
            part = self._call(
                "upload_part", file, UploadId=file.handle, PartNumber=number, Body=chunk
            )
        return part["ETag"]

    def place(self, file: UploadFile, overwrite: bool) -> bool:
        stamp = self._stamp_at(file)
        placed = stamp == _stamp(file)
        if not placed and (overwrite or stamp is None):
            placed = self._assemble(file, {} if overwrite else {"IfNoneMatch": "*"})
            placed = placed or self._stamp_at(file) == _stamp(file)
        if placed:
            _keep_handle(file, "")
        else:
            self._abort(file)
        return placed

    def discard(self, session_id: UUID) -> None:
        for file in list(UploadFile.objects.filter(session=session_id).exclude(handle="")):
            self._abort(file)

    def _assemble(self, file: UploadFile, condition: dict[str, str]) -> bool:
        parts = file.parts.order_by("number").values_list("number", "etag")
        listed = {"Parts": [{"PartNumber": number, "ETag": etag} for number, etag in parts]}
        if file.size and not file.handle:
            raise BytesLostError
        try:
            if file.size:
                whole = {"UploadId": file.handle, "MultipartUpload": listed}
                self._call("complete_multipart_upload", file, **whole, **condition)
            else:
                self._call("put_object", file, Body=b"", **_description(file), **condition)
        except OSError as error:
            if condition and error_code(error) == "NotImplemented":
                return self._assemble(file, {})
            if error_code(error) == "PreconditionFailed":
                return False
            if file.handle:
                # Ceph calls a lost upload an internal error, so ask whether it is there.
                self._call("list_parts", file, UploadId=file.handle, MaxParts=1)
            raise
        return True

    def _stamp_at(self, file: UploadFile) -> str | None:
        """Return which upload made the object at the file's target; None if there is none."""
        try:
            metadata = self._call("head_object", file).get("Metadata", {})
        except FileNotFoundError:
            return None
        return next((value for key, value in metadata.items() if key.lower() == _STAMP), "")

    def _abort(self, file: UploadFile) -> None:
        if file.handle:
            with suppress(BytesLostError):
                self._call("abort_multipart_upload", file, UploadId=file.handle)
            _keep_handle(file, "")

    def _call(self, operation: str, file: UploadFile, **arguments: Any) -> Any:
        address = {"Bucket": self._storage.bucket, "Key": self._storage.key_of(file.path)}
        try:
            with s3_errors():
                return getattr(self._storage.client, operation)(**address, **arguments)
        except OSError as error:
            # As after a rule of the bucket removed the upload.
            if "UploadId" in arguments and error_code(error) in ("NoSuchUpload", "NoSuchKey"):
                _keep_handle(file, "")
                raise BytesLostError from error
            if error_code(error) == "InvalidPart":
                raise BytesLostError from error
            if error_code(error) in ("KeyTooLongError", "EntityTooLarge"):
                raise BlockedError(describe(error)) from error
            raise


def _stamp(file: UploadFile) -> str:
    return f"{file.session_id}/{file.pk}"


def _description(file: UploadFile) -> dict[str, Any]:
    return {"ContentType": format_of(file.path).mime_type, "Metadata": {_STAMP: _stamp(file)}}


def _keep_handle(file: UploadFile, upload_id: str) -> None:
    """Store a multipart upload's id at once, as it could not be aborted without it."""
    file.handle = upload_id
    file.save(update_fields=["handle"])

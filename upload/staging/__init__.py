"""Where a file's bytes wait until they are all there."""

from ister.catalog.models import Directory
from ister.storage.base import StorageKind
from upload.staging.base import Staging
from upload.staging.local import LocalStaging


def staging_of(directory: Directory) -> Staging:
    if directory.kind == StorageKind.LOCAL:
        return LocalStaging(directory.location)
    from upload.staging.s3 import S3Staging  # Loads boto3.

    return S3Staging(directory)

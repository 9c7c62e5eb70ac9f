"""Uploads that are under way, or ended lately."""

from uuid import uuid4

from django.db import models
from django.db.models import Q
from django.utils import timezone

from ister.catalog.fields import Choice, ExactText
from ister.catalog.models import Directory
from upload.messages import FileStatus, Kind, SessionStatus


class UploadSession(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid4)
    directory = models.ForeignKey(Directory, models.CASCADE, related_name="uploads")
    overwrite = models.BooleanField()
    status = Choice(SessionStatus, default=SessionStatus.ACTIVE.value)
    started_at = models.DateTimeField(default=timezone.now)
    active_at = models.DateTimeField(default=timezone.now)
    turn = models.IntegerField(default=0)  # Each resume raises it, which shuts earlier senders out.
    swept = models.BooleanField(default=False)  # It has ended, and its staged bytes are gone.

    @property
    def holder(self) -> str:
        return f"upload/{self.pk}"


class UploadFile(models.Model):
    session = models.ForeignKey(UploadSession, models.CASCADE, db_index=False, related_name="files")
    directory = models.ForeignKey(Directory, models.CASCADE, db_index=False, related_name="+")
    relative_path = models.TextField()  # As the client spelt it.
    path = ExactText()  # Relative to the directory.
    kind = Choice(Kind)
    size = models.BigIntegerField()
    chunk_size = models.BigIntegerField()
    received_bytes = models.BigIntegerField(default=0)
    status = Choice(FileStatus, default=FileStatus.PENDING.value)
    # No other upload may aim at the path. A completed marker keeps this until it is in place.
    claimed = models.BooleanField(default=True)
    # How the storage knows the staged bytes: a multipart upload's id, or a part file's mtime.
    handle = models.TextField(default="")
    crc32 = models.BigIntegerField(null=True)  # Of the received bytes, unless they are in parts.

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["directory", "path"], condition=Q(claimed=True), name="one_claim"
            )
        ]
        indexes = [models.Index(fields=["session", "status"], name="upload_file_status")]


class UploadPart(models.Model):
    """A stored chunk of a file in S3. Not every server can list these."""

    file = models.ForeignKey(UploadFile, models.CASCADE, db_index=False, related_name="parts")
    number = models.IntegerField()
    etag = models.TextField()
    crc32 = models.BigIntegerField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["file", "number"], name="one_part")]

"""What is on disk."""

import msgspec
from django.db import models
from django.db.models import Q
from django.utils import timezone

from ister.catalog.fields import Choice, ExactText, sparse_index
from ister.catalog.kinds import FileRole, FileState, StreamType
from ister.catalog.models.libraries import Directory
from ister.media.facts import Facts
from ister.media.formats import Medium

# Raising it has every file read again. An index names it, so that takes a migration.
READ_VERSION = 2
FIRST_REVISION = 1
_FACTS = msgspec.json.Decoder(Facts)
_NO_FACTS = Facts()


def decode_facts(text: str | None) -> Facts:
    return _FACTS.decode(text) if text else _NO_FACTS


def playlist_path(file_id: int) -> str:
    """Return the path of a playlist's folder: unlike any real one, and unchanged by a move."""
    return f"/{file_id}"


# The folders of playlists. Unlike `is_playlist`, their paths are in an index.
PLAYLIST_FOLDERS = Q(path__gte="/", path__lt="0")


class Folder(models.Model):
    """A folder, with "" as the root's path; or a playlist, whose children are lines."""

    directory = models.ForeignKey(Directory, models.CASCADE, db_index=False, related_name="folders")
    parent = models.ForeignKey("self", models.CASCADE, null=True, related_name="children")
    path = ExactText()
    name = models.TextField()
    sort_name = ExactText()
    is_playlist = models.BooleanField(default=False)
    is_mount = models.BooleanField(default=False)
    missing = models.BooleanField(default=False)  # Gone or `hidden`: no interface shows it.
    hidden = models.BooleanField(default=False)  # By an ignore file.
    ignore_rules = models.TextField(default="")  # A digest of the ignore files in and above it.
    error = models.TextField(default="")  # Why it could not be listed or fetched.
    # A digest of the last listing, which spares an unchanged folder any other query.
    signature = models.TextField(default="")
    # The path of the folder that this one is registered with: a disc's album, a film for Subs.
    group_folder = ExactText(default="")
    needs_register = models.BooleanField(default=False)
    needs_sidecars = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["directory", "path"], name="one_folder")]
        indexes = [
            models.Index(fields=["directory", "group_folder"], name="folder_group"),
            models.Index(
                fields=["directory", "id"], name="folder_register", condition=Q(needs_register=True)
            ),
            models.Index(
                fields=["directory", "id"], name="folder_sidecars", condition=Q(needs_sidecars=True)
            ),
        ]


class File(models.Model):
    directory = models.ForeignKey(Directory, models.CASCADE, related_name="files")
    folder = models.ForeignKey(Folder, models.CASCADE, db_index=False, related_name="files")
    path = ExactText()
    sort_name = ExactText()
    role = Choice(FileRole)
    medium = Choice(Medium)
    size = models.BigIntegerField(default=0)
    mtime_ns = models.BigIntegerField(default=0)
    inode = models.BigIntegerField(default=0)
    # Grows when the bytes change, not on a move.
    revision = models.IntegerField(default=FIRST_REVISION)
    state = Choice(FileState, default=FileState.OK.value)
    cause = models.TextField(default="")  # A short code to group reasons by.
    reason = models.TextField(default="")
    added_at = models.DateTimeField(default=timezone.now)
    missing_since = models.DateTimeField(null=True)

    facts_json = models.TextField(null=True)
    duration_ms = models.BigIntegerField(null=True)
    blurhash = models.TextField(null=True)  # Of a picture.
    registered = models.BooleanField(default=False)  # Its links follow from its path and facts.

    # The version of each stage that last finished this revision; 0 if none has.
    read_version = models.SmallIntegerField(default=0)
    crop_version = models.SmallIntegerField(default=0)
    stills_version = models.SmallIntegerField(default=0)
    subtitles_version = models.SmallIntegerField(default=0)
    segments_version = models.SmallIntegerField(default=0)
    blurhash_version = models.SmallIntegerField(default=0)

    class Meta:
        indexes = [
            models.Index(fields=["folder", "sort_name"], name="file_in_folder"),
            models.Index(fields=["mtime_ns"], name="file_by_mtime"),
            sparse_index("missing_since", "file_missing"),
            models.Index(
                fields=["cause", "state", "directory", "id"],
                name="file_troubled",
                condition=Q(cause__gt=""),
            ),
            # These spare each scan a look at every row.
            models.Index(
                fields=["directory", "id"],
                name="file_unread",
                condition=Q(read_version__lt=READ_VERSION),
            ),
            models.Index(
                fields=["directory", "role"],
                name="file_playlist",
                condition=Q(role=FileRole.PLAYLIST.value),
            ),
        ]

    def __str__(self) -> str:
        return self.path

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def facts(self) -> Facts:
        return decode_facts(self.facts_json)


STAGE_STAMPS = tuple(field.name for field in File._meta.fields if field.name.endswith("_version"))


class Stream(models.Model):
    """A stream inside `file`, or in a subtitle or audio file that belongs to it, its `sidecar`.

    The sidecar of VobSub subtitles is the .idx file; their pictures are in the .sub of that name.
    """

    file = models.ForeignKey(File, models.CASCADE, related_name="streams")
    index = models.IntegerField()
    type = Choice(StreamType)
    codec = models.TextField()
    language = models.TextField(null=True)
    script = models.TextField(null=True)  # "Hant"
    region = models.TextField(null=True)  # "BR", "419"
    title = models.TextField(null=True)
    width = models.IntegerField(null=True)
    height = models.IntegerField(null=True)
    channels = models.IntegerField(null=True)
    sample_rate = models.IntegerField(null=True)
    bit_rate = models.BigIntegerField(null=True)
    default = models.BooleanField(default=False)
    forced = models.BooleanField(default=False)
    sdh = models.BooleanField(default=False)
    sidecar = models.ForeignKey(File, models.CASCADE, null=True, db_index=False, related_name="+")
    sidecar_index = models.IntegerField(default=0)  # Which of the sidecar's own streams it is.
    crop = models.JSONField(null=True)  # [x, y, width, height]
    # Where an embedded text stream was extracted to, as UTF-8 SRT.
    text_directory = models.ForeignKey(
        Directory, models.SET_NULL, null=True, db_index=False, related_name="+"
    )
    text_path = models.TextField(null=True)
    extraction_failed = models.BooleanField(default=False)

    class Meta:
        indexes = [sparse_index("sidecar", "stream_sidecar")]


class GameTree(models.Model):
    """The folder of a PS3 or Steam game, which has one file row: its marker."""

    marker = models.OneToOneField(File, models.CASCADE, related_name="tree")
    path = models.TextField()  # Relative to the directory.
    size_bytes = models.BigIntegerField()
    file_count = models.IntegerField()
    cover_path = models.TextField(null=True)
    mtime_ns = models.BigIntegerField()


class Line(models.Model):
    """An entry of a playlist: a file of the catalog, or a URL."""

    folder = models.ForeignKey(Folder, models.CASCADE, db_index=False, related_name="lines")
    position = models.IntegerField()
    target = models.TextField()  # What a refresh matches on. May hold credentials.
    title = models.TextField()
    sort_name = ExactText()
    file = models.ForeignKey(File, models.CASCADE, null=True, db_index=False, related_name="lines")
    medium = Choice(Medium)
    mime_type = models.TextField()
    is_hls = models.BooleanField(default=False)
    size = models.BigIntegerField(null=True)
    duration_ms = models.BigIntegerField(null=True)
    subtitle = models.TextField(null=True)
    # It was named by a public host, so it may not lead to a private address.
    public_only = models.BooleanField(default=False)

    class Meta:
        indexes = [
            models.Index(fields=["folder", "position"], name="line_in_folder"),
            sparse_index("file", "line_file"),
        ]

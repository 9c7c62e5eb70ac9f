"""The BlurHash stages: picture files, covers inside other files, and Ister's own pictures."""

from django.db.models import OuterRef, QuerySet, Subquery

from ister.catalog.changes import changing
from ister.catalog.kinds import DirectoryPurpose, FileState
from ister.catalog.models import File, Image, Library
from ister.catalog.nodes import reachable_directories
from ister.db import bulk
from ister.media.formats import Medium
from scanning.analysis.decoder_calls import BlurHashCall
from scanning.analysis.sweeps import Row, Sweep

BLURHASH_VERSION = 1


class _HashSweep(Sweep[Row]):
    stamp, version = "blurhash_version", BLURHASH_VERSION
    batch_size = 8

    def record(self, results: list[tuple[Row, str | None]]) -> None:
        bulk.update(self.rows().model, ["blurhash"], [(text, row.pk) for row, text in results])


class PictureFileSweep(_HashSweep[File]):
    """Hashes picture files: each once, however many items show it."""

    def rows(self) -> QuerySet[File]:
        return self.present_files().filter(medium=Medium.IMAGE)

    def call(self, row: File) -> BlurHashCall:
        return BlurHashCall(self.source(row.path, row.size))

    def begin_pass(self) -> None:
        hashed = self.rows().filter(blurhash_version__gte=self.version)
        late = Image.objects.filter(file__in=hashed.values("pk"), blurhash_version__lt=self.version)
        if self.directory and (item_ids := set(late.values_list("item", flat=True))):
            with changing(self.directory.library_id) as change:
                change.items |= item_ids if _copy_hashes(late) else set()

    def record(self, results: list[tuple[File, str | None]]) -> None:
        super().record(results)
        _copy_hashes(Image.objects.filter(file__in=[file.pk for file, _ in results]))


def _copy_hashes(images: QuerySet[Image]) -> int:
    of_file = File.objects.filter(pk=OuterRef("file")).values("blurhash")
    return images.filter(directory=None).update(
        blurhash=Subquery(of_file), blurhash_version=BLURHASH_VERSION
    )


class _ImageSweep(_HashSweep[Image]):
    content_columns = ("file", "file__revision", "directory", "path")
    library_column = "item__library"


class EmbeddedCoverSweep(_ImageSweep):
    def rows(self) -> QuerySet[Image]:
        return (
            Image.objects.filter(embedded=True, directory=None)
            .filter(file__directory=self.directory, file__state=FileState.OK)
            .select_related("file")
        )

    def call(self, row: Image) -> BlurHashCall:
        assert row.file is not None
        return BlurHashCall(self.source(row.file.path, row.file.size), embedded=True)


class StoredPictureSweep(_ImageSweep):
    """Hashes stills, downloads and uploads, in every store that this node reaches."""

    def rows(self) -> QuerySet[Image]:
        stores = reachable_directories().exclude(purpose=DirectoryPurpose.LIBRARY)
        switches = Library.objects.values_list("pk", "disabled_stages")
        off = [library_id for library_id, disabled in switches if "blurhash" in disabled]
        stored = Image.objects.filter(directory__in=stores, path__isnull=False, dismissed=False)
        return stored.exclude(item__library__in=off).select_related("directory")

    def call(self, row: Image) -> BlurHashCall:
        assert row.path is not None
        return BlurHashCall(self.source(row.path, None, row.directory))

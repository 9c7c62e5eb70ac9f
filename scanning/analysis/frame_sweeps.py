"""The crop and stills stages. Whichever reaches a file first also does the other's work on it."""

from dataclasses import dataclass
from typing import NamedTuple

from django.db.models import Exists, OuterRef, Q, QuerySet

from ister.catalog.kinds import FileState, ImageType, ItemKind, Origin, StreamType
from ister.catalog.models import Directory, File, Image, ItemFile, Stream
from ister.catalog.stores import derived_path, store
from ister.jobs import todo
from ister.media.formats import Medium
from scanning.analysis.orders import FramesFound, FramesOrder
from scanning.analysis.sweeps import Sweep

CROP_VERSION = 1
STILLS_VERSION = 1


class _Still(NamedTuple):
    item_id: int
    directory: Directory
    path: str


@dataclass(frozen=True, slots=True)
class _Kept:
    stream_index: int
    crop: list[int]
    stills: list[_Still]


def stills() -> QuerySet[Image]:
    return Image.objects.filter(origin=Origin.GUESS, file__isnull=False, path__isnull=False)


def _links() -> QuerySet[ItemFile]:
    kinds = (ItemKind.MOVIE, ItemKind.EPISODE)
    return ItemFile.objects.filter(is_extra=False, item__kind__in=kinds)


class _FramesSweep(Sweep[File]):
    def __init__(self, directory: Directory | None) -> None:
        super().__init__(directory)
        library = directory.library if directory else None
        self._disabled = library.disabled_stages if library else []
        self._item_ids: dict[int, list[int]] = {}

    def rows(self) -> QuerySet[File]:
        video = Stream.objects.filter(file=OuterRef("pk"), type=StreamType.VIDEO)
        return self.present_files().filter(Exists(video), medium=Medium.VIDEO)

    def order(self, row: File) -> FramesOrder:
        links = []
        if "stills" not in self._disabled and row.stills_version < STILLS_VERSION:
            links = list(_links().filter(file=row).order_by("start_ms"))
        self._item_ids[row.pk] = [link.item_id for link in links]
        crop = None
        if row.crop_version >= CROP_VERSION:
            crop = row.streams.filter(crop__isnull=False).values_list("crop", flat=True).first()
        slices_ms = [(link.start_ms, link.duration_ms) for link in links]
        return FramesOrder(self.source(row.path, row.size), slices_ms, crop)

    def keep(self, row: File, result: FramesFound) -> _Kept:
        kept = []
        for item_id, jpeg in zip(self._item_ids[row.pk], result.stills, strict=True):
            if jpeg is not None:
                path = derived_path("stills", row.pk, row.revision, f"-{item_id}.jpg")
                kept.append(_Still(item_id, store(path, jpeg), path))
        return _Kept(result.stream_index, result.crop, kept)

    def record(self, results: list[tuple[File, _Kept | None]]) -> None:
        for file, kept in results:
            row = File.objects.filter(pk=file.pk)
            if "crop" not in self._disabled:
                row.update(crop_version=CROP_VERSION)
                if kept:
                    video = file.streams.filter(type=StreamType.VIDEO, index=kept.stream_index)
                    video.update(crop=kept.crop)
            if self._item_ids[file.pk]:
                row.update(stills_version=STILLS_VERSION)
                _record_stills(file, kept.stills if kept else [])
        # `crop` makes stills too, possibly after `stills` and its followers have finished.
        if any(kept and kept.stills for _, kept in results):
            todo.request("cache_blurhash")


class CropSweep(_FramesSweep):
    stamp, version = "crop_version", CROP_VERSION


class StillsSweep(_FramesSweep):
    stamp, version = "stills_version", STILLS_VERSION

    def rows(self) -> QuerySet[File]:
        return super().rows().filter(Exists(_links().filter(file=OuterRef("pk"))))

    def begin_pass(self) -> None:
        """Reopen the files of items whose still came from a file that is gone or not theirs."""
        here = stills().filter(file__directory=self.directory, selected=False, dismissed=False)
        own = _links().filter(item=OuterRef("item"), file=OuterRef("file"))
        spare = _links().filter(item=OuterRef("item"), file__state=FileState.OK)
        lost = here.filter(~Exists(own) | Exists(spare) & ~Q(file__state=FileState.OK))
        for image in lost:
            File.objects.filter(Q(links__item=image.item_id) | Q(images=image)).update(
                stills_version=0
            )
            image.delete()


def _record_stills(file: File, made: list[_Still]) -> None:
    """An item has one still. Its row is reused, so that an admin's choice about it stands."""
    items = _links().filter(file=file).values_list("item", flat=True)
    made = [still for still in made if still.item_id in items]
    for item_id, directory, path in made:
        image = stills().filter(item=item_id).select_related("file").first()
        if image is None:
            image = Image(item_id=item_id, type=ImageType.BACKGROUND, origin=Origin.GUESS)
        elif image.file and image.file != file and image.file.state == FileState.OK:
            continue  # Another part or edition of the film gave it.
        image.file, image.directory, image.path = file, directory, path
        image.blurhash, image.blurhash_version = None, 0
        image.save()
    outdated = stills().filter(file=file, selected=False, dismissed=False)
    outdated.exclude(item__in=[still.item_id for still in made]).delete()

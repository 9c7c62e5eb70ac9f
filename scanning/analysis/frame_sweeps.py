"""The crop and stills stages. Whichever reaches a file first also does the other's work on it."""

from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet

from ister.catalog.kinds import FileState, ImageType, ItemKind, Origin, StreamType
from ister.catalog.models import Directory, File, Image, ItemFile, Stream
from ister.catalog.stores import derived_path, store
from ister.db import bulk
from ister.jobs import todo
from ister.media.formats import Medium
from ister.media.hdr import DOLBY_VISION
from scanning.analysis.decoder_calls import FramesCall, FramesFound
from scanning.analysis.sweeps import Sweep

CROP_VERSION = 1
STILLS_VERSION = 1
_IN_OWN_COLOURS = Q(file__facts_json__contains=f'"hdr":"{DOLBY_VISION}"')


class _Still(NamedTuple):
    item_id: int
    file_id: int
    directory_id: int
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
    def __init__(self, directory: Directory | None, *, in_foreground: bool = False) -> None:
        super().__init__(directory, in_foreground=in_foreground)
        library = directory.library if directory else None
        self._disabled = library.disabled_stages if library else []
        # Both by the file's id.
        self._wanting_stills: dict[int, list[ItemFile]] = defaultdict(list)
        self._known_crops: dict[int, list[int]] = {}

    def rows(self) -> QuerySet[File]:
        video = Stream.objects.filter(file=OuterRef("pk"), type=StreamType.VIDEO)
        return self.present_files().filter(Exists(video), medium=Medium.VIDEO)

    def begin_page(self, rows: list[File]) -> None:
        if "stills" not in self._disabled:
            due = [row.pk for row in rows if row.stills_version < STILLS_VERSION]
            links = _links().filter(file__among=due).exclude(_IN_OWN_COLOURS)
            for link in links.order_by("start_ms"):
                self._wanting_stills[link.file_id].append(link)
        cropped = [row.pk for row in rows if row.crop_version >= CROP_VERSION]
        streams = Stream.objects.filter(crop__isnull=False)
        self._known_crops = dict(bulk.select(streams, "file", cropped, "file", "crop"))

    def call(self, row: File) -> FramesCall:
        slices_ms = [(link.start_ms, link.duration_ms) for link in self._wanting_stills[row.pk]]
        source = self.source(row.path, row.size)
        return FramesCall(source, slices_ms, self._known_crops.get(row.pk))

    def keep(self, row: File, result: FramesFound) -> _Kept:
        kept = []
        for link, jpeg in zip(self._wanting_stills[row.pk], result.stills, strict=True):
            if jpeg is not None:
                path = derived_path("stills", row.pk, row.revision, f"-{link.item_id}.jpg")
                kept.append(_Still(link.item_id, row.pk, store(path, jpeg).pk, path))
        return _Kept(result.stream_index, result.crop, kept)

    def record(self, results: list[tuple[File, _Kept | None]]) -> None:
        file_ids = [file.pk for file, _ in results]
        if "crop" not in self._disabled:
            crops = {(file.pk, kept.stream_index): kept.crop for file, kept in results if kept}
            _record_crops(file_ids, crops)
        made = [still for _, kept in results if kept for still in kept.stills]
        _record_stills([pk for pk in file_ids if self._wanting_stills[pk]], made)
        if made:  # `crop` makes stills too, possibly after `stills` and its followers finished.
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
        links = ItemFile.objects.filter(item=OuterRef("item"), is_extra=False)
        # Two queries, since under an OR neither could be planned as a join.
        strayed = here.filter(~Exists(links.filter(file=OuterRef("file"))))
        replaceable = here.exclude(file__state=FileState.OK).filter(
            Exists(links.filter(file__state=FileState.OK))
        )
        # Earlier versions took stills from these.
        miscoloured = here.filter(_IN_OWN_COLOURS)
        for image in {*strayed, *replaceable, *miscoloured}:
            givers = ItemFile.objects.filter(item=image.item_id).values_list("file", flat=True)
            with transaction.atomic():
                File.objects.filter(pk__among=[image.file_id, *givers]).update(stills_version=0)
                image.delete()


def _record_crops(file_ids: list[int], crops: dict[tuple[int, int], list[int]]) -> None:
    """Store the crops, which are keyed by the file's id and the stream's index."""
    videos = Stream.objects.filter(type=StreamType.VIDEO)
    rows = [
        (crops[file_id, index], pk)
        for file_id, index, pk in bulk.select(videos, "file", file_ids, "file", "index", "pk")
        if (file_id, index) in crops
    ]
    bulk.update(Stream, ["crop"], rows)
    File.objects.filter(pk__among=file_ids).update(crop_version=CROP_VERSION)


def _record_stills(file_ids: list[int], made: list[_Still]) -> None:
    """Store one still for each item. Its row is reused, to keep an admin's choice about it."""
    linked = set(bulk.select(_links(), "file", file_ids, "item", "file"))
    made = [still for still in made if (still.item_id, still.file_id) in linked]
    item_ids = {still.item_id for still in made}
    stored = bulk.select(stills(), "item", item_ids, "item", "pk", "file", "file__state")
    row_ids = {item_id: pk for item_id, pk, _, _ in stored}
    # A film's still keeps coming from the same part or edition.
    givers = {item_id: file_id for item_id, _, file_id, state in stored if state == FileState.OK}
    chosen = [s for s in made if givers.setdefault(s.item_id, s.file_id) == s.file_id]

    renewed = [
        (*still, None, 0, row_ids[still.item_id]) for still in chosen if still.item_id in row_ids
    ]
    bulk.update(Image, [*_Still._fields, "blurhash", "blurhash_version"], renewed)
    outdated = stills().filter(file__among=file_ids, selected=False, dismissed=False)
    outdated.exclude(item__among=[still.item_id for still in chosen]).delete()
    new = [still for still in chosen if still.item_id not in row_ids]
    bulk.insert(Image, _Still._fields, new, type=ImageType.BACKGROUND.value, origin=Origin.GUESS)
    File.objects.filter(pk__among=file_ids).update(stills_version=STILLS_VERSION)

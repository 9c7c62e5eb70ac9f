"""What an admin can say about intros and outros. The caller checks that it is an admin."""

from django.db import transaction
from django.db.models import QuerySet

from ister.catalog.changes import changing_item
from ister.catalog.kinds import ItemKind, SegmentType
from ister.catalog.models import File, Item, ItemFile, Segment
from ister.errors import IsterError
from ister.jobs import todo
from scanning.models import DetectionOptOut


@transaction.atomic
def set_mark(link: ItemFile, kind: SegmentType, start_ms: int, end_ms: int) -> Segment:
    """Set a mark that no detection changes. Times count from the start of the file."""
    if not 0 <= start_ms < end_ms:
        raise IsterError("A mark must start at 0 or later, and end after it starts.")
    duration_ms = link.file.duration_ms
    if duration_ms is not None and end_ms > duration_ms:
        raise IsterError(f"The file ends at {duration_ms / 1000:.3f} s. End the mark by then.")
    return _decide(link, kind, start_ms=start_ms, end_ms=end_ms, removed=False)


def remove_mark(link: ItemFile, kind: SegmentType) -> None:
    """Say that there is no such theme here. No detection brings it back."""
    _decide(link, kind, start_ms=0, end_ms=0, removed=True)


def reset_mark(link: ItemFile, kind: SegmentType) -> None:
    """Forget what an admin said, and detect again."""
    with changing_item(link.item_id):
        marks = Segment.objects.filter(item=link.item_id, type=kind, manual=True)
        # Also those of the episode's former files, which this one would inherit.
        others = link.item.links.filter(file__missing_since=None).exclude(pk=link.pk).values("file")
        marks.exclude(file__in=others).delete()
        _detect_again(File.objects.filter(pk=link.file_id))


def is_detection_on(show: Item) -> bool:
    return not DetectionOptOut.objects.filter(show=show).exists()


def switch_detection(show: Item, *, on: bool) -> None:
    """Switch detection for a show. Off drops detected marks, not an admin's; on searches."""
    if show.kind != ItemKind.SHOW:
        raise IsterError(f"{show} is no show. Detection is switched for a whole show.")
    with changing_item(show.pk):
        if not on:
            DetectionOptOut.objects.get_or_create(show=show)
            Segment.objects.filter(item__parent__parent=show, manual=False).delete()
        elif DetectionOptOut.objects.filter(show=show).delete()[0]:
            _detect_again(File.objects.filter(links__item__parent__parent=show))


def _decide(link: ItemFile, kind: SegmentType, **values: int) -> Segment:
    if link.item.kind != ItemKind.EPISODE or link.is_extra:
        raise IsterError(f"{link.file} is no episode. Only episodes have intros and outros.")
    with changing_item(link.item_id):
        return Segment.objects.update_or_create(
            {**values, "manual": True}, file_id=link.file_id, item_id=link.item_id, type=kind.value
        )[0]


def _detect_again(files: QuerySet[File]) -> None:
    files.update(segments_version=0)
    for directory_id in set(files.values_list("directory", flat=True)):
        todo.request("segments", directory_id)

"""Format 2 counts positions from an item's own start, and queues a film part by part."""

from collections import defaultdict

from django.db.models import F

from ister.db import bulk


def move_positions(apps):
    ItemFile, WatchStatus, PlayQueue, QueueEntry = (
        apps.get_model("catalog", name)
        for name in ("ItemFile", "WatchStatus", "PlayQueue", "QueueEntry")
    )
    edition = F("edition").asc(nulls_first=True)
    links = ItemFile.objects.filter(is_extra=False)
    links = links.order_by(edition, "part", "file__sort_name", "file")
    count_from_own_start(links, WatchStatus, PlayQueue)
    give_parts_their_entries(links, PlayQueue, QueueEntry)


def count_from_own_start(links, WatchStatus, PlayQueue):
    """A position in a track or chapter was in the time of the file that it shares."""
    later = (
        links.filter(item__kind__in=("track", "chapter"), start_ms__gt=0).order_by().values("item")
    )
    starts = defaultdict(dict)
    # A play that names no file was of the first one that is there.
    for item_id, file_id, start_ms, state in links.filter(item__in=later).values_list(
        "item", "file", "start_ms", "file__state"
    ):
        starts[item_id][file_id] = start_ms
        if state == "ok":
            starts[item_id].setdefault(None, start_ms)

    def moved(position_ms, item_id, file_id):
        own = starts[item_id]
        start_ms = own.get(file_id, own.get(None, next(iter(own.values()))))
        return position_ms and max(position_ms - start_ms, 0)

    plays = WatchStatus.objects.filter(item__in=later)
    rows = plays.values_list("pk", "progress_ms", "item", "file")
    bulk.update(WatchStatus, ("progress_ms",), [(moved(*row), pk) for pk, *row in rows])
    for queue in PlayQueue.objects.filter(current__item__in=later).select_related("current"):
        playing = queue.current.item_id, queue.media_file_id
        queue.progress_ms = moved(queue.progress_ms, *playing)
        queue.anchor_position_ms = moved(queue.anchor_position_ms, *playing)
        queue.save()


def give_parts_their_entries(links, PlayQueue, QueueEntry):
    """A film in parts had one entry in a queue."""
    in_parts = links.filter(item__kind="movie", part__gt=1).order_by().values("item")
    for entry in list(QueueEntry.objects.filter(item__in=in_parts, part=0)):
        own = list(links.filter(item=entry.item_id, file__state="ok"))
        parts = {link.file_id: link.part for link in own if link.edition == own[0].edition}
        first, *others = sorted(set(parts.values())) or [0]
        if not (first and others):
            continue
        entries = QueueEntry.objects.filter(queue=entry.queue_id)
        position = entries.get(pk=entry.pk).position
        entries.filter(position__gt=position).update(position=F("position") + len(others))
        entries.filter(pk=entry.pk).update(part=first)
        for offset, part in enumerate(others, 1):
            added = QueueEntry.objects.create(
                queue_id=entry.queue_id,
                item_id=entry.item_id,
                part=part,
                position=position + offset,
            )
            files = [file_id for file_id in parts if parts[file_id] == part]
            PlayQueue.objects.filter(current=entry, media_file_id__in=files).update(current=added)

"""Asking for podcast episodes, which must be downloaded before they can play."""

from ister.catalog.kinds import ItemKind
from ister.catalog.models import PlayQueue
from ister.catalog.queries.stretches import present_links
from ister.jobs import todo

DOWNLOAD_STAGE = "podcast_download"


def request_download(episode_id: int) -> None:
    """Have an episode fetched, unless it is there or on its way."""
    underway = todo.pending_jobs().filter(stage=DOWNLOAD_STAGE, subject=str(episode_id))
    if not (present_links(None).filter(item=episode_id).exists() or underway.exists()):
        todo.request(DOWNLOAD_STAGE, subject=episode_id)


def episodes_on_their_way() -> set[int]:
    subjects = todo.due_jobs().filter(stage=DOWNLOAD_STAGE).values_list("subject", flat=True)
    return set(map(int, subjects))


def request_upcoming(queue: PlayQueue) -> None:
    """Have the queue's current and next item fetched, if they are podcast episodes."""
    if queue.current is None:
        return
    upcoming = queue.entries.filter(position__gte=queue.current.position).order_by("position")
    for item_id, kind in upcoming.values_list("item", "item__kind")[:2]:
        if kind == ItemKind.PODCAST_EPISODE:
            request_download(item_id)

"""Several devices of one user, through the real front."""

from concurrent.futures import ThreadPoolExecutor

from ister.catalog.models import QueueEntry, WatchStatus
from tests.api.conftest import Shelf
from tests.playback.conftest import new_audiobook, new_player


def test_heartbeats_at_once_grow_a_queue_once_and_leave_one_row(server):
    ann = new_player("ann")
    book, _ = new_audiobook(Shelf("book"), "B", 120)
    queue = ann.queue("BOOK", book)
    device = server.as_user(ann.user)

    def beat(second):
        position = {"progressInMilliseconds": 30 * 600_000 + 10_000 + second * 1000}
        entry = {"id": queue["id"], "playQueueItemId": queue["playQueueItems"][30]["id"]}
        query = ann.text("updatePlayQueue", "{ id }", **entry, **position)
        return device.post("/graphql", {"query": query}).json()

    with ThreadPoolExecutor(8) as devices:
        replies = list(devices.map(beat, range(8)))
    assert replies == [{"data": {"updatePlayQueue": {"id": queue["id"]}}}] * 8
    assert (QueueEntry.objects.count(), WatchStatus.objects.count()) == (100, 1)

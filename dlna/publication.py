"""What players are shown now, kept in step with the catalog."""

import asyncio
import logging
import time
import uuid
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from hashlib import blake2b
from pathlib import Path

from dlna.config import DlnaConfig
from dlna.content import index_files
from dlna.content.files import TooLargeError
from dlna.content.index import Index
from dlna.content.libraries import SharedLibrary
from dlna.content.rebuilding import update_index_apart
from dlna.content.tree import Tree
from dlna.content.updating import Order, update_index
from dlna.models import Bookmark
from dlna.threads import READS, WRITES
from ister import __version__, idling
from ister.datafolder import kept_value, subfolder, write_privately

# Rests between readings of a library, in units of the time that the last one took.
REST_ONCE_SETTLED = 1  # Counted from its last change.
REST_WHILE_CHANGING = 9  # So a long scan or analysis costs a tenth of a core.
REST_AFTER_FAILURE_S = 30.0
LARGE_LOADS_AT_ONCE = 2
MAX_OPENING_WAIT_S = 3.0  # A library that takes longer appears when it has been read.

logger = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True, eq=False)
class Snapshot:
    """What players see. A change makes a new one, so replies can be cached by it."""

    tree: Tree
    update_id: int
    bookmarks_ms: Mapping[str, int]


@dataclass(frozen=True, slots=True)
class _Loaded:
    index: Index
    library: SharedLibrary
    settings: DlnaConfig
    lenders: Sequence[SharedLibrary] = ()  # All that were shared, if it borrows files.
    is_recalled: bool = False  # From the last run, and not yet compared with the catalog.


@dataclass(slots=True)
class Pace:
    """When a library that has changed may be read again."""

    read_s: float = 0
    read_at: float = 0
    changed_at: float = 0
    behind_at: float = 0  # The first change since it was read.
    revision: int = 0

    def allows(self, revision: int, now: float) -> bool:
        if revision != self.revision:
            if self.behind_at <= self.read_at:
                self.behind_at = now
            self.revision, self.changed_at = revision, now
        # One new file is several changes in a row, which a slow reading should take in together.
        paused_at = min(self.changed_at + self.read_s // 3, self.behind_at + self.read_s)
        is_rested = now >= max(self.read_at + self.read_s * REST_WHILE_CHANGING, paused_at)
        settled_at = max(self.changed_at, self.read_at) + self.read_s * REST_ONCE_SETTLED
        return is_rested or now >= settled_at

    @contextmanager
    def reading(self) -> Iterator[None]:
        began = time.monotonic()
        yield
        self.read_at = time.monotonic()
        self.read_s = self.read_at - began


class Publication:
    def __init__(self, on_update: Callable[[int], None]) -> None:
        self.snapshot = Snapshot(Tree(()), 0, {})
        self._on_update = on_update
        self._libraries: Sequence[SharedLibrary] = ()
        self._loaded: dict[int, _Loaded] = {}
        # A small change need not wait for the rest that the last large one has earned.
        self._small_paces: dict[int, Pace] = defaultdict(Pace)
        self._large_paces: dict[int, Pace] = defaultdict(Pace)
        self._far_behind: set[int] = set()
        self._loading: dict[int, asyncio.Task[None]] = {}
        self._loading_large = asyncio.Semaphore(LARGE_LOADS_AT_ONCE)
        self._is_open = False
        self._publishing = asyncio.Lock()
        idling.holders.add(self)

    async def open(self, libraries: Sequence[SharedLibrary], settings: DlnaConfig) -> None:
        """Publish the cached and the quickly read libraries, so that a player's old ids work."""
        self._libraries = libraries
        bookmarks = Bookmark.objects.values_list("resource_id", "position_ms")
        self.snapshot = Snapshot(Tree(()), 0, await READS.run(dict, bookmarks))
        recalled = await asyncio.to_thread(index_files.recall, libraries, settings)
        for library, index in recalled.items():
            self._loaded[library.pk] = _Loaded(index, library, settings, is_recalled=True)
        await self.follow(libraries, settings)
        if self._loading:
            await asyncio.wait(self._loading.values(), timeout=MAX_OPENING_WAIT_S)
        self._is_open = True
        await self._publish()

    async def follow(self, libraries: Sequence[SharedLibrary], settings: DlnaConfig) -> None:
        """Withdraw unshared libraries at once, and start reading the changed ones."""
        self._libraries = libraries
        if self._loaded.keys() - {library.pk for library in libraries}:
            await self._publish()
        self._loading = {pk: task for pk, task in self._loading.items() if not task.done()}
        for library in libraries:
            if library.pk not in self._loading and self._is_due(library, settings):
                self._loading[library.pk] = asyncio.create_task(self._renew(library, settings))

    def release(self) -> None:
        self.snapshot.tree.forget_listings()

    def close(self) -> None:
        for task in self._loading.values():
            task.cancel()

    async def set_bookmark(self, resource_id: str, position_ms: int) -> None:
        await WRITES.run(
            Bookmark.objects.update_or_create,
            resource_id=resource_id,
            defaults={"position_ms": position_ms},
        )
        old = self.snapshot
        self.snapshot = Snapshot(
            old.tree, old.update_id, {**old.bookmarks_ms, resource_id: position_ms}
        )

    def _is_due(self, library: SharedLibrary, settings: DlnaConfig) -> bool:
        small, large = (
            paces[library.pk].allows(library.revision, time.monotonic())
            for paces in (self._small_paces, self._large_paces)
        )
        if not (large if library.pk in self._far_behind else small):
            return False
        loaded = self._loaded.get(library.pk)
        if loaded is None or (loaded.library, loaded.settings) != (library, settings):
            return True
        return loaded.is_recalled or loaded.lenders not in ((), self._libraries)

    async def _renew(self, library: SharedLibrary, settings: DlnaConfig) -> None:
        others, old = self._libraries, self._loaded.get(library.pk)
        order = Order(library, settings)
        if old:
            order = order._replace(path=old.index.path, may_be_restored=old.is_recalled)
        try:
            if (path := await self._update(order)) is None:
                return
            index = old.index if old and old.index.path == path else Index(path)
            lenders = others if await asyncio.to_thread(index.borrows) else ()
        except Exception:  # The other libraries, and this one's last state, stay on view.
            logger.exception("DLNA cannot read the library %s", library.name)
            for pace in self._small_paces[library.pk], self._large_paces[library.pk]:
                pace.read_s, pace.read_at = REST_AFTER_FAILURE_S, time.monotonic()
            return
        if old and old.index is not index:
            index_files.remove_when_unused(old.index)
        self._loaded[library.pk] = _Loaded(index, library, settings, lenders)
        if self._is_open:
            await self._publish()

    async def _update(self, order: Order) -> Path | None:
        """Return the index's file, or None if the change is large and must wait."""
        library = order.library
        if library.pk not in self._far_behind:
            with suppress(TooLargeError), self._small_paces[library.pk].reading():
                return await READS.run(update_index, order, only_small=True)
            self._far_behind.add(library.pk)
            if not self._large_paces[library.pk].allows(library.revision, time.monotonic()):
                return None
        async with self._loading_large:
            with self._large_paces[library.pk].reading():
                path = await update_index_apart(order)
        self._far_behind.discard(library.pk)
        return path

    async def _publish(self) -> None:
        async with self._publishing:
            shown = [self._loaded[each.pk] for each in self._libraries if each.pk in self._loaded]
            self._loaded = {loaded.library.pk: loaded for loaded in shown}
            content = [(x.library, x.settings, x.lenders) for x in shown]
            update_id = await asyncio.to_thread(_update_id_for, repr((__version__, content)))
            tree = Tree([loaded.index for loaded in shown])
            self.snapshot = Snapshot(tree, update_id, self.snapshot.bookmarks_ms)
            self._on_update(update_id)


def unique_device_name() -> str:
    return kept_value("dlna_udn", lambda: f"uuid:{uuid.uuid4()}")


def _update_id_for(content: str) -> int:
    """Return the SystemUpdateID: that of the last run for the same content, or else the next."""
    digest = blake2b(content.encode(), digest_size=16).hexdigest()
    number, _, last_digest = kept_value("dlna_update_id", lambda: "0").partition(" ")
    update_id = int(number) if number.isdecimal() else 0
    if digest != last_digest:
        update_id = (update_id + 1) % 2**32
        with suppress(OSError):  # On a full disk, changes are still shown.
            write_privately(subfolder() / "dlna_update_id", f"{update_id} {digest}")
    return update_id

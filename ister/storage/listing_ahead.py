"""Listing the folders that a walk comes to next, on threads, where each listing mostly waits."""

import builtins
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor

from ister.storage.base import FOLDER_KINDS, Entry
from ister.storage.names import join

MAX_LISTINGS_AHEAD = 256


class ListingAhead:
    """Expects a walk that goes depth first, by name. Any other order is only slower."""

    def __init__(
        self,
        list_folder: Callable[[str], list[Entry]],
        is_pruned: Callable[[str], bool],
        at_once: int,
    ) -> None:
        self._list_folder = list_folder
        self._is_pruned = is_pruned
        self._at_once = at_once
        self._pool = ThreadPoolExecutor(at_once, "listing")  # Its threads end when it is dropped.
        self._coming: list[str] = []  # The next one is last.
        self._begun: dict[str, Future[list[Entry]]] = {}

    def list(self, folder: str) -> list[Entry]:
        if self._coming[-1:] == [folder]:
            self._coming.pop()
        begun = self._begun.pop(folder, None)
        entries = begun.result() if begun else self._list_folder(folder)
        self._coming += self._subfolders(folder, entries)
        for path in reversed(self._coming[-2 * self._at_once :]):
            if path not in self._begun and len(self._begun) < MAX_LISTINGS_AHEAD:
                self._begun[path] = self._pool.submit(self._list_folder, path)
        return entries

    def _subfolders(self, folder: str, entries: builtins.list[Entry]) -> builtins.list[str]:
        paths = [join(folder, entry.name) for entry in entries if entry.kind in FOLDER_KINDS]
        return sorted((path for path in paths if not self._is_pruned(path)), reverse=True)

"""What goes with a file that was added on its own: its sidecars, or the files that it lists."""

import posixpath
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache, lru_cache

from ister.catalog.identity import normalize
from ister.media.facts import UnreadableError
from ister.media.formats import Medium, extension_of, format_of
from ister.net import urls
from ister.net.errors import StatusError, TooLargeError
from ister.storage.base import FOLDER_KINDS, Entry, Storage, StorageKind
from ister.storage.names import join, legible
from ister.storage.source import Source, open_storage

_PICTURE_SUFFIXES = ("", "-poster", "-cover", "-thumb", "-fanart")
_TEXTS = ("nfo", "lrc", "txt")
_LISTED_MEDIA = (Medium.VIDEO, Medium.AUDIO, Medium.IMAGE, Medium.SUBTITLE, Medium.PLAYLIST)


def lister(storage: Storage) -> Callable[[str], list[Entry]]:
    """Return what lists a single file's folder, and those below, with nothing else in it."""
    chosen = _Companions(storage)
    chosen.add("", storage.list("")[0])
    return lambda folder: list(chosen.by_folder.get(folder, {}).values())


class _Companions:
    def __init__(self, storage: Storage) -> None:
        self._root = posixpath.dirname(storage.spec.location)
        self._is_local = storage.spec.kind == StorageKind.LOCAL
        self._spec = replace(storage.spec, location=self._root, single_file=False)
        # What another library holds stays there, where it may be closed.
        others = (f"{root}/" for root in storage.spec.link_roots)
        self._others = tuple(root for root in others if root.startswith(f"{self._root}/"))
        self._by_stem = cache(self._list_by_stem)
        self.by_folder: dict[str, dict[str, Entry]] = {}

    def add(self, folder: str, entry: Entry) -> None:
        pending = [(folder, entry)]
        while pending:
            folder, entry = pending.pop()
            held = self.by_folder.setdefault(folder, {})
            if entry.name not in held:
                held[entry.name] = entry
                medium = None if entry.kind in FOLDER_KINDS else format_of(entry.name).medium
                if medium is Medium.PLAYLIST and self._is_local:
                    pending += self._listed_in(folder, entry)
                elif medium in (Medium.VIDEO, Medium.AUDIO):
                    pending += [(folder, one) for one in self._sidecars_of(folder, entry.name)]

    def _list_by_stem(self, folder: str) -> dict[str, list[Entry]]:
        """Return a folder's entries under their names, and under each part before a dot."""
        found: dict[str, list[Entry]] = {}
        # A server may hand out a file and refuse to list its folder.
        with suppress(PermissionError, StatusError, TooLargeError):
            for entry in open_storage(self._spec).list(folder):
                parts = _key(entry.name).split(".")
                for count in range(len(parts)):
                    found.setdefault(".".join(parts[: count + 1]), []).append(entry)
        return found

    def _sidecars_of(self, folder: str, name: str) -> Iterator[Entry]:
        stem, beside = _key(name).rpartition(".")[0], self._by_stem(folder)
        for suffix in _PICTURE_SUFFIXES:
            for entry in beside.get(stem + suffix, ()):
                medium = format_of(entry.name).medium
                is_namesake = _key(entry.name).rpartition(".")[0] == stem + suffix
                describes = medium is Medium.IMAGE or extension_of(entry.name) in _TEXTS
                if medium is Medium.SUBTITLE or (is_namesake and describes):
                    yield entry

    def _listed_in(self, folder: str, playlist: Entry) -> Iterator[tuple[str, Entry]]:
        from scanning.playlists.local_files import spellings

        path, root = join(folder, playlist.name), f"{self._root.rstrip('/')}/"
        for written in _local_entries(Source(self._spec, path, playlist.size), playlist.mtime_ns):
            for named in spellings(root + path, written):
                is_inside = named.startswith(root) and not named.startswith(self._others)
                if is_inside and format_of(named).medium in _LISTED_MEDIA:
                    yield from self._way_to("", named.removeprefix(root).split("/"))

    def _way_to(self, folder: str, names: list[str]) -> list[tuple[str, Entry]]:
        """Return the file with the folders that lead to it, or nothing if it is not there."""
        name, *rest = names
        alike = [e for e in self._by_stem(folder).get(_key(name), ()) if _key(e.name) == _key(name)]
        entry = max(alike, key=lambda one: one.name == name, default=None)
        if entry is None or (entry.kind in FOLDER_KINDS) != bool(rest):
            return []
        below = self._way_to(join(folder, entry.name), rest) if rest else []
        return [(folder, entry), *below] if below or not rest else []


@lru_cache(maxsize=16)
def _local_entries(source: Source, _mtime_ns: int) -> tuple[str, ...]:
    from scanning.playlists.loading import Address, read_text
    from scanning.playlists.parsing import parse_playlist

    try:
        entries = parse_playlist(read_text(Address(source.path, source=source)).content).entries
    except (PermissionError, UnreadableError):
        return ()  # The playlists stage says why.
    named = (written for entry in entries for written in (entry.target, entry.subtitle))
    return tuple(written for written in named if written and not urls.is_remote(written))


def _key(name: str) -> str:
    return normalize(legible(name))

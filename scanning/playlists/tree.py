"""Expand one playlist file into folders and lines, a level of nesting at a time.

A list's own lines are committed before the lists in it are fetched, so it can be browsed at once.
Whatever cannot be loaded keeps the rows that it had.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from hashlib import blake2b

from ister.catalog.changes import Change, changing
from ister.catalog.kinds import FileState
from ister.catalog.models import File, Folder, Line
from ister.db import bulk
from ister.jobs.run import Run
from ister.media.formats import extension_of
from ister.media.text import clean_text
from ister.net import urls
from scanning.playlists import writing
from scanning.playlists.entries import (
    MAX_TITLE_LENGTH,
    Nested,
    Row,
    Sorted,
    sort_entries,
    why_not_found,
)
from scanning.playlists.loading import LISTS_FOR_FULL_SPEED, Address, Loaded, Loader, Problem
from scanning.playlists.local_files import LocalFiles
from scanning.playlists.parsing import MAX_ENTRIES

MAX_NESTING = 8
MAX_NESTED_LISTS = 10_000
# In a list with more .m3u8 URLs than this, only a sample is fetched; if all of the sample is HLS,
# the rest are taken for channels too. Providers ban clients that open every channel.
MAX_CHECKED_CHANNELS = LISTS_FOR_FULL_SPEED
SAMPLED_CHANNELS = 20
_TOO_MANY = Problem(
    f"a playlist may lead to at most {MAX_NESTED_LISTS:,} lists and {MAX_ENTRIES:,} entries"
)

Values = dict[str, object]


@dataclass(slots=True)
class _Node:
    folder: Folder
    loaded: Loaded
    trail: tuple[str, ...]  # It and the lists that lead to it, as named and after redirects.
    depth: int
    nested: dict[str, Nested] = field(default_factory=dict)
    nested_lines: writing.StoredLines = field(default_factory=dict)
    children: dict[str, Folder] = field(default_factory=dict)

    def key_of(self, target: str) -> str:
        return f"{self.folder.path}/{blake2b(target.encode(), digest_size=8).hexdigest()}"


class Expansion:
    def __init__(self, run: Run, loader: Loader, files: LocalFiles) -> None:
        self.skipped: list[tuple[str, str]] = []  # what, and why
        self.names_lists = False
        self.misses_files = False
        self._run = run
        self._loader = loader
        self._files = files
        self._entry_count = 0
        self._list_count = 0

    def expand(
        self, folder: Folder, address: Address, loaded: Loaded, summary: Callable[[], Values]
    ) -> None:
        """Write the playlist's folders and lines. `summary` gives the folder's values on commit."""
        self._entry_count = len(loaded.playlist.entries)
        level = [_Node(folder, loaded, (address.target, loaded.base), 0)]
        self._write_own_lines(level[0], summary)
        if not self.names_lists and not level[0].children:
            return
        while level:
            answers = self._load_nested(level)
            level = [child for node in level for child in self._write_nested(node, answers)]
            for node in level:
                self._write_own_lines(node, dict)
        with self._commit() as change:
            change.everything |= writing.save_folder(folder, **summary())

    @contextmanager
    def _commit(self) -> Iterator[Change]:
        with self._run.commit(), changing(self._run.directory.library_id) as change:
            yield change

    def _write_own_lines(self, node: _Node, values: Callable[[], Values]) -> None:
        entries = sort_entries(node.loaded, self._files)
        self.skipped += entries.skipped
        self.names_lists |= bool(entries.nested)
        self.misses_files |= bool(entries.not_found) or entries.lacks_subtitle
        node.nested = {t: n for t, n in entries.nested.items() if self._may_enter(node, n)}
        stored: writing.StoredLines = {}
        if node.folder.pk is not None:
            stored = writing.stored_lines(Line.objects.filter(folder=node.folder))
            node.children = {child.path: child for child in node.folder.children.all()}
        node.nested_lines = {t: stored.pop(t) for t in node.nested if t in stored}
        rows = [*entries.rows.values(), *self._moved_files(entries, stored)]
        with self._commit() as change:
            change.everything |= node.folder.pk is None and writing.save_folder(node.folder)
            change.everything |= writing.write_lines(node.folder.pk, stored, rows)
            change.everything |= writing.save_folder(node.folder, **values())

    def _may_enter(self, node: _Node, nested: Nested) -> bool:
        if nested.address.target in node.trail:
            self.skipped.append((nested.row.title, "it leads back to a playlist that holds it"))
            return False
        return True

    def _moved_files(self, entries: Sorted, stored: writing.StoredLines) -> Iterator[Row]:
        """Yield a row for each entry whose path is gone, with the file that it named before."""
        column = Row._fields.index("file_id")
        named = {t: stored[t][column] for t in entries.not_found if t in stored}
        allowed = File.objects.filter(directory__in=list(self._files.directories))
        states = dict(bulk.select(allowed, "pk", named.values(), "pk", "state")) if named else {}
        for target, row in entries.not_found.items():
            state = states.get(named.get(target))
            if state is not None:
                yield row._replace(file_id=named[target])
            if state in (None, FileState.MISSING):
                self.skipped.append((target, why_not_found(target, self._files)))

    def _load_nested(self, level: list[_Node]) -> dict[Address, Loaded | Problem]:
        plans = [_fetch_plan(node) for node in level]
        answers = self._load([address for lists, sample, _ in plans for address in lists + sample])
        needed = {address for lists, _, _ in plans for address in lists}
        for _, sample, rest in plans:
            if any(_is_list(answers.get(address)) for address in sample):
                answers |= {a: b for a, b in self._load(rest).items() if b is not _TOO_MANY}
            else:  # A sampled channel that is off the air today is treated like an unchecked one.
                for address in set(sample) - needed:
                    answers.pop(address, None)
        return answers

    def _load(self, addresses: list[Address]) -> dict[Address, Loaded | Problem]:
        answers: dict[Address, Loaded | Problem] = dict.fromkeys(addresses, _TOO_MANY)
        allowed = addresses[: max(MAX_NESTED_LISTS - self._list_count, 0)]
        self._list_count += len(allowed)
        uses = Counter(allowed)
        with closing(self._loader.load_all(allowed, self._list_count)) as loading:
            for address, answer in loading:
                self._run.check()
                if isinstance(answer, Loaded):
                    self._entry_count += len(answer.playlist.entries) * uses[address]
                if self._entry_count > MAX_ENTRIES:
                    break
                answers[address] = answer
        return answers

    def _write_nested(self, node: _Node, answers: dict[Address, Loaded | Problem]) -> list[_Node]:
        if not node.nested and not node.children:
            return []
        rows, found = [], []
        unused = dict(node.children)
        with self._commit() as change:
            for target, nested in node.nested.items():
                answer = answers.get(nested.address)
                if answer is None:
                    rows.append(nested.row)
                elif isinstance(answer, Problem):
                    self.skipped.append((nested.row.title, answer.message))
                    if target in node.nested_lines:
                        rows.append(nested.row)
                    if kept := unused.pop(node.key_of(target), None):
                        writing.save_folder(kept, error=answer.message)
                elif not answer.is_list:
                    rows.append(nested.row.as_stream(answer))
                elif node.depth >= MAX_NESTING:
                    reason = f"playlists may be nested at most {MAX_NESTING} deep"
                    self.skipped.append((nested.row.title, reason))
                elif answer.base not in node.trail:
                    folder = unused.pop(node.key_of(target), None)
                    found.append(_child(change, node, nested, answer, folder))
            change.everything |= writing.write_lines(node.folder.pk, node.nested_lines, rows)
            change.everything |= writing.delete_trees(node.folder.directory_id, unused)
        return found


def _child(
    change: Change, node: _Node, nested: Nested, loaded: Loaded, folder: Folder | None
) -> _Node:
    target = nested.address.target
    folder = folder or new_folder(node.folder.directory_id, node.key_of(target))
    name = nested.row.title if nested.is_titled else title_of(loaded, nested.row.title)
    values = {"parent_id": node.folder.pk, "name": name, "missing": False, "error": ""}
    change.everything |= writing.save_folder(folder, **values)
    return _Node(folder, loaded, (*node.trail, target, loaded.base), node.depth + 1)


def new_folder(directory_id: int, key: str) -> Folder:
    return Folder(directory_id=directory_id, path=key, is_playlist=True)


def title_of(loaded: Loaded, fallback: str) -> str:
    return clean_text(loaded.playlist.title[:MAX_TITLE_LENGTH]) or fallback


def _fetch_plan(node: _Node) -> tuple[list[Address], list[Address], list[Address]]:
    """Return what must be fetched, a sample of the likely channels, and the other channels."""
    lists: list[Address] = []
    channels: list[Address] = []
    for target, nested in node.nested.items():
        was_list = bool(node.children) and node.key_of(target) in node.children
        is_channel = _may_be_channel(nested.address) and not was_list
        (channels if is_channel else lists).append(nested.address)
    if len(channels) <= MAX_CHECKED_CHANNELS:
        return lists + channels, [], []
    step = math.ceil(len(channels) / SAMPLED_CHANNELS)
    sample = channels[::step]
    del channels[::step]
    return lists, sample, channels


def _may_be_channel(address: Address) -> bool:
    return address.source is None and extension_of(urls.name_of(address.target)) == "m3u8"


def _is_list(answer: Loaded | Problem | None) -> bool:
    return isinstance(answer, Loaded) and answer.is_list

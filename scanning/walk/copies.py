"""Pairs absent files with present ones that a walk took for new.

A move to another disk copies first and deletes later, and a removed folder may return to any
library. The present file gets the absent one's items, and `register` treats that as a move.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from os.path import lexists
from typing import Any

from django.db.models import QuerySet

from ister.catalog import stand_ins
from ister.catalog.changes import Change, changing
from ister.catalog.kinds import DirectoryPurpose, FileRole, FileState
from ister.catalog.libraries import root_location
from ister.catalog.models import Directory, File, FormerFile, Image, Item, ItemFile, Line
from ister.catalog.orphans import make_way
from ister.catalog.user_data import give_file, user_rows_by_file
from ister.db import bulk
from ister.jobs import todo
from ister.storage.names import parent_of, to_disk
from scanning.walk import rows
from scanning.walk.compare import ListedFile
from scanning.walk.moves import Trace, match_moves

PAIRS_A_STEP = 500
_SETTLED = File.objects.filter(registered=True).exclude(role=FileRole.IGNORED)
_PRESENT = _SETTLED.filter(state=FileState.OK)
_MISSING = _SETTLED.filter(missing_since__isnull=False)
_LINKS = ItemFile.objects.filter(is_extra=False).order_by("start_ms", "pk")
_COLUMNS = ("pk", "path", "size", "mtime_ns", "inode", "directory_id", "added_at", "facts_json")


@dataclass(slots=True, eq=False)
class _File:
    id: int
    path: str
    size: int
    mtime_ns: int
    inode: int
    directory_id: int = 0
    added_at: datetime | None = None
    facts_json: str | None = None
    item_ids: list[int] = field(default_factory=list)
    former: list[FormerFile] = field(default_factory=list)

    @property
    def trace(self) -> Trace:
        name = self.path.rpartition("/")[2]
        return Trace(self.size, self.mtime_ns, self.inode, name, self.directory_id)


Pair = tuple[_File, _File]  # The absent one, and the present one.


def pair_missing_files() -> Iterator[None]:
    """Give missing files the place of their later copies. Yield after each transaction.

    An earlier copy is no move: it keeps its ids, and stands in while the other is gone.
    """
    missing = _load(_MISSING)
    if not missing:
        return
    present = _load(_PRESENT.filter(size__among={file.size for file in missing}))
    pairs = _match(missing, present, _is_copy)
    for some in bulk.chunked([(a, b) for a, b in pairs if a.id < b.id], PAIRS_A_STEP):
        with changing(*_libraries_of(some)) as change:
            _take_places(change, some)
        yield
    earlier = (zip(a.item_ids, b.item_ids, strict=False) for a, b in pairs if a.id > b.id)
    stand_ins.lend({gone: other for items in earlier for gone, other in items})


def pair_former_files() -> Iterator[None]:
    """Give the items of removed or long missing files to those files, once they are back."""
    former = _load_former()
    if not former:
        return
    pairs = _back_in_place(former)
    taken = {file.id for _, file in pairs}
    paired = {old for old, _ in pairs}
    former = [old for old in former if old not in paired]
    present = _load(_PRESENT.filter(size__among={old.size for old in former}))
    present = [file for file in present if file.id not in taken]
    sizes = {file.size for file in present}
    # While a removed file is still where it was, any other is a mere copy.
    left = [old for old in former if old.size in sizes and not lexists(to_disk(old.path))]
    pairs += _match(left, present, _is_return)
    pairs += _replaced_meanwhile(former, {file.id for _, file in pairs}, {old for old, _ in pairs})
    for some in bulk.chunked(pairs, PAIRS_A_STEP):
        with changing(*_libraries_of(some)) as change:
            _restore(change, some)
        yield


def _load(files: QuerySet[File]) -> list[_File]:
    # Sorted here, as SQLite would rather read the whole table in order than use an index.
    found = [_File(*row) for row in sorted(files.values_list(*_COLUMNS))]
    links = bulk.grouped(_LINKS, "file_id", [file.id for file in found], "item_id")
    for file in found:
        file.item_ids = links[file.id]
    return found


def _load_former() -> list[_File]:
    """Return each with its location as `path`, and as `id` the highest one that it was not."""
    found: dict[Hashable, _File] = {}
    for row in FormerFile.objects.order_by("pk"):
        about = (row.last_file_id, row.location, row.size, row.mtime_ns, row.inode)
        file = found.setdefault(about, _File(*about))
        file.former.append(row)
        if not row.picture:
            file.item_ids.append(row.item_id)
    return list(found.values())


def _by_directory(former: list[_File]) -> Iterator[tuple[Directory, dict[str, _File]]]:
    """Yield each directory in which some of the files lay, with those by their paths in it."""
    for directory in Directory.objects.filter(purpose=DirectoryPurpose.LIBRARY):
        root = f"{root_location(directory)}/"
        if inside := {old.path[len(root) :]: old for old in former if old.path.startswith(root)}:
            yield directory, inside


def _back_in_place(former: list[_File]) -> list[Pair]:
    pairs = []
    for directory, inside in _by_directory(former):
        back = _load(_PRESENT.filter(directory=directory, path__among=list(inside)))
        pairs += [(inside[file.path], file) for file in back if file.id > inside[file.path].id]
    return [(old, file) for old, file in pairs if len(old.item_ids) in (0, len(file.item_ids))]


def _replaced_meanwhile(former: list[_File], taken: set[int], paired: set[_File]) -> list[Pair]:
    """Pair files with later ones that hold the same works in the same folder, as upgrades do."""
    pairs = []
    for directory, inside in _by_directory([o for o in former if o.item_ids and o not in paired]):
        later = _PRESENT.filter(directory=directory, pk__gt=min(old.id for old in inside.values()))
        beside = _load(later.filter(folder__path__among={parent_of(path) for path in inside}))
        works = _works({pk for file in (*inside.values(), *beside) for pk in file.item_ids})
        waiting = {(parent_of(path), *map(works.get, o.item_ids)): o for path, o in inside.items()}
        for new in (file for file in beside if file.id not in taken):
            old = waiting.pop((parent_of(new.path), *map(works.get, new.item_ids)), None)
            if old and new.id > old.id:
                pairs.append((old, new))
    libraries = Item.objects.filter(pk__among=[pk for both in _item_pairs(pairs) for pk in both])
    library_of = dict(libraries.values_list("pk", "library"))
    # Within one library, `register` has already said whether they are one work.
    return [(a, b) for a, b in pairs if library_of[a.item_ids[0]] != library_of[b.item_ids[0]]]


def _match(absent: list[_File], present: list[_File], fit: Callable[[Pair], bool]) -> list[Pair]:
    """Pair files one to one: by size and time, or else by size and by the works that they hold."""
    sizes = {file.size for file in present}
    absent = [file for file in absent if file.size in sizes]
    moves = match_moves([file.trace for file in present], [file.trace for file in absent])
    pairs = [(absent[old], present[new]) for new, old in moves.items()]
    pairs = [pair for pair in pairs if fit(pair)]
    paired = {file for pair in pairs for file in pair}
    works = _works({pk for file in (*absent, *present) for pk in file.item_ids})

    def contents(file: _File) -> Hashable:
        return file.size, *([works.get(pk) for pk in file.item_ids] or file.path.split("/")[-2:])

    def is_namesake(old: _File, new: _File) -> bool:
        """Within one library, `register` has already said whether they are one work."""
        items = zip(old.item_ids, new.item_ids, strict=True)
        return any(a != b and libraries[a] == libraries[b] for a, b in items)

    libraries = dict(bulk.select(Item.objects.all(), "pk", works, "pk", "library_id"))
    alike = defaultdict(list)
    for file in reversed(present):
        if file not in paired:
            alike[contents(file)].append(file)
    for old in (file for file in absent if file not in paired):
        options = alike[contents(old)]
        fitting = (new for new in options if fit((old, new)) and not is_namesake(old, new))
        if new := next(fitting, None):
            options.remove(new)
            pairs.append((old, new))
    return pairs


def _works(item_ids: set[int]) -> dict[int, Hashable]:
    """Return what each item is called, with all above it. It is the same in every library."""
    columns = ("pk", "parent_id", "kind", "name", "stated_year", "disc", "number")
    found = bulk.select(Item.objects.all(), "pk", item_ids, *columns)
    above = _works({row[1] for row in found if row[1]}) if found else {}
    return {pk: (above.get(parent_id), *own) for pk, parent_id, *own in found}


def _is_copy(pair: Pair) -> bool:
    old, new = pair
    came_together = (old.directory_id, old.added_at) == (new.directory_id, new.added_at)
    is_alike = (old.facts_json, len(old.item_ids)) == (new.facts_json, len(new.item_ids))
    return is_alike and not came_together


def _is_return(pair: Pair) -> bool:
    old, new = pair
    is_same_file = (old.mtime_ns, old.inode) == (new.mtime_ns, new.inode)  # On a remounted disk.
    return len(old.item_ids) in (0, len(new.item_ids)) and (new.id > old.id or is_same_file)


def _libraries_of(pairs: Iterable[Pair]) -> set[int]:
    files = [file for pair in pairs for file in pair]
    items = Item.objects.filter(pk__among=[pk for file in files for pk in file.item_ids])
    directories = Directory.objects.filter(pk__in={file.directory_id for file in files})
    return {pk for own in (items, directories) for pk in own.values_list("library", flat=True)}


def _take_places(change: Change, pairs: Sequence[Pair]) -> None:
    """Move each missing file's row to its copy's place, and delete the copy's row."""
    still_missing = _unchanged(_MISSING, [old for old, _ in pairs])
    still_present = _unchanged(_PRESENT, [new for _, new in pairs])
    pairs = [
        (old, new) for old, new in pairs if old.id in still_missing and new.id in still_present
    ]
    original_of = {new.id: old.id for old, new in pairs}
    columns = ("pk", "folder_id", *ListedFile._fields)
    places = defaultdict(list)
    for directory_id, pk, folder_id, *listed in bulk.select(
        File.objects.all(), "pk", original_of, "directory_id", *columns
    ):
        places[directory_id].append((original_of[pk], folder_id, ListedFile(*listed)))
    for copy_id, row_ids in user_rows_by_file(original_of).items():
        give_file(row_ids, original_of[copy_id])
    lines = bulk.select(Line.objects.all(), "file", original_of, "file_id", "pk")
    bulk.update(Line, ("file_id",), [(original_of[file_id], pk) for file_id, pk in lines])
    bulk.delete(File, original_of)
    for directory_id, moved in places.items():
        rows.restate(directory_id, moved)
    rows.forget_listings_of(original_of.values())
    change.files.update(original_of, original_of.values())
    make_way(change, _item_pairs(pairs))
    for directory_id in {file.directory_id for pair in pairs for file in pair}:
        todo.request("read", directory_id)


def _restore(change: Change, pairs: Sequence[Pair]) -> None:
    """Link each returned file to its former items, and give it back what named it."""
    still_present = _unchanged(_PRESENT, [new for _, new in pairs])
    waiting = FormerFile.objects.filter(pk__among=[old.former[0].pk for old, _ in pairs])
    untaken = set(waiting.values_list("pk", flat=True))
    pairs = [(a, b) for a, b in pairs if a.former[0].pk in untaken and b.id in still_present]
    kinds = Item.objects.filter(pk__among=[pk for pair in _item_pairs(pairs) for pk in pair])
    state: dict[int, Any] = {row[0]: row for row in kinds.values_list("pk", "kind", "visible")}
    links = bulk.grouped(_LINKS, "file_id", still_present, "pk")
    relinked: dict[int, tuple[int, int]] = {}
    done = []
    for old, new in pairs:
        items = list(zip(links[new.id], old.item_ids, new.item_ids, strict=False))
        if any(state[was][1] != state[now][1] for _, was, now in items):
            continue  # It is in a library of another type, and may yet return to its own.
        relinked |= {link: (was, now) for link, was, now in items if not state[was][2]}
        for row in old.former:
            give_file(row.user_row_ids or {}, new.id)
            if not row.picture or _choose_again(row, new.id):
                done.append(row.pk)
                change.items.add(row.item_id)
    bulk.delete(FormerFile, done)
    relink(change, relinked)


def relink(change: Change, items: Mapping[int, tuple[int, int]]) -> None:
    """Give each link, by its id, a former item in place of a newer one, and register its file."""
    files = dict(bulk.select(_LINKS, "pk", items, "file_id", "file__directory_id"))
    bulk.update(ItemFile, ("item_id",), [(former, link) for link, (former, _) in items.items()])
    bulk.update(File, ("registered",), [(False, pk) for pk in files])
    rows.flag_folders_of(files)
    make_way(change, items.values())
    for directory_id in set(files.values()):
        todo.request("read", directory_id)


def _choose_again(former: FormerFile, file_id: int) -> bool:
    """Repeat an admin's choice of a picture. Say whether its item has that picture again."""
    assert former.picture is not None
    image_type, selected, dismissed = former.picture
    images = Image.objects.filter(item=former.item_id, type=image_type)
    selected = selected and not images.filter(selected=True).exists()
    return bool(images.filter(file=file_id).update(selected=selected, dismissed=dismissed))


def _unchanged(among: QuerySet[File], files: Collection[_File]) -> set[int]:
    """Return the ids of the files that no other scan has changed since they were loaded."""
    now = {
        (f.id, f.trace, *f.item_ids) for f in _load(among.filter(pk__among=[f.id for f in files]))
    }
    return {file.id for file in files if (file.id, file.trace, *file.item_ids) in now}


def _item_pairs(pairs: Iterable[Pair]) -> list[tuple[int, int]]:
    return [both for old, new in pairs for both in zip(old.item_ids, new.item_ids, strict=False)]

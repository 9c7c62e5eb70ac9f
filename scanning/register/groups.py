"""The `register` stage. Turns changed files into items. Disc folders go with their album's."""

import zlib
from collections import defaultdict
from collections.abc import Collection, Iterator
from itertools import groupby
from typing import Any, NamedTuple

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils.module_loading import import_string

from ister.catalog.changes import Change, changing
from ister.catalog.identity import title_key
from ister.catalog.kinds import FileRole, FileState, LibraryType
from ister.catalog.models import Directory, File, Folder, ItemFile, Library
from ister.catalog.models.files import READ_VERSION, decode_facts
from ister.catalog.nodes import running_nodes
from ister.db import bulk
from ister.jobs import todo
from ister.jobs.run import Run
from ister.storage.names import ancestors
from scanning.register import discs, nfos, unnumbered
from scanning.register.matching import MoreFilesNeededError, pins_of
from scanning.register.plan import KnownFile, Plan
from scanning.register.songs import album_and_disc
from scanning.register.versions import label_versions
from scanning.register.writing import write_plan
from scanning.walk.compare import meaning_of

FOLDERS_AT_ONCE = 1000
FILES_AT_ONCE = 3000
FILES_AT_ONCE_BESIDE_A_SERVER = 600  # Its users' writes wait for this many.
_OK, _TRACK, _CUE = FileState.OK.value, FileRole.TRACK.value, FileRole.CUE.value
_NFO = FileRole.NFO.value
_UNREAD = Q(state=FileState.OK, read_version__lt=READ_VERSION)


class _Planner(NamedTuple):
    function: str  # In this package. It is loaded on first use, so that commands start sooner.
    roles: Collection[FileRole]
    # What a file is depends on its neighbours, so one change plans its whole group again.
    together: bool = False


_PLANNERS = {
    LibraryType.MOVIE: _Planner("video.plan_movies", {FileRole.MOVIE}),
    LibraryType.SHOW: _Planner("video.plan_episodes", {FileRole.EPISODE}),
    LibraryType.MUSIC: _Planner("music.plan_music", {FileRole.TRACK, FileRole.CUE}, together=True),
    LibraryType.BOOK: _Planner(
        "books.plan_books",
        {FileRole.BOOK, FileRole.CHAPTER, FileRole.NFO, FileRole.CUE},
        together=True,
    ),
    LibraryType.COMIC: _Planner("comics.plan_comics", {FileRole.VOLUME}, together=True),
    LibraryType.GAME: _Planner("games.plan_games", {FileRole.GAME}, together=True),
}
_NO_ITEMS = _Planner("", ())


def register(run: Run) -> bool:
    while not run.out_of_time:
        run.cursor = register_next(run, run.cursor or 0)
        if run.cursor is None:
            meaning_of.cache_clear()
            return False
    return True


def register_next(run: Run, after_folder_id: int = 0, last_folder_id: int = 0) -> int | None:
    """Register some changed groups whose files are all read. Return the last folder looked at."""
    directory = run.directory
    flagged = Folder.objects.filter(
        directory=directory, needs_register=True, pk__gt=after_folder_id
    )
    if last_folder_id:
        flagged = flagged.filter(pk__lte=last_folder_id)
    changed = list(flagged.order_by("pk").values_list("pk", "group_folder")[:FOLDERS_AT_ONCE])
    if not changed:
        return None
    folders = Folder.objects.filter(directory=directory)
    group_of = dict(
        bulk.select(folders, "group_folder", {group for _, group in changed}, "pk", "group_folder")
    )
    waiting = bulk.select(File.objects.filter(_UNREAD).distinct(), "folder", group_of, "folder_id")
    unready = {group_of[folder_id] for (folder_id,) in waiting}
    group_of = {pk: group for pk, group in group_of.items() if group not in unready}
    files = File.objects.all()
    if not _PLANNERS.get(directory.library_type, _NO_ITEMS).together:
        files = files.filter(Q(registered=False) | discs.MAY_BE_ON_DISC)
    by_group: dict[str, list[int]] = {group: [] for group in group_of.values()}
    for file_id, folder_id in bulk.select(files, "folder", group_of, "pk", "folder_id"):
        by_group[group_of[folder_id]].append(file_id)
    for file_ids in _portions(directory, by_group.values()):
        with run.commit(), changing(run.directory.library_id) as change:
            _register_files(change, directory, file_ids, group_of)
    with run.commit(), changing(directory.library_id):
        _clear_flags(directory, group_of)
    return changed[-1][0]


def _portions(directory: Directory, groups: Collection[list[int]]) -> Iterator[list[int]]:
    """Yield whole groups, few enough for one short transaction; or parts of a huge one."""
    size = FILES_AT_ONCE
    if sum(map(len, groups)) > FILES_AT_ONCE_BESIDE_A_SERVER and running_nodes().exists():
        size = FILES_AT_ONCE_BESIDE_A_SERVER
    for is_huge, alike in groupby(groups, lambda file_ids: len(file_ids) > FILES_AT_ONCE):
        if is_huge:
            yield from (part for ids in alike for part in _split_group(directory, ids, size))
        else:
            yield from bulk.packed(alike, size)


def _split_group(directory: Directory, file_ids: list[int], size: int) -> Iterator[list[int]]:
    """Split a huge group so that the files of one album or title stay together."""
    library_type = directory.library_type
    if not _PLANNERS.get(library_type, _NO_ITEMS).together:
        yield from bulk.chunked(file_ids, size)
        return
    parts, everywhere = defaultdict(list), []
    part_count = 1 + len(file_ids) // size
    changed: dict[int, int] = {}  # The part of each such file.
    rows = File.objects.filter(pk__among=file_ids)
    columns = ("pk", "path", "role", "facts_json", "registered")
    for pk, path, role, facts_json, registered in rows.values_list(*columns).iterator():
        if role == _CUE:
            everywhere.append(pk)
            continue
        work = title_key(_work(library_type, path, role, facts_json))
        part = zlib.crc32(work.encode()) % part_count
        parts[part].append(pk)
        if not registered:
            changed[pk] = part
    changed_parts = set(changed.values())
    # A cue sheet may be of any part, and a file that has items may have left any. Those come
    # first, so that a scan which is killed between two parts still sees the change next time.
    if everywhere or ItemFile.objects.filter(file__state=_OK, file__among=changed).exists():
        yield from (parts[part] + everywhere for part in parts.keys() - changed_parts)
    yield from (parts[part] + everywhere for part in changed_parts)


def _work(library_type: LibraryType, path: str, role: str, facts_json: str | None) -> str:
    tags = decode_facts(facts_json).tags
    if tags and tags.album and role == _TRACK:
        return album_and_disc(tags.album)[0] or ""
    return getattr(meaning_of(library_type, path), "title", "") or ""


class _FileRow(NamedTuple):
    directory_id: int
    path: str
    id: int
    folder_id: int
    role: str
    state: str
    read_version: int
    registered: bool
    facts_json: str | None


def _register_files(
    change: Change, directory: Directory, file_ids: Collection[int], group_of: dict[int, str]
) -> None:
    assert directory.library is not None
    # Of the others, a walk has just changed them, and flagged them again.
    rows = [row for row in _read_rows(file_ids) if row.folder_id in group_of]
    changed_nfos = [row.id for row in rows if row.role == _NFO and not row.registered]
    affected = nfos.files_affected_by(changed_nfos) | unnumbered.episodes_of(changed_nfos)
    _register(change, directory.library, rows, group_of, affected)
    settled = [row.id for row in rows if not row.registered]
    File.objects.filter(pk__among=settled).update(registered=True)


def register_again(change: Change, library: Library, file_ids: Collection[int]) -> None:
    """Plan these files now, as an admin has said something new about what they are."""
    _register(change, library, [], {}, file_ids)


def _register(
    change: Change,
    library: Library,
    rows: list[_FileRow],
    group_of: dict[int, str],
    more_ids: Collection[int],
) -> None:
    """Plan and write the files, together with any others that turn out to bear on their items."""
    group_of, own_count = dict(group_of), len(rows)
    asked = {row.id for row in rows}
    while True:
        if wanted := set(more_ids) - asked:
            known = {row.id for row in rows}
            rows = rows + [r for r in _companions(library, wanted, group_of) if r.id not in known]
            asked |= wanted | {row.id for row in rows}
        present = {row.id: row.directory_id for row in rows if row.state == _OK}
        plan = _plan(LibraryType(library.type), rows, group_of)
        try:
            with transaction.atomic():
                write_plan(
                    change, library.pk, plan, present, {r.id for r in rows} - present.keys(), asked
                )
            break
        except MoreFilesNeededError as needed:
            more_ids = needed.file_ids
    bulk.update(File, ("cause", "reason"), [(*note, pk) for pk, note in plan.notes.items()])
    if library.type in (LibraryType.MOVIE, LibraryType.SHOW):
        label_versions({link.item.id for link in plan.links} | change.relinked)
    groups = defaultdict(set)
    for row in rows[own_count:]:
        groups[row.directory_id].add(group_of[row.folder_id])
    for directory_id, paths in groups.items():
        _flag_sidecars(directory_id, paths)
        todo.request("sidecars", directory_id)


def _companions(library: Library, file_ids: set[int], group_of: dict[int, str]) -> list[_FileRow]:
    """Return these files with those that they are planned with, and note the groups of all."""
    files = File.objects.filter(directory__library=library)
    places = set(bulk.select(files, "pk", file_ids, "directory_id", "folder__group_folder"))
    columns = ("pk", "directory_id", "group_folder")
    named = bulk.select(Folder.objects.all(), "group_folder", {p[1] for p in places}, *columns)
    folders = {row[0]: row[2] for row in named if row[1:] in places}
    group_of.update(folders)
    if _PLANNERS.get(LibraryType(library.type), _NO_ITEMS).together:
        file_ids = {row[0] for row in bulk.select(files, "folder", folders, "pk")}
    return [row for row in _read_rows(file_ids) if row.folder_id in folders and row.state == _OK]


def _read_rows(file_ids: Collection[int]) -> list[_FileRow]:
    rows = bulk.select(File.objects.exclude(_UNREAD), "pk", file_ids, *_FileRow._fields)
    return [*map(_FileRow._make, rows)]


def _plan(library_type: LibraryType, rows: list[_FileRow], group_of: dict[int, str]) -> Plan:
    planner = _PLANNERS.get(library_type, _NO_ITEMS)
    files: list[KnownFile[Any]] = []
    for directory_id, path, pk, folder_id, role, state, _, _, facts_json in sorted(rows):
        if state == _OK and role in planner.roles:
            meaning = meaning_of(library_type, path)
            if meaning.role == role or role == FileRole.EPISODE:
                facts = decode_facts(facts_json)
                files.append(KnownFile(pk, path, meaning, facts, group_of[folder_id], directory_id))
    if library_type is LibraryType.SHOW:
        files = unnumbered.numbered_by_nfos(files)
    beside = nfos.NfoIds(library_type, files)
    plan = Plan(nfo_ids=beside.by_file(), pins=pins_of([file.id for file in files]))
    for _, of_directory in groupby(files, lambda file: file.directory_id):
        import_string(f"{__package__}.{planner.function}")(plan, list(of_directory))
    beside.add_folder_ids(plan)
    return plan


def _clear_flags(directory: Directory, group_of: dict[int, str]) -> None:
    """Hand the groups on to `sidecars`, with the folders above them, which hold a show's poster."""
    unsettled: QuerySet[File] = File.objects.filter(registered=False).distinct()
    reopened = {row[0] for row in bulk.select(unsettled, "folder", group_of, "folder_id")}
    bulk.update(Folder, ("needs_register",), [(False, pk) for pk in group_of.keys() - reopened])
    _flag_sidecars(directory.pk, set(group_of.values()))


def _flag_sidecars(directory_id: int, groups: Collection[str]) -> None:
    paths = {path for group in groups for path in (group, *ancestors(group))}
    Folder.objects.filter(directory=directory_id, path__among=paths).update(needs_sidecars=True)

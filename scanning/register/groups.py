"""The `register` stage. Turns changed files into items. Disc folders go with their album's."""

import zlib
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from itertools import groupby
from typing import Any, NamedTuple

from django.db.models import Q, QuerySet

from ister.catalog.changes import Change, changing
from ister.catalog.identity import title_key
from ister.catalog.kinds import FileRole, FileState, LibraryType
from ister.catalog.models import Directory, File, Folder, ItemFile
from ister.catalog.models.files import READ_VERSION, decode_facts
from ister.db import bulk
from ister.jobs.run import Run
from ister.storage.names import ancestors, legible
from scanning import naming
from scanning.register import books, games, music, video
from scanning.register.plan import KnownFile, Plan
from scanning.register.songs import album_and_disc
from scanning.register.writing import write_plan

FOLDERS_AT_ONCE = 1000
FILES_AT_ONCE = 3000
_OK, _TRACK, _CUE = FileState.OK.value, FileRole.TRACK.value, FileRole.CUE.value
_UNREAD = Q(state=FileState.OK, read_version__lt=READ_VERSION)


class _Planner(NamedTuple):
    plan: Callable[[Plan, list[KnownFile[Any]]], None]
    roles: Collection[FileRole]
    # What a file is depends on its neighbours, so one change plans its whole group again.
    together: bool = False


_PLANNERS = {
    LibraryType.MOVIE: _Planner(video.plan_movies, {FileRole.MOVIE}),
    LibraryType.SHOW: _Planner(video.plan_episodes, {FileRole.EPISODE}),
    LibraryType.MUSIC: _Planner(music.plan_music, {FileRole.TRACK, FileRole.CUE}, together=True),
    LibraryType.BOOK: _Planner(books.plan_books, {FileRole.BOOK, FileRole.CHAPTER}, together=True),
    LibraryType.COMIC: _Planner(books.plan_comics, {FileRole.VOLUME}),
    LibraryType.GAME: _Planner(games.plan_games, {FileRole.GAME}, together=True),
}
_NO_ITEMS = _Planner(lambda plan, files: None, ())


def register(run: Run) -> bool:
    while not run.out_of_time:
        run.cursor = register_next(run, run.cursor or 0)
        if run.cursor is None:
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
        files = files.filter(registered=False)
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
    for is_huge, alike in groupby(groups, lambda file_ids: len(file_ids) > FILES_AT_ONCE):
        if is_huge:
            yield from (part for ids in alike for part in _parts_of_huge_group(directory, ids))
        else:
            yield from bulk.packed(alike, FILES_AT_ONCE)


def _parts_of_huge_group(directory: Directory, file_ids: list[int]) -> Iterator[list[int]]:
    """Split it so that the files of one album or title stay together."""
    library_type = directory.library_type
    if not _PLANNERS.get(library_type, _NO_ITEMS).together:
        yield from bulk.chunked(file_ids, FILES_AT_ONCE)
        return
    parts, everywhere = defaultdict(list), []
    part_count = 1 + len(file_ids) // FILES_AT_ONCE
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
    return getattr(naming.interpret(library_type, legible(path)), "title", "") or ""


def _register_files(
    change: Change, directory: Directory, file_ids: Collection[int], group_of: dict[int, str]
) -> None:
    library_type = directory.library_type
    planner = _PLANNERS.get(library_type, _NO_ITEMS)
    files: list[KnownFile[Any]] = []
    present_ids: set[int] = set()
    absent_ids: set[int] = set()
    settled = []
    columns = ("path", "pk", "folder", "role", "state", "read_version", "registered", "facts_json")
    rows = bulk.select(File.objects.all(), "pk", file_ids, *columns)
    for path, pk, folder_id, role, state, read_version, registered, facts_json in sorted(rows):
        if folder_id not in group_of or (state == _OK and not read_version):
            continue  # A walk has just changed it, and flagged it again.
        if not registered:
            settled.append(pk)
        (present_ids if state == _OK else absent_ids).add(pk)
        if state == _OK and role in planner.roles:
            meaning = naming.interpret(library_type, legible(path))
            if meaning.role == role:
                files.append(
                    KnownFile(pk, path, meaning, decode_facts(facts_json), group_of[folder_id])
                )
    plan = Plan()
    planner.plan(plan, files)
    write_plan(change, directory, plan, present_ids, absent_ids)
    File.objects.filter(pk__among=settled).update(registered=True)


def _clear_flags(directory: Directory, group_of: dict[int, str]) -> None:
    """Hand the groups on to `sidecars`, with the folders above them, which hold a show's poster."""
    unsettled: QuerySet[File] = File.objects.filter(registered=False).distinct()
    reopened = {row[0] for row in bulk.select(unsettled, "folder", group_of, "folder_id")}
    bulk.update(Folder, ("needs_register",), [(False, pk) for pk in group_of.keys() - reopened])
    paths = {path for group in set(group_of.values()) for path in (group, *ancestors(group))}
    Folder.objects.filter(directory=directory, path__among=paths).update(needs_sidecars=True)

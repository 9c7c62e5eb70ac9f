"""The `register` stage. Turns changed files into items. Disc folders go with their album's."""

import zlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import Any

from django.db.models import Q, QuerySet

from ister.catalog.changes import Change, changing
from ister.catalog.identity import title_key
from ister.catalog.kinds import FileRole, FileState, LibraryType
from ister.catalog.models import Directory, File, Folder, GameTree, ItemFile
from ister.catalog.models.files import decode_facts
from ister.db import bulk
from ister.jobs.run import Run
from ister.storage.names import ancestors, legible
from scanning import naming
from scanning.models import Cuts
from scanning.register import books, games, music, video
from scanning.register.plan import KnownFile, Plan
from scanning.register.songs import album_and_disc
from scanning.register.writing import write_plan

FOLDERS_AT_ONCE = 1000
FILES_AT_ONCE = 3000
_ROLES = {
    LibraryType.MOVIE: {FileRole.MOVIE},
    LibraryType.SHOW: {FileRole.EPISODE},
    LibraryType.MUSIC: {FileRole.TRACK, FileRole.CUE},
    LibraryType.BOOK: {FileRole.BOOK, FileRole.CHAPTER},
    LibraryType.COMIC: {FileRole.VOLUME},
    LibraryType.GAME: {FileRole.GAME},
}
# In these, what a file is depends on its neighbours, so one change plans its whole group again.
_PLANNED_TOGETHER = (LibraryType.MUSIC, LibraryType.BOOK, LibraryType.GAME)
_OK, _TRACK, _CUE = FileState.OK.value, FileRole.TRACK.value, FileRole.CUE.value
_UNREAD = Q(state=FileState.OK, read_version=0)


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
    if _type_of(directory) not in _PLANNED_TOGETHER:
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


def _type_of(directory: Directory) -> LibraryType:
    assert directory.library is not None
    return LibraryType(directory.library.type)


def _portions(directory: Directory, groups: Iterable[list[int]]) -> Iterator[list[int]]:
    """Yield whole groups, few enough for one short transaction; or parts of a huge one."""
    portion: list[int] = []
    for file_ids in groups:
        if len(file_ids) > FILES_AT_ONCE:
            yield from _parts_of_huge_group(directory, file_ids)
            continue
        portion += file_ids
        if len(portion) >= FILES_AT_ONCE:
            yield portion
            portion = []
    if portion:
        yield portion


def _parts_of_huge_group(directory: Directory, file_ids: list[int]) -> Iterator[list[int]]:
    """Split it so that the files of one album or title stay together."""
    library_type = _type_of(directory)
    if library_type not in _PLANNED_TOGETHER:
        yield from bulk.chunked(file_ids, FILES_AT_ONCE)
        return
    parts, everywhere = defaultdict(list), []
    part_count = 1 + len(file_ids) // FILES_AT_ONCE
    changed: dict[int, int] = {}  # The part of each such file.
    for chunk in bulk.chunked(file_ids):
        for pk, path, role, facts_json, registered in bulk.select(
            File.objects.all(), "pk", chunk, "pk", "path", "role", "facts_json", "registered"
        ):
            if role == _CUE:
                everywhere.append(pk)
                continue
            part = _hash_of(_work(library_type, path, role, facts_json)) % part_count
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


def _hash_of(work: str) -> int:
    return zlib.crc32(title_key(work).encode())


def _register_files(
    change: Change, directory: Directory, file_ids: Collection[int], group_of: dict[int, str]
) -> None:
    library_type = _type_of(directory)
    roles = _ROLES.get(library_type, set())
    files: list[KnownFile[Any]] = []
    present_ids: set[int] = set()
    absent_ids: set[int] = set()
    settled = []
    columns = (
        "pk",
        "path",
        "folder_id",
        "role",
        "state",
        "read_version",
        "registered",
        "facts_json",
    )
    rows = bulk.select(File.objects.all(), "pk", file_ids, *columns)
    rows.sort(key=lambda row: row[1])
    for pk, path, folder_id, role, state, read_version, registered, facts_json in rows:
        if folder_id not in group_of or (state == _OK and not read_version):
            continue  # A walk has just changed it, and flagged it again.
        if not registered:
            settled.append(pk)
        (present_ids if state == _OK else absent_ids).add(pk)
        if state == _OK and role in roles:
            meaning = naming.interpret(library_type, legible(path))
            if meaning.role == role:
                files.append(
                    KnownFile(pk, path, meaning, decode_facts(facts_json), group_of[folder_id])
                )
    write_plan(change, directory, _plan(library_type, files), present_ids, absent_ids)
    File.objects.filter(pk__among=settled).update(registered=True)


def _plan(library_type: LibraryType, files: list[KnownFile[Any]]) -> Plan:
    plan = Plan()
    match library_type:
        case LibraryType.MOVIE:
            video.plan_movies(plan, files)
        case LibraryType.SHOW:
            shared = [file.id for file in files if len(file.meaning.episodes) > 1]
            cuts = bulk.select(Cuts.objects.all(), "file", shared, "file_id", "starts_ms")
            video.plan_episodes(plan, files, dict(cuts))
        case LibraryType.MUSIC:
            music.plan_music(plan, files)
        case LibraryType.BOOK:
            books.plan_books(plan, files)
        case LibraryType.COMIC:
            books.plan_comics(plan, files)
        case LibraryType.GAME:
            ids = [file.id for file in files]
            trees = bulk.select(GameTree.objects.all(), "marker", ids, "marker_id", "cover_path")
            games.plan_games(plan, files, dict(trees))
    return plan


def _clear_flags(directory: Directory, group_of: dict[int, str]) -> None:
    """Hand the groups on to `sidecars`, with the folders above them, which hold a show's poster."""
    unsettled: QuerySet[File] = File.objects.filter(registered=False).distinct()
    reopened = {row[0] for row in bulk.select(unsettled, "folder", group_of, "folder_id")}
    bulk.update(Folder, ("needs_register",), [(False, pk) for pk in group_of.keys() - reopened])
    paths = {path for group in set(group_of.values()) for path in (group, *ancestors(group))}
    for chunk in bulk.chunked(paths):
        Folder.objects.filter(directory=directory, path__in=chunk).update(needs_sidecars=True)

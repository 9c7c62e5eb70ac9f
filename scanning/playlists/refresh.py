"""The playlists stage: every playlist file of a directory becomes a folder, or one line."""

import logging
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any

from django.db.models import QuerySet

from ister.catalog.changes import changing
from ister.catalog.kinds import FileRole, FileState, LibraryType
from ister.catalog.models import Directory, File, Folder, Line
from ister.catalog.models.files import PLAYLIST_FOLDERS, playlist_path
from ister.catalog.sources import storage_of
from ister.db import bulk
from ister.db.prepared import prepared
from ister.jobs.run import Run
from ister.jobs.todo import request
from ister.net import urls
from ister.storage.base import StorageKind
from ister.storage.names import legible
from scanning.playlists import writing
from scanning.playlists.entries import Row, stream_row
from scanning.playlists.loading import Address, Loaded, Loader, Problem
from scanning.playlists.local_files import LocalFiles, root_of
from scanning.playlists.strm import strm_entry
from scanning.playlists.track_lists import write_track_lists
from scanning.playlists.tree import Expansion, Values, new_folder, title_of
from scanning.walk.compare import LISTING_FAILURES

logger = logging.getLogger(__name__)
VERSION = 2
SHOWN_SKIPS = 3
MAX_SHOWN_LENGTH = 200
# In the signature of a playlist that lacks files, this precedes the listings that lack them.
_WAITING = "//waiting "  # No path holds two slashes in a row.


def refresh_playlists(run: Run) -> bool:
    directory = run.directory
    if directory.error and directory.kind != StorageKind.WEB:
        return False
    present = File.objects.filter(
        directory=directory, role=FileRole.PLAYLIST, state__in=(FileState.OK, FileState.FAILED)
    ).exclude(cause__in=LISTING_FAILURES)
    playlists, strm_files = [], []
    for file in present.order_by("pk"):
        if file.facts.references:
            strm_files.append(file)
        elif file.cause != "damaged":  # The reader has said what is wrong with a .strm file.
            playlists.append(file)
    folders = _playlist_folders(directory)
    loader, files = Loader(), LocalFiles(directory)
    checksums = _checksums(folders.values())
    for file in playlists:
        if file.pk <= (run.cursor or 0):
            continue
        if run.out_of_time:
            return True
        key = playlist_path(file.pk)
        folder = folders.get(key) or new_folder(directory.pk, key)
        if not _is_current(folder, _stamp(file, files, checksums[folder.pk]), files):
            _refresh(run, file, folder, loader, files)
        run.cursor = file.pk
        run.advance(total=len(playlists))
    _retire(run, playlists)
    _write_loose_lines(run, playlists, strm_files, files)
    if playlists and directory.library_type == LibraryType.MUSIC:
        write_track_lists(run, {int(key[1:]): f for key, f in _playlist_folders(directory).items()})
    _wake_waiting(directory)
    if (playlists or strm_files) and Line.objects.filter(
        folder__directory=directory, file=None
    ).exists():
        request("sizes", directory.pk)
    return False


def _playlist_folders(directory: Directory) -> dict[str, Folder]:
    tops = Folder.objects.filter(PLAYLIST_FOLDERS, directory=directory, parent__is_playlist=False)
    return {folder.path: folder for folder in tops}


@prepared
def _named_files(folder_ids: Iterable[int]) -> QuerySet[Line, Any]:
    lines = Line.objects.filter(folder__among=folder_ids, file__isnull=False)
    return lines.values_list("folder", "file", "file__path", "file__state")


def _checksums(folders: Iterable[Folder]) -> Counter[int]:
    """Return, by folder, a number that changes when a file of its lines moves, goes or returns."""
    sums: Counter[int] = Counter()
    for folder_id, *file in _named_files(folder.pk for folder in folders):
        sums[folder_id] += zlib.crc32(repr(file).encode())
    return sums


def _stamp(file: File, files: LocalFiles, checksum: int) -> str:
    named = f"{checksum} {list(files.directories)}{files.ignore_rules}"
    return f"{VERSION} {file.revision} {named} {file.path}"


def _web_stamp(loaded: Loaded) -> str:
    """Return a stamp of a URL's content. It has no revision, so it must be fetched."""
    return f"{VERSION} {loaded.digest}"


def _waiting(files: LocalFiles) -> str:
    return f"{_WAITING}{files.listings}"


def _is_current(folder: Folder, stamp: str, files: LocalFiles) -> bool:
    return folder.signature == stamp or folder.signature == stamp + _waiting(files)


def _target(directory: Directory, file: File) -> str:
    if directory.kind not in (StorageKind.FTP, StorageKind.WEB):
        return f"{root_of(directory)}/{file.path}"
    from ister.storage.by_url import UrlStorage

    storage = storage_of(directory)
    assert isinstance(storage, UrlStorage)
    return storage.url_of(file.path)


def _refresh(run: Run, file: File, folder: Folder, loader: Loader, files: LocalFiles) -> None:
    directory = run.directory
    address = Address(_target(directory, file))
    if not urls.is_remote(address.target):
        source = files.source_of(directory.pk, file.path, file.size)
        # A bucket may be anywhere, so what it names is held to the rule for public hosts.
        address = Address(address.target, directory.kind != StorageKind.LOCAL, source)
    loaded = loader.load(address)
    if isinstance(loaded, Problem):
        if loaded.message != file.reason and not run.in_foreground:
            logger.warning("The playlist %s failed: %s", legible(file.name), loaded.message)
        with run.commit():
            if folder.pk is not None:
                writing.save_folder(folder, error=loaded.message, signature="")
            elif directory.single_file:
                Folder.objects.filter(pk=file.folder_id).update(error=loaded.message)
            _report(directory, file, FileState.FAILED, "playlist", loaded.message)
        return
    if not loaded.is_list:
        _publish_stream(run, file, address, loaded)
        return
    if folder.signature == _web_stamp(loaded):
        return
    name = title_of(loaded, stream_row(address, legible(file.name), None).title)
    expansion = Expansion(run, loader, files)

    def summary() -> Values:
        if expansion.names_lists:  # Those may change unseen.
            signature = ""
        elif directory.kind == StorageKind.WEB:
            signature = _web_stamp(loaded)
        else:
            signature = _stamp(file, files, _checksums([folder])[folder.pk])
        if expansion.misses_files:
            signature += _waiting(files)
        note = _note(expansion.skipped)
        _report(directory, file, FileState.OK, note and "playlist-entries", note)
        place = {"parent_id": file.folder_id, "name": name, "missing": False}
        return {**place, "error": note, "signature": signature}

    expansion.expand(folder, address, loaded, summary)


def _publish_stream(run: Run, file: File, address: Address, loaded: Loaded) -> None:
    row = stream_row(address, legible(file.name), file.pk if address.source else None)
    stored = writing.stored_lines(Line.objects.filter(folder=file.folder_id, target=row.target))
    with run.commit(), changing(run.directory.library_id) as change:
        changed = writing.write_lines(file.folder_id, stored, [row.as_stream(loaded)])
        if writing.delete_trees(file.directory_id, [playlist_path(file.pk)]) or changed:
            change.everything = True
        _report(run.directory, file, FileState.OK, "", "")


def _note(skipped: list[tuple[str, str]]) -> str:
    if not skipped:
        return ""
    shown = "; ".join(
        f"{legible(what)[:MAX_SHOWN_LENGTH]} ({why.rstrip('.')})"
        for what, why in skipped[:SHOWN_SKIPS]
    )
    count = "1 entry" if len(skipped) == 1 else f"{len(skipped):,} entries"
    return (
        f"{count} could not be used: {shown}{'; and more' if len(skipped) > SHOWN_SKIPS else ''}."
    )


def _report(directory: Directory, file: File, state: FileState, cause: str, reason: str) -> None:
    if directory.single_file and state is FileState.OK:
        Folder.objects.filter(pk=file.folder_id).update(error="")
    if (file.state, file.reason) != (state, reason):
        same = File.objects.filter(pk=file.pk, revision=file.revision, state=file.state)
        same.update(state=state, cause=cause, reason=reason)
        file.state, file.reason = state, reason
    if directory.kind == StorageKind.WEB:  # Listing a single URL sends no request; this does.
        error = reason if state is FileState.FAILED else ""
        Directory.objects.filter(pk=directory.pk).update(error=error)


def _retire(run: Run, playlists: list[File]) -> None:
    """Hide the folder of a playlist that is gone. It goes for good when the file's row does."""
    directory = run.directory
    folders = _playlist_folders(directory)
    present = {playlist_path(file.pk) for file in playlists}
    absent = {int(key[1:]): key for key in folders if key not in present}
    remembered = {pk for (pk,) in bulk.select(File.objects.all(), "pk", absent, "pk")}
    to_hide = [absent[pk] for pk in remembered if not folders[absent[pk]].missing]
    to_delete = [key for pk, key in absent.items() if pk not in remembered]
    if to_hide or to_delete:
        with run.commit(), changing(run.directory.library_id) as change:
            change.everything = True
            for key in to_hide:
                writing.tree_at(directory.pk, key).update(missing=True, signature="")
            writing.delete_trees(directory.pk, to_delete)


def _write_loose_lines(
    run: Run, playlists: list[File], strm_files: list[File], files: LocalFiles
) -> None:
    """Give each .strm file a line in its folder, and drop the lines of streams that are gone."""
    directory = run.directory
    folders = _playlist_folders(directory)
    manifests = {
        _target(directory, file) for file in playlists if playlist_path(file.pk) not in folders
    }
    stored: dict[int, writing.StoredLines] = defaultdict(dict)
    loose = Line.objects.filter(folder__directory=directory, folder__is_playlist=False)
    for folder_id, target, line in writing.lines_with_folders(loose):
        if target not in manifests:
            stored[folder_id][target] = line
    wanted: dict[int, dict[str, Row]] = defaultdict(dict)
    notes = {}
    for file in sorted(strm_files, key=lambda file: (file.sort_name, file.pk)):
        found = strm_entry(directory, file, _target(directory, file), files)
        notes[file] = _note(found.skipped)
        rows = wanted[file.folder_id]
        for target, row in found.rows.items():
            rows.setdefault(target, row._replace(position=len(rows)))
    if not (stored or notes):
        return
    with run.commit(), changing(directory.library_id) as change:
        for folder_id in stored.keys() | wanted.keys():
            change.everything |= writing.write_lines(
                folder_id, stored[folder_id], wanted[folder_id].values()
            )
        for file, note in notes.items():
            state = FileState.FAILED if note else FileState.OK
            _report(directory, file, state, note and "playlist", note)


def _wake_waiting(directory: Directory) -> None:
    """Request a refresh of other directories' playlists that may lack the files found here."""
    if directory.kind != StorageKind.LOCAL:
        return
    others = Directory.objects.filter(node=directory.node_id, error="").exclude(pk=directory.pk)
    waiting = Folder.objects.filter(
        PLAYLIST_FOLDERS, directory__in=others, signature__contains=_WAITING
    )
    for other in Directory.objects.filter(pk__in=waiting.values("directory")):
        suffix = _waiting(LocalFiles(other))
        if waiting.filter(directory=other).exclude(signature__endswith=suffix).exists():
            request("playlists", other.pk)

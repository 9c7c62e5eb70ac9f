"""Lists a directory's folders, and tells an absent disk from deleted files."""

import logging
from collections.abc import Callable

from django.utils import timezone

from ister.catalog.libraries import removed_inside
from ister.catalog.locations import Location
from ister.catalog.models import Directory
from ister.catalog.sources import storage_of
from ister.db import bulk
from ister.jobs.run import Run
from ister.logs import without_secrets
from ister.storage.base import FOLDER_KINDS, Entry, EntryKind, StorageKind, describe
from ister.storage.names import STAGING_FOLDER, ancestors, join
from scanning import naming
from scanning.models import FullWalk, WalkRequest
from scanning.naming.meanings import Ignored
from scanning.scans import request_scan
from scanning.walk import companions, compare, listings, missing, rows
from scanning.walk.change_writer import ChangeWriter
from scanning.walk.folders import FolderTree, KnownFolder
from scanning.walk.markers import Rules
from scanning.walk.survey import changed_folders

logger = logging.getLogger(__name__)
_ABSENT = (
    "{}, so its disk may be offline. Nothing was changed. If the files really are gone, say so "
    "with `ister scan --confirm-gone`."
)


def walk(run: Run) -> bool:
    requests = list(WalkRequest.objects.filter(directory=run.directory))
    if not requests:
        return False
    missing.count_time(run.directory)
    storage = storage_of(run.directory)
    trees, folders = {request.path for request in requests}, []
    # Where each listing waits for a network, the walk's own looking ahead is faster.
    if run.directory.single_file:  # What goes with it may have changed anywhere below.
        trees = {""}
    elif "" in trees and storage.spec.kind == StorageKind.LOCAL and storage.parallel_reads == 1:
        trees, folders = set(), changed_folders(run, storage.spec)
    if trees or folders or run.directory.error:
        confirmed = [request.path for request in requests if request.confirmed_gone]
        _Walker(run, trees, folders, confirmed).walk()
    with run.commit():
        bulk.delete(WalkRequest, [request.pk for request in requests])
        if any(request.path == "" for request in requests):
            finished = {"finished_at": timezone.now()}
            FullWalk.objects.update_or_create(directory=run.directory, defaults=finished)
    return False


def _why_unlisted(error: OSError) -> str:
    why = f"It cannot be listed ({describe(error)})"
    if isinstance(error, FileNotFoundError):  # Only then can its files be confirmed as gone.
        return _ABSENT.format(why)
    if isinstance(error, PermissionError):
        return f"{why}. Nothing was changed. Let the account that runs Ister read it."
    return f"{why}, so its disk may be offline. Nothing was changed."


class _Walker:
    """Starts at the root, but lists only the `trees`, the `folders` and the way to them."""

    def __init__(self, run: Run, trees: set[str], folders: list[str], confirmed: list[str]) -> None:
        self._run = run
        self._directory = run.directory
        self._type = self._directory.library_type
        self._storage = storage_of(self._directory)
        self._tree = FolderTree(self._directory)
        self._ledger = ChangeWriter(run, self._tree)
        self._tree_lister: Callable[[str], list[Entry]] | None = None
        self._tree_prefix = ""
        self._is_overtaken = False
        self._requested = trees
        self._confirmed = confirmed
        self._on_the_way = {path for wanted in (*trees, *folders) for path in ancestors(wanted)}
        self._on_the_way.update(folders)
        location = Location(StorageKind(self._directory.kind), self._directory.location)
        self._removed = {path for path in removed_inside(location) if not self._tree.has_seen(path)}

    def walk(self) -> None:
        root = self._tree.at("")
        pending = [(root, "" in self._requested or not root.id, False, Rules())]
        while pending:
            pending += reversed(self._visit(*pending.pop()))
        self._ledger.close()
        if (counts := +self._ledger.counts) and not self._run.in_foreground:
            found = ", ".join(f"{count:,} {what}" for what, count in counts.items())
            logger.info("Files in %s: %s", self._directory.shown_location, found)
        if self._is_overtaken:
            request_scan(self._directory)
        if root.error != self._directory.error:
            Directory.objects.filter(pk=self._directory.pk).update(error=root.error)

    def _visit(
        self, folder: KnownFolder, deep: bool, mounted: bool, above: Rules
    ) -> list[tuple[KnownFolder, bool, bool, Rules]]:
        """Note a folder's differences, and return the subfolders to visit."""
        entries = self._list(folder, deep)
        rules = None if entries is None else self._rules(folder, entries, above)
        if entries is None or rules is None:
            return []
        hidden = rules.hides_all is not None
        if rules.digest != folder.ignore_rules:
            deep = True
            # These are saved together, so a walk that is stopped still looks at each next time.
            for inner in (folder, *self._tree.present_children(folder)):
                self._tree.change(inner, signature=compare.unmatched(inner.signature))
        self._tree.change(folder, missing=hidden, hidden=hidden, ignore_rules=rules.digest)
        self._tree.change(folder, error="", is_mount=mounted)
        self._run.advance(len(entries))
        subfolders, pruned = self._subfolders(folder, entries)
        signature = compare.signature(listings.digest(entries))
        if signature != folder.signature:
            self._compare(folder, signature, entries, pruned, rules)
        for child in self._tree.present_children(folder):
            if child.path not in subfolders:
                self._lose(child, entries)
        visits = []
        for path, is_mount in subfolders.items():
            child = self._tree.at(path)
            whole = deep or path in self._requested or not child.signature
            if whole or path in self._on_the_way or is_mount != child.is_mount:
                visits.append((child, whole, is_mount, rules))
        return visits

    def _rules(self, folder: KnownFolder, entries: list[Entry], above: Rules) -> Rules | None:
        """Return what is ignored here, or None if that is unknown and the folder has to stay."""
        try:
            return above.inside(self._storage, folder.path, entries)
        except OSError as error:
            why = f"Its ignore file cannot be read ({describe(error)}), so nothing was changed."
            self._report(folder, f"{why} Let the account that runs Ister read that file.")
            return None

    def _list(self, folder: KnownFolder, deep: bool) -> list[Entry] | None:
        """Return the entries, or None if the folder is unavailable and has to stay as it is."""
        try:
            entries = sorted(self._lister(folder.path, deep)(folder.path))
        except OSError as error:
            if self._is_confirmed(folder) and isinstance(error, FileNotFoundError):
                return []
            # Its parent has just listed it, so it was deleted or its disk left during this walk.
            overtaken = isinstance(error, FileNotFoundError) and bool(folder.path)
            self._is_overtaken |= overtaken and not folder.error
            self._report(folder, _why_unlisted(error), quietly=overtaken)
            return None
        sign = missing.sign_of_absence(entries, is_disk=not folder.path or folder.is_mount)
        if sign and self._holds_media(folder):
            self._report(folder, _ABSENT.format(sign))
            return None
        return entries

    def _lister(self, path: str, deep: bool) -> Callable[[str], list[Entry]]:
        """All of a tree is visited in a row, so a remote storage may list it in one go."""
        if self._directory.single_file and self._storage.spec.kind != StorageKind.WEB:
            self._tree_lister = self._tree_lister or companions.lister(self._storage)
            return self._tree_lister
        if not deep:
            return self._storage.list
        if self._tree_lister is None or not path.startswith(self._tree_prefix):
            self._tree_prefix = join(path, "")
            self._tree_lister = self._storage.tree_lister(path, lambda p: bool(self._why_pruned(p)))
        return self._tree_lister

    def _why_pruned(self, path: str) -> Ignored | None:
        return compare.REMOVED if path in self._removed else naming.skip_folder(self._type, path)

    def _subfolders(
        self, folder: KnownFolder, entries: list[Entry]
    ) -> tuple[dict[str, bool], list[compare.ListedFile]]:
        """Return the subfolders to descend into (is each a mount?), and rows for the others."""
        subfolders, pruned = {}, []
        for entry in entries:
            if entry.kind in FOLDER_KINDS:
                path = join(folder.path, entry.name)
                why = self._why_pruned(path)
                if why is None:
                    subfolders[path] = entry.kind is EntryKind.MOUNT
                elif why.cause != compare.GAME_TREE and entry.name != STAGING_FOLDER:
                    pruned.append(compare.sight_skipped(path, entry, why))
        return subfolders, pruned

    def _compare(
        self,
        folder: KnownFolder,
        signature: str,
        entries: list[Entry],
        pruned: list[compare.ListedFile],
        rules: Rules,
    ) -> None:
        stored = {} if folder.is_new else rows.stored_files([folder.id])
        reinterpret = compare.is_outdated(folder.signature)
        sightings = compare.listed_files(
            self._type,
            folder.path,
            entries,
            {} if reinterpret else stored,
            sizes_known=self._directory.kind in (StorageKind.LOCAL, StorageKind.S3),
        )
        if rules.digest:
            sightings = (compare.hide(file, rules.why_hidden(file.path)) for file in sightings)
        found = compare.compare([*sightings, *pruned], stored, reinterpret=reinterpret)
        self._tree.find_group_folder(folder)
        self._ledger.note(folder, signature, found)

    def _lose(self, folder: KnownFolder, siblings: list[Entry]) -> None:
        """Handle a folder that is gone. A lost mount point or dangling link is an offline disk."""
        name = folder.path.rpartition("/")[2]
        dangles = any(entry.name == name and entry.kind is EntryKind.BROKEN for entry in siblings)
        held_mount = any(inner.is_mount for inner in self._tree.subtree(folder))
        if (dangles or held_mount) and self._holds_media(folder):
            self._report(folder, _ABSENT.format("It was a mount or a link, and leads nowhere now"))
        else:
            self._ledger.note_gone(folder)

    def _holds_media(self, folder: KnownFolder) -> bool:
        """Say whether the catalog would lose files that nobody has confirmed to be gone."""
        return not self._is_confirmed(folder) and missing.holds_media(self._directory, folder.path)

    def _is_confirmed(self, folder: KnownFolder) -> bool:
        return any(path in ("", folder.path, *ancestors(folder.path)) for path in self._confirmed)

    def _report(self, folder: KnownFolder, error: str, *, quietly: bool = False) -> None:
        error = without_secrets(error)
        if error != folder.error and not (quietly or self._run.in_foreground):
            logger.warning("%s: %s", join(self._directory.shown_location, folder.path), error)
        self._tree.change(folder, error=error)

"""The `game_trees` stage: sizes the folders of PS3 and Steam games, on every scan."""

from typing import NamedTuple

from django.db.models import Q

from ister.catalog.changes import changing
from ister.catalog.kinds import FileRole, FileState, LibraryType
from ister.catalog.models import File, Folder, GameTree
from ister.catalog.sources import storage_of
from ister.jobs.run import Run
from ister.storage.base import EntryKind, Storage, StorageKind, TreeSize
from ister.storage.names import join, parent_of
from scanning import naming
from scanning.naming.meanings import Game
from scanning.walk.survey import size_of_tree

_INCOMPLETE = "game-incomplete"
_MARKERS = Q(path__endswith="/PARAM.SFO") | Q(path__iendswith=".acf")


class _Tree(NamedTuple):
    path: str
    size_bytes: int
    file_count: int
    mtime_ns: int
    cover_path: str | None


def size_game_trees(run: Run) -> bool:
    if run.directory.error:
        return False
    storage = storage_of(run.directory)
    markers = File.objects.filter(_MARKERS, directory=run.directory, role=FileRole.GAME)
    markers = markers.filter(Q(state=FileState.OK) | Q(cause=_INCOMPLETE), read_version__gt=0)
    for marker in markers.filter(pk__gt=run.cursor or 0).select_related("tree").order_by("pk"):
        if run.out_of_time:
            return True
        run.cursor = marker.pk
        try:
            tree = _measure(run, storage, marker)
        except OSError:
            continue  # An outage: the last size stands until the next scan.
        row = getattr(marker, "tree", None)
        stored = row and tuple(getattr(row, name) for name in _Tree._fields)
        if tree != stored or (tree is None) != (marker.cause == _INCOMPLETE):
            with run.commit(), changing(run.directory.library_id) as change:
                _save(marker, tree)
                change.files.add(marker.pk)
        run.advance()
    return False


def _measure(run: Run, storage: Storage, marker: File) -> _Tree | None:
    """Return None for a Steam game whose install folder is not there."""
    folder = parent_of(marker.path)
    if marker.name == "PARAM.SFO":
        game = naming.interpret(LibraryType.GAME, marker.path)
        root = game.root if isinstance(game, Game) and game.root else parent_of(folder)
        root = "/".join(marker.path.split("/")[: root.count("/") + 1])
        cover = _find(storage, folder, "ICON0.PNG", EntryKind.FILE)
        return _Tree(root, *_size_of(run, storage, root), cover)
    install_dir = marker.facts.game.steam_install_dir if marker.facts.game else None
    # Beside the manifest, or where Steam itself puts it.
    for place in (folder, _find(storage, folder, "common", EntryKind.FOLDER)):
        if place and install_dir and (tree := _find(storage, place, install_dir, EntryKind.FOLDER)):
            size = _size_of(run, storage, tree)
            return _Tree(
                tree, size.size_bytes + marker.size, size.file_count + 1, size.mtime_ns, None
            )
    return None


def _size_of(run: Run, storage: Storage, top: str) -> TreeSize:
    is_local = storage.spec.kind == StorageKind.LOCAL
    return size_of_tree(run, storage.spec, top) if is_local else storage.measure(top)


def _find(storage: Storage, folder: str, name: str, kind: EntryKind) -> str | None:
    """Find the name in a listing, so that a manifest cannot point outside its folder."""
    entries = sorted(storage.list(folder), key=lambda entry: entry.name != name)
    found = (e.name for e in entries if e.kind is kind and e.name.casefold() == name.casefold())
    return next((join(folder, listed) for listed in found), None)


def _save(marker: File, tree: _Tree | None) -> None:
    verdict = {"state": FileState.OK.value, "cause": "", "reason": ""}
    if tree is None:
        wanted = marker.facts.game.steam_install_dir if marker.facts.game else None
        reason = f"The install folder {wanted!r} is not beside this manifest. Copy it there."
        verdict = {"state": FileState.SKIPPED.value, "cause": _INCOMPLETE, "reason": reason}
    unchanged = File.objects.filter(pk=marker.pk, revision=marker.revision, state=marker.state)
    if not unchanged.update(registered=False, **verdict):
        return
    if tree is None:
        GameTree.objects.filter(marker=marker).delete()
    else:
        GameTree.objects.update_or_create(marker=marker, defaults=tree._asdict())
    Folder.objects.filter(pk=marker.folder_id).update(needs_register=True)

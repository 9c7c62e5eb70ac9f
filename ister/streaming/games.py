"""The files of a game, as a launcher copies them: by their paths below the game's folder."""

import errno
import posixpath
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import NamedTuple

from ister.catalog.models import File, GameTree, Item
from ister.catalog.platforms import GameForm
from ister.catalog.sources import storage_of
from ister.errors import NotFoundError
from ister.net.payload import Payload
from ister.storage.names import join, parent_of

_PS3_ENTRY = "USRDIR/EBOOT.BIN"


class GameFile(NamedTuple):
    path: str
    size: int
    mtime_ns: int


@dataclass(frozen=True, slots=True)
class Layout:
    """`folder`, like the paths of `files` and `tree`, is relative to their directory."""

    folder: str
    files: Sequence[File]
    tree: GameTree | None
    entry_path: str | None

    @property
    def size_bytes(self) -> int:
        return self.tree.size_bytes if self.tree else sum(file.size for file in self.files)

    @property
    def file_count(self) -> int:
        return self.tree.file_count if self.tree else len(self.files)

    @property
    def updated_at(self) -> datetime | None:
        times = [file.mtime_ns for file in self.files] + ([self.tree.mtime_ns] if self.tree else [])
        return modified_at(max(times, default=0))


def modified_at(mtime_ns: int) -> datetime | None:
    return datetime.fromtimestamp(mtime_ns / 1e9, UTC) if mtime_ns else None


def layout_of(game: Item, files: Sequence[File]) -> Layout:
    """Choose one copy of a game among its present `files`, which have `tree` selected."""
    if not files:
        return Layout("", (), None, None)
    details = game.details or {}
    entry = next((file for file in files if file.path == details.get("entry")), files[0])
    tree: GameTree | None = getattr(entry, "tree", None)
    if tree is None:
        together = [file for file in files if file.directory_id == entry.directory_id]
        folder = posixpath.commonpath([parent_of(file.path) for file in together])
        return Layout(folder, together, None, _below(folder, entry.path))
    if details.get("form") == GameForm.STEAM:
        return Layout(parent_of(entry.path), [entry], tree, None)
    executable = join(parent_of(entry.path), _PS3_ENTRY)
    return Layout(tree.path, [entry], tree, _below(tree.path, executable))


def list_files(layout: Layout) -> list[GameFile]:
    """List a game's files. A tree is read from storage, as the catalog holds only its size."""
    found = {file.path: (file.size, file.mtime_ns) for file in layout.files}
    if layout.tree is not None:
        for path, entry in storage_of(layout.files[0].directory).files_under(layout.tree.path):
            found[path] = entry.size, entry.mtime_ns
    return sorted(GameFile(_below(layout.folder, path), *rest) for path, rest in found.items())


def file_payload(layout: Layout, path: str) -> Payload:
    """Return one of the game's files, and never one of another game in the same folder."""
    wanted = join(layout.folder, path)
    in_tree = layout.tree is not None and wanted.startswith(f"{layout.tree.path}/")
    if not in_tree and all(file.path != wanted for file in layout.files):
        raise NotFoundError("The game has no such file.")
    try:
        return storage_of(layout.files[0].directory).payload(wanted, "application/octet-stream")
    except OSError as error:
        if error.errno not in (errno.EACCES, errno.ENOTDIR, errno.ENAMETOOLONG):
            raise
        raise NotFoundError("The game has no such file that can be read.") from error


def _below(folder: str, path: str) -> str:
    return path.removeprefix(f"{folder}/") if folder else path

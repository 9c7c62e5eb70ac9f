"""Part files under `.ister-upload`, moved into place within their file system.

Folders are opened name by name without following links, and then used by descriptor, so a link
that appears meanwhile cannot carry a write elsewhere.
"""

import errno
import os
import shutil
import stat
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import UUID

from ister.storage.base import describe
from ister.storage.names import STAGING_FOLDER, from_disk, parent_of, to_disk
from upload.models import UploadFile
from upload.staging.base import BlockedError, BytesLostError, Occupant, Space, Staging

_FOLDER = os.O_RDONLY | os.O_DIRECTORY
_PART = os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW
_NO_HARD_LINKS = (errno.EPERM, errno.ENOTSUP, errno.EOPNOTSUPP, errno.ENOSYS)
# The last three are how a file system refuses a name, as exFAT does one with a colon.
_BLOCKED = (
    *(errno.ENOTDIR, errno.EISDIR, errno.ELOOP),
    *(errno.ENAMETOOLONG, errno.EINVAL, errno.EILSEQ),
)


class LocalStaging(Staging):
    def __init__(self, location: str) -> None:
        self._root = Path(os.path.realpath(to_disk(location)))
        self._staging = self._root / STAGING_FOLDER
        self._unsynced: dict[tuple[int, int], int] | None = None  # Descriptors, by inode.

    def list_folder(self, folder: str) -> dict[str, Occupant]:
        with os.scandir(self._root / to_disk(folder)) as listing:
            return {from_disk(entry.name): self._occupant(entry) for entry in listing}

    def is_writable(self) -> bool:
        return os.access(self._root, os.W_OK | os.X_OK)

    def space(self) -> Space:
        return Space(self._root.stat().st_dev, shutil.disk_usage(self._root).free)

    def prepare(self, session_id: UUID) -> None:
        with self._opened((STAGING_FOLDER, str(session_id))):
            pass

    def write(self, file: UploadFile, offset: int, blocks: Iterable[bytes]) -> str:
        with self._opened((STAGING_FOLDER, str(file.session_id))) as folder:
            descriptor = os.open(_part_name(file), _PART, 0o666, dir_fd=folder)
            try:
                _append(descriptor, offset, blocks, self._sync)
            finally:
                os.close(descriptor)
            return str(os.stat(_part_name(file), dir_fd=folder).st_mtime_ns)

    def place(self, file: UploadFile, overwrite: bool) -> bool:
        if file.size == 0:
            self.write(file, 0, ())
        part, name = _part_name(file), to_disk(file.path.rpartition("/")[2])
        way = self._way_to(self._root / to_disk(parent_of(file.path)))
        if way is None:
            raise BlockedError("a link on its way leads out of the directory")
        with self._opened((STAGING_FOLDER, str(file.session_id))) as staged:
            kept = _status(staged, part)
            if kept is None or kept.st_size < file.size:
                if self._is_in_place(file):
                    return True
                raise BytesLostError(kept.st_size if kept else 0)
            try:
                with self._opened(way) as folder:
                    placed = _move(staged, part, folder, name, overwrite)
                    self._sync(folder)
            except OSError as error:
                if error.errno in _BLOCKED:
                    raise BlockedError(describe(error)) from error
                raise
            placed = placed or self._is_in_place(file)
            with suppress(FileNotFoundError):
                os.unlink(part, dir_fd=staged)
        return placed

    @contextmanager
    def syncing_once(self) -> Iterator[None]:
        unsynced = self._unsynced = {}
        try:
            yield
            for descriptor in unsynced.values():
                _sync_now(descriptor)
        finally:
            self._unsynced = None
            for descriptor in unsynced.values():
                os.close(descriptor)

    def discard(self, session_id: UUID) -> None:
        if self._staging.is_symlink():
            return
        with suppress(FileNotFoundError, NotADirectoryError):
            shutil.rmtree(self._staging / str(session_id))
        with suppress(OSError):  # Another session uses it.
            self._staging.rmdir()

    def staged_sessions(self) -> list[UUID]:
        found = []
        for folder in self._staging.glob("*"):
            with suppress(ValueError):
                found.append(UUID(folder.name))
        return found

    def _sync(self, descriptor: int) -> None:
        status = os.fstat(descriptor)
        if self._unsynced is None:
            _sync_now(descriptor)
        elif (inode := (status.st_dev, status.st_ino)) not in self._unsynced:
            self._unsynced[inode] = os.dup(descriptor)

    def _is_in_place(self, file: UploadFile) -> bool:
        """Say whether an earlier call moved the file, and was killed before it could tell."""
        try:
            status = (self._root / to_disk(file.path)).lstat()
        except OSError:
            return False
        return (status.st_size, str(status.st_mtime_ns)) == (file.size, file.handle)

    def _occupant(self, entry: os.DirEntry[str]) -> Occupant:
        try:
            if not entry.is_dir():
                return Occupant.FILE
        except OSError:  # A link that loops.
            return Occupant.FILE
        leaves = entry.is_symlink() and self._way_to(Path(entry.path)) is None
        return Occupant.OUTSIDE if leaves else Occupant.FOLDER

    def _way_to(self, folder: Path) -> tuple[str, ...] | None:
        """Return the names that lead to a folder without any link, if it is in the directory."""
        real = Path(os.path.realpath(folder))
        is_inside = real.is_relative_to(self._root) and not real.is_relative_to(self._staging)
        return real.relative_to(self._root).parts if is_inside else None

    @contextmanager
    def _opened(self, names: Sequence[str]) -> Iterator[int]:
        """Open a folder, making missing ones but never the root, whose disk may be offline."""
        descriptor = os.open(self._root, _FOLDER)
        try:
            for name in names:
                with suppress(FileExistsError):
                    os.mkdir(name, dir_fd=descriptor)
                inner = os.open(name, _FOLDER | os.O_NOFOLLOW, dir_fd=descriptor)
                os.close(descriptor)
                descriptor = inner
            yield descriptor
        finally:
            os.close(descriptor)


def _part_name(file: UploadFile) -> str:
    return f"{file.pk}.part"


def _status(folder: int, name: str) -> os.stat_result | None:
    try:
        return os.lstat(name, dir_fd=folder)
    except FileNotFoundError:
        return None


def _sync_now(descriptor: int) -> None:
    try:
        os.fsync(descriptor)
    except OSError:
        if not stat.S_ISDIR(os.fstat(descriptor).st_mode):  # Not every file system syncs a folder.
            raise


def _append(
    descriptor: int, offset: int, blocks: Iterable[bytes], sync: Callable[[int], None]
) -> None:
    if (size := os.fstat(descriptor).st_size) < offset:
        raise BytesLostError(size)
    position = offset
    try:
        for block in blocks:
            rest = memoryview(block)
            while rest:
                written = os.pwrite(descriptor, rest, position)
                position, rest = position + written, rest[written:]
            if hasattr(os, "posix_fadvise"):
                # Starts the disk on this block while the next arrives, so the sync is short,
                # and frees the cache that earlier blocks took.
                os.posix_fadvise(descriptor, 0, position, os.POSIX_FADV_DONTNEED)
        sync(descriptor)
    except BaseException:
        os.ftruncate(descriptor, offset)
        raise


def _move(source: int, part: str, folder: int, name: str, overwrite: bool) -> bool:
    """Return False if the name is taken. The part may be left behind."""
    try:
        if not overwrite:
            try:
                os.link(part, name, src_dir_fd=source, dst_dir_fd=folder)
                return True
            except OSError as error:
                if error.errno not in (errno.EEXIST, *_NO_HARD_LINKS):
                    raise
                if _status(folder, name):
                    return False
        os.replace(part, name, src_dir_fd=source, dst_dir_fd=folder)
    except OSError as error:
        if error.errno != errno.EXDEV or source == folder:
            raise
        return _move_to_other_disk(source, part, folder, name, overwrite)
    return True


def _move_to_other_disk(source: int, part: str, folder: int, name: str, overwrite: bool) -> bool:
    """Move a file onto a mount inside the directory, through a hidden copy beside the target."""
    draft = f"{STAGING_FOLDER}-{part}"
    try:
        with (
            os.fdopen(os.open(part, os.O_RDONLY, dir_fd=source), "rb") as staged,
            os.fdopen(os.open(draft, _PART | os.O_TRUNC, 0o666, dir_fd=folder), "wb") as copy,
        ):
            shutil.copyfileobj(staged, copy)
            copy.flush()
            status = os.fstat(staged.fileno())
            os.utime(copy.fileno(), ns=(status.st_atime_ns, status.st_mtime_ns))
            os.fsync(copy.fileno())
        return _move(folder, draft, folder, name, overwrite)
    finally:
        with suppress(FileNotFoundError):
            os.unlink(draft, dir_fd=folder)

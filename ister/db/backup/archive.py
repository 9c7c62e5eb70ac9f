"""Writes and restores the zip file: `database`, the rest under `files/`, and `manifest.json`."""

import logging
import os
import shutil
import socket
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec
from django.apps import apps
from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder
from django.utils import timezone

from ister import __version__, config
from ister.datafolder import locked, subfolder
from ister.db.backup import databases
from ister.discovery import is_own
from ister.errors import IsterError
from ister.storage.base import describe

logger = logging.getLogger(__name__)
KEPT_UPGRADE_BACKUPS = 3
_UPGRADE_LABEL = "before-upgrade"
FORMAT = 1
_MAX_KEY_BYTES = 1024 * 1024  # Whatever larger lies in the data folder is not Ister's.
# RuntimeError is zipfile's word for encryption and for unknown methods.
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, RuntimeError, ValueError)


class Manifest(msgspec.Struct, frozen=True):
    format: int
    version: str
    database: str
    migrations: list[tuple[str, str]] = []  # Those of Ister's own apps that the database has.


def default_path(label: str = "ister") -> Path:
    return subfolder("backups") / f"{label}-{timezone.now():%Y%m%d-%H%M%S}.zip"


def write_backup(target: Path) -> None:
    """Write a backup, also while the server runs. It holds keys, so only its owner reads it."""
    try:
        with locked("backup"), _scratch_in(target.parent) as scratch:
            if target.exists():
                raise IsterError(f"{target} exists already. Choose another name.")
            _pack(scratch / "draft.zip", scratch / "database")
            (scratch / "draft.zip").rename(target)
    except OSError as error:
        raise IsterError(f"Cannot write {target}: {describe(error)}.") from error


def back_up_before_migrating() -> None:
    """Write a backup, and keep one for each of the last few states of the tables.

    An upgrade that fails halfway is tried again at every start, and those tries must not push
    out the backup that the older version can open.
    """
    state = len(MigrationRecorder(connection).applied_migrations())
    dated = default_path(_UPGRADE_LABEL)
    target = dated.with_stem(f"{dated.stem}-tables{state}")
    if not target.exists():
        write_backup(target)
    logger.info("Upgrading the database; it was first saved to %s", target)
    # The new one need not sort last, as the clock may have been set back.
    earlier = sorted(set(target.parent.glob(f"{_UPGRADE_LABEL}-*.zip")) - {target}, reverse=True)
    other_states = [path for path in earlier if not path.stem.endswith(f"-tables{state}")]
    for path in set(earlier) - set(other_states[: KEPT_UPGRADE_BACKUPS - 1]):
        path.unlink()


def restore_backup(source: Path) -> Path:
    """Return the folder that now holds what was replaced. Nothing changes if the file is bad."""
    databases.refuse_if_in_use()
    # On the data folder's own disk, so that putting things in place needs no more room.
    with _scratch_in(subfolder()) as unpacked:
        _unpack(source, unpacked)
        label = default_path("replaced").stem
        aside = Path(tempfile.mkdtemp(dir=subfolder("backups"), prefix=f"{label}-"))
        databases.replace(unpacked / "database", aside)
        for restored in sorted((unpacked / "files").glob("*")):
            current = subfolder() / restored.name
            if current.exists():
                if current == config.config_path():
                    continue  # It says where this machine's database and media are.
                shutil.move(current, aside / restored.name)
            restored.chmod(0o700 if restored.is_dir() else 0o600)
            shutil.move(restored, current)
    return aside


@contextmanager
def _scratch_in(parent: Path) -> Iterator[Path]:
    """Yield an empty folder. Its name is fixed, so each run clears what a killed one left."""
    owner = zlib.crc32(os.fsencode(f"{socket.gethostname()}:{config.data_dir()}"))
    folder = parent / f".ister-scratch-{owner:08x}"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(mode=0o700)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _pack(draft: Path, dumped: Path) -> None:
    draft.touch(mode=0o600)
    with draft.open("wb") as file:
        # A machine without a clock of its own dates its first files 1970, which zip cannot say.
        with zipfile.ZipFile(file, "w", strict_timestamps=False) as archive:
            # Before and after the dump, since artwork that it names may come or go meanwhile.
            _add_files(archive)
            databases.dump(dumped)
            _add_files(archive)
            archive.write(dumped, "database", zipfile.ZIP_DEFLATED, compresslevel=1)
            # Last, so that a damaged index, which hides the entries after it, is noticed.
            archive.writestr("manifest.json", msgspec.json.encode(_manifest()))
        file.flush()
        os.fsync(file.fileno())


def _add_files(archive: zipfile.ZipFile) -> None:
    root, added = subfolder(), set(archive.namelist())
    loose = set(root.iterdir()) - set(databases.sqlite_files())
    for path in sorted({*loose, *subfolder("kept").rglob("*")}):
        name = f"files/{path.relative_to(root)}"
        if name in added or not name.isprintable() or not path.is_file():
            continue
        try:
            with suppress(FileNotFoundError):
                if path not in loose or path.stat().st_size <= _MAX_KEY_BYTES:
                    archive.write(path, name)
        except PermissionError as error:
            raise IsterError(f"Cannot back up {path}: {describe(error)}.") from error


def _manifest() -> Manifest:
    own = {app.label for app in apps.get_app_configs() if is_own(app.name)}
    applied = sorted(MigrationRecorder(connection).applied_migrations())
    return Manifest(FORMAT, __version__, connection.vendor, [m for m in applied if m[0] in own])


def _unpack(source: Path, folder: Path) -> None:
    try:
        with zipfile.ZipFile(source) as archive:
            _refuse_unfit(msgspec.json.decode(archive.read("manifest.json"), type=Manifest))
            archive.getinfo("database")
            archive.extractall(folder)
    except OSError as error:
        cause = describe(error)
        raise IsterError(f"Cannot unpack {source}: {cause}. Nothing was changed.") from error
    except (*_DAMAGE, msgspec.DecodeError) as error:
        raise IsterError(f"{source} is damaged, or is no backup. Nothing was changed.") from error


def _refuse_unfit(manifest: Manifest) -> None:
    # The version cannot tell: the backup before an upgrade is the new version's, of old tables.
    unknown = set(manifest.migrations) - MigrationLoader(None).disk_migrations.keys()
    if manifest.format > FORMAT or unknown:
        raise IsterError(f"The backup was made by Ister {manifest.version}. Upgrade to it first.")
    if manifest.database != connection.vendor:
        remedy = "Set" if manifest.database == "postgresql" else "Unset"
        raise IsterError(
            f"The backup is of a {manifest.database} database. {remedy} ISTER_DATABASE_URL."
        )

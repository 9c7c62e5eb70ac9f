"""Writes and restores the zip file: `manifest.json`, `database`, and the rest under `files/`."""

import os
import shutil
import tempfile
import zipfile
import zlib
from pathlib import Path

import msgspec
from django.db import connection
from django.utils import timezone

from ister import __version__, config
from ister.catalog.backup import databases
from ister.catalog.kinds import DirectoryPurpose
from ister.datafolder import subfolder
from ister.errors import IsterError

FORMAT = 1
KEPT_AUTOMATIC_BACKUPS = 3
_MAX_KEY_BYTES = 1024 * 1024  # Whatever larger lies in the data folder is not Ister's.


class Manifest(msgspec.Struct, frozen=True):
    format: int
    version: str
    database: str


def default_path(label: str = "ister") -> Path:
    return subfolder("backups") / f"{label}-{timezone.now():%Y%m%d-%H%M%S}.zip"


def write_backup(target: Path) -> None:
    """Safe while the server runs. Only its owner can read the file, which holds the keys."""
    if target.exists():
        raise IsterError(f"{target} exists already. Choose another name.")
    try:
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".backup-") as scratch:
            dumped, draft = Path(scratch, "database"), Path(scratch, "draft.zip")
            databases.dump(dumped)
            _pack(draft, dumped)
            draft.rename(target)
    except OSError as error:
        raise IsterError(f"Cannot write {target}: {error.strerror}.") from error


def back_up_before_migrating() -> Path:
    target = default_path("before-upgrade")
    if not target.exists():
        write_backup(target)
    for old in sorted(target.parent.glob("before-upgrade-*.zip"))[:-KEPT_AUTOMATIC_BACKUPS]:
        old.unlink()
    return target


def restore_backup(source: Path) -> Path:
    """Return the folder that now holds what was replaced. Nothing changes if the file is bad."""
    with tempfile.TemporaryDirectory(dir=subfolder("backups"), prefix=".restore-") as scratch:
        unpacked = Path(scratch)
        _unpack(source, unpacked)
        aside = Path(tempfile.mkdtemp(dir=subfolder("backups"), prefix="replaced-"))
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


def _pack(draft: Path, dumped: Path) -> None:
    draft.touch(mode=0o600)
    root = subfolder()
    loose = set(root.iterdir()) - set(databases.sqlite_files())
    keys = [path for path in loose if path.is_file() and path.stat().st_size <= _MAX_KEY_BYTES]
    artwork = [path for path in subfolder(DirectoryPurpose.KEPT).rglob("*") if path.is_file()]
    manifest = Manifest(FORMAT, __version__, connection.vendor)
    with draft.open("wb") as file:
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            archive.writestr("manifest.json", msgspec.json.encode(manifest))
            archive.write(dumped, "database")
            for path in sorted(keys + artwork):
                archive.write(path, f"files/{path.relative_to(root)}")
        file.flush()
        os.fsync(file.fileno())


def _unpack(source: Path, folder: Path) -> None:
    try:
        with zipfile.ZipFile(source) as archive:
            _refuse_unfit(msgspec.json.decode(archive.read("manifest.json"), type=Manifest))
            archive.getinfo("database")
            archive.extractall(folder)
    except OSError as error:
        raise IsterError(f"Cannot unpack {source}: {error.strerror}.") from error
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, msgspec.DecodeError) as error:
        raise IsterError(f"{source} is damaged, or is no backup. Nothing was changed.") from error


def _refuse_unfit(manifest: Manifest) -> None:
    if manifest.format > FORMAT:
        raise IsterError(f"The backup was made by Ister {manifest.version}. Upgrade to it first.")
    if manifest.database != connection.vendor:
        remedy = "Set" if manifest.database == "postgresql" else "Unset"
        raise IsterError(
            f"The backup is of a {manifest.database} database. {remedy} ISTER_DATABASE_URL."
        )

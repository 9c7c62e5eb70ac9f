"""Backups, by round trip."""

import itertools
import os
import shutil
from datetime import timedelta

import pytest
from django.db.migrations.recorder import MigrationRecorder
from django.utils import timezone

from ister.datafolder import subfolder
from ister.db.backup import archive, databases
from ister.errors import IsterError
from tests.faults.rig import Rig
from tests.metadata.providers import Providers
from tests.support.installation import MANAGE, Installation, free_port, wait_until
from tests.support.media import write_bytes, write_video


def test_a_backup_restores_whole_on_another_machine(ister, tmp_path):
    write_video(tmp_path / "Movies/Up (2009).mkv")
    ister.run("scan", tmp_path / "Movies", "--quick")
    write_bytes(ister.data_dir / "kept/artwork/poster.jpg", b"uploaded")
    backup = tmp_path / "backup.zip"
    ister.start("web", "--host", "127.0.0.1", "--port", free_port())
    wait_until(lambda: "Ister is at" in ister.log.read_text())
    ister.run("backup", backup)
    assert "Stop the server" in ister.run("restore", backup, check=False).stderr
    assert backup.stat().st_mode & 0o777 == 0o600

    with Installation(tmp_path / "other") as other:
        other.run("user", "add", "replaced")
        damaged = write_bytes(tmp_path / "damaged.zip", backup.read_bytes()[:-200])
        assert "damaged" in other.run("restore", damaged, check=False).stderr
        other.run("restore", backup)
        assert other.files() == ister.files()
        assert other.run("user", "list").stdout == ""
        for name in ("secret_key", "node_name", "kept/artwork/poster.jpg"):
            assert (other.data_dir / name).read_bytes() == (ister.data_dir / name).read_bytes()
        assert any(other.data_dir.glob("backups/replaced-*/secret_key"))


def test_a_backup_from_the_middle_of_a_scan_goes_on_at_once_and_fills_its_cache(tmp_path):
    write_video(tmp_path / "Movies/Heat (1995).mkv")
    with Providers() as providers, Rig(tmp_path) as rig:
        providers.film(1, "Heat", 1995)
        rig.env |= providers.environment
        rig.run("scan", tmp_path / "Movies")
        write_video(tmp_path / "Movies/Up (2009).mkv")
        backup = [*MANAGE, "backup", tmp_path / "backup.zip"]
        rig.run("scan", after="scanning_walkrequest", at='FROM "catalog_folder"', do=backup)
        expected = rig.catalog()
        assert rig.query("SELECT id FROM catalog_image WHERE source = 'TMDB'")

        shutil.rmtree(rig.data_dir)
        rig.run("restore", tmp_path / "backup.zip")
        assert rig.query("SELECT path FROM catalog_file") == [("Heat (1995).mkv",)]
        assert rig.query("SELECT stage FROM jobs_job WHERE lease IS NOT NULL") == []
        rig.launch("worker")
        rig.launch("schedule")
        wait_until(lambda: not rig.query("SELECT id FROM jobs_job WHERE wanted > done"))
        assert rig.catalog() == expected


@pytest.fixture
def applied(monkeypatch):
    """The migrations of a stand-in database: the zip file is handled alike on both real ones."""
    migrations = []
    monkeypatch.setattr(MigrationRecorder, "applied_migrations", lambda _: migrations)
    monkeypatch.setattr(databases, "dump", lambda target: target.write_bytes(b"rows" * 20))
    monkeypatch.setattr(databases, "refuse_if_in_use", lambda: None)
    monkeypatch.setattr(databases, "replace", lambda dumped, aside: dumped.unlink())
    return migrations


def test_a_damaged_byte_anywhere_is_harmless_or_refused(applied, data_dir, tmp_path):
    held = {"key": b"secret", "kept/a.jpg": b"poster"}
    for name, content in held.items():
        os.utime(write_bytes(data_dir / name, content), (0, 0))
    archive.write_backup(backup := tmp_path / "backup.zip")
    whole, refused = backup.read_bytes(), 0
    for position in range(len(whole)):
        for name in held:
            write_bytes(data_dir / name, b"newer")
        backup.write_bytes(whole[:position] + bytes([whole[position] ^ 65]) + whole[position + 1 :])
        try:
            archive.restore_backup(backup)
            expected = held
        except IsterError:
            expected, refused = dict.fromkeys(held, b"newer"), refused + 1
        assert {name: (data_dir / name).read_bytes() for name in held} == expected, position
    assert 0 < refused < len(whole)


def test_a_newer_versions_backup_is_refused_untouched(applied, data_dir, tmp_path):
    applied.append(("catalog", "9999_later"))
    archive.write_backup(tmp_path / "backup.zip")
    with pytest.raises(IsterError, match="Upgrade to it first"):
        archive.restore_backup(tmp_path / "backup.zip")
    assert not any(data_dir.glob("backups/*"))


def test_retries_of_a_failing_upgrade_keep_its_first_backup(applied, monkeypatch):
    def back_up():
        archive.back_up_before_migrating()
        return sorted(path.name for path in subfolder("backups").iterdir())

    seconds = itertools.count()
    start = timezone.now()
    monkeypatch.setattr(timezone, "now", lambda: start + timedelta(seconds=next(seconds)))
    applied.append(("other", "0001"))
    [first] = back_up()
    applied.append(("other", "0002"))
    assert [back_up()[:-1] for _ in range(4)] == [[first]] * 4
    for number in (3, 4):
        applied.append(("other", f"000{number}"))
        kept = back_up()
    assert len(kept) == 3 and first not in kept


def test_the_database_is_private_and_its_damage_names_the_remedy(ister):
    ister.env.pop("ISTER_DATABASE_URL", None)
    ister.data_dir.chmod(0o755)
    ister.run("library", "list")
    database = ister.data_dir / "ister.sqlite3"
    assert database.stat().st_mode & 0o777 == 0o600
    database.write_bytes(b"overwritten" * 1000)
    assert "ister restore" in ister.run("library", "list", check=False).stderr

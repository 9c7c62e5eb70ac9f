"""Backups, by round trip."""

from tests.support.installation import Installation, free_port, wait_until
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

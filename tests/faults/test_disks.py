"""Disks that are full, read-only, gone or closed to us. Mounts are in a namespace of our own."""

import os
import random
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

import pytest

from tests.faults.rig import Rig, each_seed
from tests.support.client import Client
from tests.support.installation import free_port, wait_until
from tests.support.media import write_video

AS_NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups", "env"]


@each_seed
def test_a_data_folder_that_fills_up_during_a_scan(home, seed):
    rig, data = home.rig, home.rig.data_dir
    rig.unshare("--mount")
    rig.inside("mount", "-t", "tmpfs", "-o", "size=32m", "tmpfs", data)
    rig.inside("cp", "-aT", rig.folder / "saved", data)
    fill = ["dd", "if=/dev/zero", f"of={data}/filler", "bs=4k"]
    step = random.Random(seed).randrange(1, home.steps // 2)
    during = rig.run("scan", at=step, do=fill, check=False)
    after = rig.run("scan", "--quick", check=False)
    assert all("space" in result.stderr for result in (during, after) if result.returncode)
    assert "space" in during.stderr + after.stderr

    rig.inside("rm", data / "filler")
    rig.inside("cp", "-aT", data, rig.folder / "rescued")
    shutil.rmtree(data)
    (rig.folder / "rescued").rename(data)
    rig.prefix = []
    rig.recover("scan")
    assert rig.catalog() == home.expected


def test_read_only_media_are_scanned_and_a_read_only_data_folder_is_named(home):
    rig = home.rig
    rig.unshare("--mount")
    rig.inside("mount", "--bind", "-o", "ro", rig.data_dir, rig.data_dir)
    refused = rig.run("scan", check=False)
    assert refused.returncode == 1 and "ISTER_DATA_DIR" in refused.stderr
    rig.inside("umount", rig.data_dir)
    rig.inside("mount", "--bind", "-o", "ro", home.root, home.root)
    rig.recover("scan")
    assert rig.catalog() == home.expected


@each_seed
def test_a_mount_that_vanishes_before_and_during_a_scan(home, seed):
    rig, dice = home.rig, random.Random(seed)
    rig.unshare("--mount")
    # What an unmount leaves is an empty folder, as a bare file system on top does.
    place = home.root / dice.choice(["Movies", "TV", "Music"])
    vanish = ["mount", "-t", "tmpfs", "tmpfs", place]
    rig.run("scan", at=dice.randrange(1, home.steps * 2 // 3), do=vanish)
    report = rig.run("scan").stderr
    assert report.count("\n") == 1 and f"{place}: It is suddenly empty" in report
    assert rig.query("SELECT path FROM catalog_file WHERE cause = 'unreadable'") == []
    rig.inside("umount", place)
    rig.recover("scan")
    assert rig.catalog() == home.expected


def test_an_upload_to_a_disk_that_is_read_only_or_fills_up_says_so_and_resumes(rig):
    root, film = rig.folder / "Movies", write_video(rig.folder / "Up (2009)/Up (2009).mkv")
    film.write_bytes(film.read_bytes() + os.urandom(2**20))
    root.mkdir()
    rig.env["ISTER_UPLOAD_KEEP_FREE_MIB"] = "0"
    rig.run("library", "add", "Films", root, "--type", "movie")
    rig.run("user", "add", "owner", "--admin")
    client = Client(free_port(), rig.run("user", "token", "owner").stdout.strip())
    rig.unshare("--mount")
    rig.inside("mount", "-t", "tmpfs", "-o", "ro,size=4m", "tmpfs", root)
    fill = ["dd", "if=/dev/zero", f"of={root}/filler", "bs=4k"]
    web = ("web", "--host", "127.0.0.1", "--port", client.port)
    rig.process = rig.launch(*web, at='INSERT INTO "upload_uploadsession"', do=fill)
    wait_until(lambda: rig.is_up(client))
    upload = ("upload", film.parent, "--to", client.url, "--token", client.token)

    assert "writ" in rig.run(*upload, check=False).stderr
    rig.inside("mount", "-o", "remount,rw", root)
    assert "Make room" in rig.run(*upload, check=False).stderr
    rig.inside("test", "!", "-e", root / "Up (2009)" / film.name)
    rig.inside("rm", root / "filler")
    rig.run(*upload)
    rig.inside("cmp", film, root / "Up (2009)" / film.name)
    assert "Traceback" not in rig.log.read_text()


@pytest.fixture
def unprivileged():
    with tempfile.TemporaryDirectory() as folder, Rig(Path(folder), migrated=False) as rig:
        rig.env.pop("ISTER_DATABASE_URL", None)  # Its socket is not ours to reach.
        if os.getuid() == 0:
            if not shutil.which("setpriv"):
                pytest.skip("root reads everything, and setpriv is not installed")
            rig.prefix = AS_NOBODY
            # Root's own Python may be closed to others. The system's can use the same packages.
            system = Path("/usr/bin/python{}.{}".format(*sys.version_info))
            rig.python = str(system) if system.exists() else rig.python
            rig.env["PYTHONPATH"] = sysconfig.get_path("purelib")
            rig.folder.chmod(0o755)
            os.chown(rig.data_dir, 65534, 65534)
            if subprocess.run(
                rig.command("--version"), env=rig.env, capture_output=True
            ).returncode:
                pytest.skip("only root may run this Python, or read this project")
        yield rig


def test_unreadable_files_and_folders_are_named_and_come_in_once_allowed(unprivileged):
    rig, root = unprivileged, unprivileged.folder / "Movies"
    for name in ("Open", "Secret", "Locked/Locked", "Names/Names", "Later/Later"):
        write_video(root / f"{name}.mkv")
    modes = {"Secret.mkv": 0, "Locked": 0, "Names": 0o444}
    for name, mode in modes.items():
        (root / name).chmod(mode)
    assert f"{root}/Locked: " in rig.run("scan", root, "--quick").stderr
    found = {row["path"]: (row["state"], row["reason"] or "") for row in rig.files()}
    assert found["Open.mkv"] == ("ok", "")
    for path in ("Secret.mkv", "Names/Names.mkv"):
        assert found[path][0] == "failed" and "Permission denied" in found[path][1]

    for name in modes:
        (root / name).chmod(0o755)
    (root / "Later").chmod(0)
    report = rig.run("scan").stderr
    (root / "Later").chmod(0o755)
    assert f"{root}/Later: " in report and "Locked" not in report
    assert rig.query("SELECT state, count(*) FROM catalog_file GROUP BY state") == [("ok", 5)]


def test_a_closed_folder_keeps_no_other_from_being_watched(unprivileged):
    rig, root = unprivileged, unprivileged.folder / "Movies"
    folders = [f"{top}/{inner}" for top in "abc" for inner in "xyz"]
    for folder in (*folders, "lost+found", "b/closed"):
        (root / folder).mkdir(parents=True, mode=0o755 if folder in folders else 0)
    rig.run("library", "add", "Films", root, "--type", "movie")
    rig.launch("schedule")
    # The first poll asks for one walk, and the watch for another once it has begun.
    wait_until(lambda: len(rig.query("SELECT id FROM scanning_walkrequest")) == 2)
    films = {(f"{folder}Up.mkv",) for folder in ("", "b/", *(f"{name}/" for name in folders))}
    for (film,) in films:
        (root / film).touch()
    wait_until(lambda: films <= set(rig.query("SELECT path FROM scanning_walkrequest")), 20)
    assert rig.query("SELECT DISTINCT watch_problem FROM catalog_directory") == [("",)]

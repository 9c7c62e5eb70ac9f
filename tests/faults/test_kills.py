"""SIGKILL at seeded steps. The next command goes on, and ends where an undisturbed one would."""

import os
import random
import signal

import pytest

from tests.faults import household
from tests.faults.rig import SEEDS, Rig, each_seed
from tests.metadata.providers import Providers
from tests.support.installation import free_port, wait_until
from tests.support.live import Client
from tests.support.media import write_bytes, write_video


def kill_twice(rig, seed, steps, *arguments):
    """The second kill hits the recovery from the first, unless that is over by then."""
    dice = random.Random(seed)
    first = dice.randrange(1, steps * 9 // 10)
    assert rig.run(*arguments, at=first, do="kill", check=False).returncode == -signal.SIGKILL
    second = rig.run(*arguments, at=dice.randrange(1, steps), do="kill", check=False)
    assert second.returncode in (0, -signal.SIGKILL), second.stderr


def survives_kills(rig, *arguments, without=()):
    put_back = rig.checkpoint()
    steps, expected = rig.count_steps(*arguments), rig.catalog(without)
    for seed in SEEDS:
        put_back()
        kill_twice(rig, seed, steps, *arguments)
        rig.recover(*arguments)
        assert rig.catalog(without) == expected, f"seed {seed}"
    return "\n".join(expected)


@pytest.mark.timeout(60 * (3 + len(SEEDS)))
def test_a_first_scan_and_its_analysis(rig):
    catalog = survives_kills(rig, "scan", household.furnish(rig.folder / "Media"))
    assert "title=Up!" in catalog and "stills_version=1" in catalog


@pytest.mark.parametrize("at", ['INSERT INTO "django_migrations"', 'CREATE TABLE "jobs_job"'])
def test_the_making_of_the_database(tmp_path, at):
    with Rig(tmp_path, migrated=False) as rig:
        killed = rig.run("library", "list", at=at, do="kill", check=False)
        assert killed.returncode == -signal.SIGKILL
        rig.run("library", "list")
        assert not any(rig.data_dir.glob("backups/*"))


def test_an_undisturbed_rescan_keeps_all_history_and_ids(home):
    history = [line for line in home.expected if line.startswith("catalog_watchstatus")]
    assert len(history) == len(home.rig.query("SELECT id FROM catalog_watchstatus")) == 13
    assert all("item_id=#" in line for line in history)
    assert sum("description=By hand." in line for line in home.expected) == 7
    entries = sum(line.startswith("catalog_playlistentry") for line in home.expected)
    assert entries == 13 + 2  # With those of the playlist file.


@each_seed
def test_a_rescan_after_moves_renames_and_deletes(home, seed):
    kill_twice(home.rig, seed, home.steps, "scan")
    home.rig.recover("scan")
    assert home.rig.catalog() == home.expected


@pytest.mark.timeout(60 * (3 + len(SEEDS)))
def test_a_forced_refresh(rig):
    cast = {"cast": [{"id": 7, "name": "Ann Lee", "character": "Neil", "profile_path": "/a.jpg"}]}
    write_video(rig.folder / "Movies/Heat (1995).mkv")
    write_video(rig.folder / "Movies/Up (2009).mkv")
    rig.run("scan", rig.folder / "Movies", "--quick")
    rig.add_history()
    with Providers() as providers:
        providers.film(1, "Heat", 1995, credits=cast)
        providers.film(2, "Up", 2009, credits=cast)
        rig.env |= providers.environment
        # Each forced refresh raises a file's revision, also one that is then killed.
        catalog = survives_kills(rig, "refresh", "--force", without=["revision"])
    assert "About Heat." in catalog and "Ann Lee" in catalog and catalog.count("By hand.") == 2


@each_seed
def test_a_server_during_an_upload(rig, seed):
    root, source = rig.folder / "Movies", rig.folder / "Up (2009)"
    root.mkdir()
    film = write_video(source / "Up (2009).mkv")
    film.write_bytes(film.read_bytes() + os.urandom(11 * 2**20))
    write_bytes(source / "movie.nfo", b"<movie><title>Up!</title></movie>")
    rig.env |= {"ISTER_UPLOAD_KEEP_FREE_MIB": "0", "ISTER_UPLOAD_CHUNK_MIB": "5"}
    rig.run("library", "add", "Films", root, "--type", "movie")
    rig.run("user", "add", "owner", "--admin")
    client = Client(free_port(), rig.run("user", "token", "owner").stdout.strip())
    web = ("web", "--host", "127.0.0.1", "--port", client.port)
    upload = ("upload", source, "--to", client.url, "--token", client.token)

    plan = {"after": 'INSERT INTO "upload_uploadsession"', "at": random.Random(seed).randint(1, 60)}
    rig.process = rig.launch(*web, **plan, do="kill")
    wait_until(lambda: rig.is_up(client))
    sender = rig.launch(*upload)
    assert rig.process.wait(60) == -signal.SIGKILL
    assert all(path.read_bytes() == film.read_bytes() for path in root.glob("Up*/*.mkv"))
    if seed % 2:
        sender.kill()
    rig.process = rig.launch(*web)
    wait_until(lambda: rig.is_up(client))
    if sender.wait(60):
        rig.run(*upload)

    held = {path.name: path.read_bytes() for path in root.rglob("*") if path.is_file()}
    assert held == {path.name: path.read_bytes() for path in source.iterdir()}
    assert rig.query("SELECT holder FROM jobs_hold") == []
    assert rig.query("SELECT stage FROM jobs_job WHERE wanted > done AND stage = 'walk'")
    assert "Traceback" not in rig.log.read_text()

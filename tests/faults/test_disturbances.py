"""Bad decoders, scans side by side, clocks that jump, and a watch that runs out."""

import random
from pathlib import Path

import pytest

from tests.faults.rig import each_seed
from tests.support.installation import free_port, wait_until
from tests.support.media import write_audio

FAKETIME = sorted(Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1"))
PENDING = "SELECT stage FROM jobs_job WHERE wanted > done AND not_before IS NULL"


def test_a_decoder_that_crashes_or_hangs_fails_its_own_file_once(rig):
    for name in ("a", "crash", "d", "hang", "z"):
        write_audio(rig.folder / f"Music/{name}.mp3", title=name)
    scan = ("scan", rig.folder / "Music", "--quick")
    rig.run(*scan, at="walkrequest", do="spoil the reader")
    rig.run(*scan)  # A sound reader would read them, if they were tried again.
    reasons = dict(rig.query("SELECT path, reason FROM catalog_file WHERE state = 'failed'"))
    assert reasons.keys() == {"crash.mp3", "hang.mp3"}
    assert "crashed" in reasons["crash.mp3"] and "hung" in reasons["hang.mp3"]
    assert rig.query("SELECT count(*) FROM catalog_item WHERE kind = 'track'") == [(3,)]


@each_seed
def test_two_first_scans_at_once(rig, seed):
    for number in range(20):
        write_audio(rig.folder / f"Music/{number % 4}/{number}.mp3", title=number, artist="Ann")
    scans = [rig.launch("scan", rig.folder / "Music", "--quick") for _ in range(2)]
    assert [scan.wait(60) for scan in scans] == [0, 0], rig.log.read_text()
    assert rig.log.read_text().count("Music (music): 20 ok") == 2
    assert rig.query("SELECT count(*) FROM catalog_item WHERE kind = 'track'") == [(20,)]


@each_seed
def test_two_scans_beside_a_server(home, seed):
    rig = home.rig
    rig.launch("serve", "--host", "127.0.0.1", "--port", free_port())
    wait_until(lambda: rig.query("SELECT lease FROM jobs_job WHERE lease IS NOT NULL OR "
                                 "(stage = 'walk' AND wanted > 1)"))  # fmt: skip
    doomed = rig.launch("scan", at=random.Random(seed).randrange(1, home.steps // 2), do="kill")
    rig.run("scan")
    doomed.wait(60)
    wait_until(lambda: not rig.query(PENDING))
    assert rig.catalog() == home.expected
    assert rig.query("SELECT message FROM jobs_failure") == []
    assert "Traceback" not in rig.log.read_text()


@pytest.mark.skipif(not FAKETIME, reason="libfaketime is not installed")
@pytest.mark.parametrize("jump", ["+20d", "-400d"])
@each_seed
def test_a_clock_that_jumps_during_a_scan_and_back_after_a_kill(home, seed, jump):
    rig, dice = home.rig, random.Random(seed)
    (clock := rig.folder / "clock").write_text("+0")
    true_time = dict(rig.env)
    rig.env |= {"LD_PRELOAD": str(FAKETIME[0]), "FAKETIME_TIMESTAMP_FILE": str(clock)}
    rig.env |= {"FAKETIME_NO_CACHE": "1", "FAKETIME_DONT_FAKE_MONOTONIC": "1", "NO_FAKE_STAT": "1"}
    set_clock = ["sh", "-c", f'echo {jump} > "$0"', clock]
    rig.run("scan", at=dice.randrange(1, home.steps // 2), do=set_clock)
    assert rig.catalog() == home.expected
    rig.run("scan", after="walkrequest", at=dice.randrange(20, 200), do="kill", check=False)
    rig.env = true_time
    rig.recover("scan", "--quick")
    assert rig.catalog() == home.expected


def test_past_the_watch_limit_a_directory_is_polled_and_doctor_says_why(rig):
    for number in range(8):
        write_audio(rig.folder / f"Music/{number}/1.mp3")
    rig.run("library", "add", "Music", rig.folder / "Music", "--type", "music")
    rig.unshare("--user", "--map-root-user")
    rig.prefix.append("--preserve-credentials")
    # Each user namespace has its own value of this setting.
    rig.inside("sh", "-c", "echo 3 > /proc/sys/user/max_inotify_watches")
    rig.launch("schedule")
    wait_until(lambda: rig.query("SELECT id FROM catalog_directory WHERE watch_problem > ''"))
    assert "is polled every minute. The limit on watches is reached" in rig.log.read_text()
    assert "max_user_watches" in rig.run("doctor", check=False).stdout

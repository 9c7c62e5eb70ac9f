"""A child that keeps dying is reported until it recovers."""

import io
import os
from contextlib import suppress

import pytest
from django.core.management import call_command

from ister.checks import CRASH_NOTE_LIFETIME_S, crash_notes_folder, current_alerts
from ister.errors import IsterError
from ister.server import supervisor
from tests.support.installation import wait_until

CAUSE = "No module named 'lost'"


@pytest.fixture
def worker(tmp_path, monkeypatch):
    """A supervised stand-in for `ister worker`, which fails while `broken` exists."""
    (tmp_path / "broken").touch()
    (tmp_path / "ister.py").write_text(
        "import atexit, os, sys\n"
        "atexit.register(os.write, 2, b'2020-01-01 12:00:00 WARNING other: Not the cause\\n')\n"
        f"if os.path.exists({str(tmp_path / 'broken')!r}): import lost\n"
        "sys.stdin.read()"
    )
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(supervisor, "MAX_RESTART_DELAY_S", 0)
    child = supervisor.Child("worker", [], crash_notes_folder() / "worker")
    yield child
    if process := child.process:
        child.finish()
        process.wait()


def doctor():
    with suppress(IsterError):
        call_command("doctor", stdout=(output := io.StringIO()))
    return output.getvalue()


def test_a_dying_worker_shows_everywhere_until_it_recovers(
    worker, server, admin, user, client, tmp_path, monkeypatch
):
    def home(viewer):
        client.force_login(viewer)
        return client.get("/").text

    wait_until(lambda: worker.tend() or current_alerts())
    assert len(worker.deaths) == 3
    health = server.get("/health")
    problem = {"code": "worker-failing", "summary": "The worker process keeps stopping"}
    assert (health.status, health.json()) == (200, {"status": "degraded", "problems": [problem]})
    assert "No module named" in home(admin) and "No module named" not in home(user)
    line = doctor().splitlines()[0]
    assert line.startswith("error") and CAUSE in line and "install Ister again" in line

    (tmp_path / "broken").unlink()
    monkeypatch.setattr(supervisor, "STEADY_AFTER_S", 0.5)
    wait_until(lambda: worker.tend() or not current_alerts())
    assert server.get("/health").json() == {"status": "ok"}
    assert "keeps stopping" not in home(admin) + doctor()


def test_a_worker_that_keeps_being_killed_is_reported_but_not_for_ever(worker, tmp_path):
    (tmp_path / "broken").unlink()
    for _ in range(3):
        assert not current_alerts()
        wait_until(lambda: worker.tend() or worker.process).kill()
        wait_until(lambda: worker.tend() or not worker.process)
    assert "memory" in current_alerts()[0].detail
    stopped_at = worker.note.stat().st_mtime - CRASH_NOTE_LIFETIME_S
    os.utime(worker.note, (stopped_at, stopped_at))
    assert not current_alerts()

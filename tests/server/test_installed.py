"""The wheel in a clean environment, which scripts/check-install makes."""

import os
import re
from pathlib import Path

import pytest

from ister.discovery import PACKAGES, ROOT
from tests.support.installation import Installation, wait_until
from tests.support.media import write_video

ENVIRONMENT = os.environ.get("ISTER_TEST_INSTALLED")
pytestmark = pytest.mark.skipif(not ENVIRONMENT, reason="scripts/check-install runs these")

IMPORT_ALL = """
import importlib, sys
for name in sys.stdin.read().split():
    assert importlib.import_module(name).__file__.startswith(sys.prefix), name
"""


@pytest.fixture
def installed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PYTHONPATH", raising=False)
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    with Installation(tmp_path / "data", [Path(ENVIRONMENT, "bin/ister")]) as installation:
        yield installation


def test_every_module_of_the_checkout_imports(installed):
    paths = [path.relative_to(ROOT) for top in PACKAGES for path in (ROOT / top).rglob("*.py")]
    names = [".".join(path.with_suffix("").parts).removesuffix(".__init__") for path in paths]
    names.remove("ister.__main__")  # It runs a command, and `serve` starts its children with it.
    installed.run("shell", "--no-imports", "-c", IMPORT_ALL, stdin="\n".join(names))


@pytest.mark.parametrize("setup", ["embedded", "cluster"])
def test_a_worker_scans_a_film_and_it_streams(installed, tmp_path, setup):
    for name in ("ISTER_DATABASE_URL", "ISTER_BROKER_URL"):
        if setup == "embedded":
            installed.env.pop(name, None)
        elif name not in installed.env:
            pytest.skip("scripts/with-services has PostgreSQL and Redis")
    film = write_video(tmp_path / "Movies/Up (2009).mkv", audio_languages=["eng"])
    client = installed.serve(tmp_path / "Movies")

    def scanned():
        assert client.get("/health").json() == {"status": "ok"}, installed.log.read_text()
        return client.graphql("{ movies { content { mediaFile { id } } } }")["movies"]["content"]

    file_id = wait_until(scanned)[0]["mediaFile"][0]["id"]
    part = client.get(f"/mediaFile/{file_id}/download", {"Range": "bytes=10-19"})
    assert (part.status, part.body) == (206, film.read_bytes()[10:20])

    reply = client.get(f"/hls/{file_id}/master.m3u8")
    for _ in ("playlist", "segment"):
        name = re.search(r"^[^#\s]\S+", reply.body.decode(), re.MULTILINE)[0]
        reply = client.get(f"/hls/{file_id}/{name}")
    assert (reply.status, set(reply.body[::188])) == (200, {0x47})  # Each MPEG-TS packet's start.

    page = client.get("/login")  # Templates and static files are in the wheel too.
    stylesheet = re.search(r'href="([^"]+\.css[^"]*)"', page.body.decode())[1]
    assert client.get(stylesheet).status == 200
    assert "Traceback" not in installed.log.read_text()

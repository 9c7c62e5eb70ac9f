"""What a released version stored opens whole. `make_fixture.py` adds the folder of a new format."""

import json
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.client import Client
from tests.support.installation import Installation, free_port, wait_until

FORMAT_1, *LATER_VERSIONS = sorted(
    path.parent for path in Path(__file__).parent.glob("*/backup.zip")
)
STATE = """{
  movies { content { title rating watchStatus { progressInMilliseconds } images { id selected } } }
  playlists { name items { track { title } } }
  search(term: "ebb") { __typename }
}"""
TABLES = """
SELECT m.name, c.name, c.type, c."notnull" FROM sqlite_schema m, pragma_table_info(m.name) c
UNION SELECT name, "from", "table", "to" FROM sqlite_schema, pragma_foreign_key_list(name)
UNION SELECT name, sql, type, 0 FROM sqlite_schema WHERE type != 'table'
"""


def on_sqlite(data_dir):
    installation = Installation(data_dir)
    data_dir.mkdir(exist_ok=True)
    for name in ("ISTER_DATABASE_URL", "ISTER_BROKER_URL"):
        installation.env.pop(name, None)
    return installation


@pytest.fixture
def embedded(tmp_path):
    with on_sqlite(tmp_path / "data") as installation:
        yield installation


@pytest.fixture(scope="module")
def new_tables(tmp_path_factory):
    with on_sqlite(tmp_path_factory.mktemp("new")) as installation:
        installation.run("user", "add", "ann")
        return tables(installation.data_dir / "ister.sqlite3")


def unpack(version, installation):
    """Make a data folder of the backup, and check that it lists the same files."""
    with zipfile.ZipFile(version / "backup.zip") as backup:
        for name in set(backup.namelist()) - {"manifest.json"}:
            place = "ister.sqlite3" if name == "database" else name.removeprefix("files/")
            (installation.data_dir / place).parent.mkdir(parents=True, exist_ok=True)
            (installation.data_dir / place).write_bytes(backup.read(name))
    stored = map(json.loads, (version / "files.jsonl").read_text().splitlines())
    for then, now in zip(stored, installation.files(), strict=True):
        assert then.items() <= now.items()


@pytest.mark.parametrize("version", LATER_VERSIONS, ids=lambda path: path.name)
def test_a_later_format_gives_each_user_the_same_answers(embedded, new_tables, version):
    unpack(version, embedded)
    stored = json.loads((version / "answers.json").read_text())
    anyone = Client(free_port())
    embedded.process = embedded.start("web", "--host", "127.0.0.1", "--port", anyone.port)
    wait_until(lambda: embedded.is_up(anyone))
    for user in stored["users"]:
        assert Client(anyone.port, user["token"]).graphql(stored["query"]) == user["answer"]
    app = anyone.get(f"/rest/ping?u=ann&p={stored['app_password']}&v=1.16.1&c=test&f=json")
    assert app.json()["subsonic-response"]["status"] == "ok"
    assert tables(embedded.data_dir / "ister.sqlite3") == new_tables


def test_format_1_opens_whole(embedded, new_tables):
    unpack(FORMAT_1, embedded)
    client = embedded.serve()
    state = client.graphql(STATE)
    (film,) = state["movies"]["content"]
    assert (film["title"], film["rating"]) == ("Up, corrected", 9)
    assert film["watchStatus"] == [{"progressInMilliseconds": 500}]
    assert film["images"][0]["selected"]
    assert client.get(f"/images/{film['images'][0]['id']}/download").status == 200
    assert state["playlists"] == [{"name": "Mine", "items": [{"track": {"title": "Ébb"}}]}]
    assert state["search"] == [{"__typename": "Track"}]
    assert tables(embedded.data_dir / "ister.sqlite3") == new_tables


def tables(database):
    """Return the columns, in any order, the references, the indexes and the triggers."""
    with closing(sqlite3.connect(database)) as connection:
        return set(connection.execute(TABLES))


def test_migrations_follow_the_models_and_an_upgrade_is_backed_up_first(embedded):
    embedded.run("library", "list")
    embedded.run("user", "add", "ann")  # Adds the tables for signing in.
    assert not any(embedded.data_dir.glob("backups/*"))
    embedded.run("makemigrations", "--check", "--dry-run")
    assert "first saved to" in embedded.run("migrate", "oauth2_provider", "0001").stderr
    assert "first saved to" in embedded.run("user", "list").stderr
    backup, _ = sorted(embedded.data_dir.glob("backups/before-upgrade-*.zip"), reverse=True)

    with closing(sqlite3.connect(embedded.data_dir / "ister.sqlite3")) as database, database:
        database.execute("INSERT INTO django_migrations VALUES (NULL, 'catalog', '9999_later', '')")
    assert "newer version" in embedded.run("files", check=False).stderr
    embedded.run("restore", backup)
    assert embedded.run("user", "list").stdout == "ann\tuser\n"

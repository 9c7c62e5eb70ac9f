"""Moving an embedded installation to PostgreSQL."""

import json
import os
import sqlite3
from contextlib import closing

import psycopg
import pytest

from tests.support import media

pytestmark = pytest.mark.skipif(
    not os.environ.get("ISTER_TEST_DATABASE_URL"), reason="needs PostgreSQL"
)
HISTORY = """
import sys
from ister.accounts.models import User
from ister.accounts.tokens import create_stream_token
from ister.catalog.models import Item, ItemFile, Rating, WatchStatus
user, item = User.objects.get(), Item.objects.filter(kind="track").first()
ItemFile.objects.filter(item=item).update(start_ms=5)  # An upgrade would move its position.
WatchStatus.objects.create(user=user, item=item, progress_ms=2**40)
Rating.objects.create(user=user, item=item, value=7)
Rating.objects.create(user=user, item=item.parent, value=1).delete()
print(create_stream_token(user)[0])
"""


def test_every_row_id_and_counter_arrives(ister, tmp_path):
    url = ister.env.pop("ISTER_DATABASE_URL")
    for number in (1, 2):
        path = tmp_path / f"Café\udce9/Album/0{number}\t\\N.mp3"
        media.write_audio(path, title=f"夜 \\ {number}", artist="Café", album="A", cover=True)
    ister.run("scan", tmp_path, "--type", "music")
    ister.run("user", "add", "owner", "--admin")
    token = ister.run("shell", "-v0", "-c", HISTORY).stdout.strip()

    def dump():
        excluded = ("-e", "catalog.sharedvalue")
        rows = json.loads(ister.run("dumpdata", "--all", *excluded).stdout)
        return sorted(rows, key=lambda row: (row["model"], str(row["pk"])))

    before = dump()
    assert "Copied" in ister.run("move_database", url).stdout
    assert "already holds" in ister.run("move_database", url, check=False).stderr
    with closing(sqlite3.connect(ister.data_dir / "ister.sqlite3")) as embedded:
        assert embedded.execute("SELECT count(*) FROM catalog_rating").fetchone() == (1,)
    ister.env["ISTER_DATABASE_URL"] = url
    assert dump() == before
    with psycopg.connect(url) as moved:
        assert moved.execute("SELECT nextval('catalog_rating_id_seq')").fetchone() == (3,)
    (ister.data_dir / "secret_key").unlink()
    media.write_audio(tmp_path / "Other/Album/01.mp3", title="New", artist="Other", album="B")
    ister.run("scan", "--quick")
    ids = [int(row["id"]) for row in ister.files()]
    assert sorted(ids) == [1, 2, 3]
    client = ister.serve()
    assert type(client)(client.port).get(f"/mediaFile/1/download?token={token}").status == 200

"""An installation that faults are done to, and whose catalog can be compared and put back."""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from tests.support.installation import MANAGE, PATIENCE_S, Installation

PROJECT = Path(MANAGE[1]).parent
# Each test runs once for each seed. For a longer hunt: ISTER_TEST_SEEDS=50.
SEEDS = range(int(os.environ.get("ISTER_TEST_SEEDS", "1")))
each_seed = pytest.mark.parametrize("seed", SEEDS)

_COMPARED = {
    "catalog_file": "id size role state cause revision duration_ms blurhash registered "
    "read_version crop_version stills_version subtitles_version segments_version",
    "catalog_folder": "path missing error needs_register needs_sidecars",
    "catalog_item": "id title year visible",
    "catalog_itemfile": "item_id file_id start_ms duration_ms is_extra",
    "catalog_stream": "file_id type codec language sidecar_id crop extraction_failed",
    "catalog_image": "item_id file_id type origin source_uri blurhash",
    "catalog_metadata": "item_id origin language title description",
    "catalog_credit": "item_id person_id type position",
    "catalog_externalid": "item_id scheme value",
    "catalog_segment": "item_id file_id type start_ms end_ms",
    "catalog_line": "target position file_id",
    "catalog_playlistentry": "item_id position",
    "catalog_rating": "item_id value",
    "catalog_watchstatus": "item_id progress_ms",
}
_HISTORY = """
from ister.accounts.users import add_user
from ister.catalog.models import Item, Playlist, PlaylistEntry, Rating, WatchStatus
from metadata.editing import edit_fields
user = add_user("viewer")
for item in Item.objects.filter(kind__in=("movie", "episode", "track")):
    Rating.objects.create(user=user, item=item, value=1 + item.pk % 10)
    WatchStatus.objects.create(user=user, item=item, progress_ms=item.pk)
    playlist, _ = Playlist.objects.get_or_create(user=user, library=item.library, name="Mine")
    PlaylistEntry.objects.create(playlist=playlist, item=item, position=item.pk)
    if item.kind != "track":
        edit_fields(item, {"description": "By hand."})
"""


class Rig(Installation):
    def __init__(self, folder, *, migrated=True):
        super().__init__(folder / "data", migrated=migrated)
        self.data_dir.mkdir(exist_ok=True)
        self.folder = folder
        self.log = folder / "serve.log"
        self.python = sys.executable
        self.prefix = []  # What every command runs under.
        self.processes = self.enter_context(ExitStack())
        self._old_ids = {}

    def command(self, *arguments, **plan):
        """Return a command line. A `plan` is the saboteur's."""
        saboteur = ["-m", "tests.faults.saboteur", json.dumps(plan, default=str)]
        return [
            *self.prefix,
            self.python,
            *(saboteur if plan else MANAGE[1:]),
            *map(str, arguments),
        ]

    def run(self, *arguments, check=True, **plan):
        """No run may print a traceback, and no failure more than one line."""
        result = subprocess.run(
            self.command(*arguments, **plan),
            env=self.env,
            cwd=PROJECT,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=PATIENCE_S,
        )
        assert "Traceback" not in result.stderr, result.stderr
        assert not check or result.returncode == 0, result.stderr
        assert result.returncode <= 0 or result.stderr.count("\n") == 1, result.stderr
        return result

    def launch(self, *arguments, **plan):
        with self.log.open("a") as log:
            command = self.command(*arguments, **plan)
            streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
            process = subprocess.Popen(command, env=self.env, cwd=PROJECT, **streams)
        self.processes.callback(process.wait)
        self.processes.callback(process.terminate)
        return process

    def count_steps(self, *arguments):
        self.run(*arguments, tally=self.folder / "tally")
        return int((self.folder / "tally").read_text())

    def recover(self, *arguments):
        """Run the command that follows a fault. It has to wait for no lease to expire."""
        # With leases that never end, waiting for one fails however slow the machine is.
        self.query(
            "UPDATE jobs_job SET lease_until = '2999-01-01 00:00:00' "
            "WHERE lease IS NOT NULL RETURNING id",
            or_none=True,
        )
        return self.run(*arguments)

    def query(self, sql, *, or_none=False):
        """With `or_none`, a table that is not made yet has no rows."""
        import psycopg

        url = self.env.get("ISTER_DATABASE_URL")
        database = self.data_dir / "ister.sqlite3"
        with closing(psycopg.connect(url) if url else sqlite3.connect(database)) as connection:
            try:
                rows = connection.execute(sql).fetchall()
                connection.commit()
                return rows
            except (sqlite3.OperationalError, psycopg.errors.UndefinedTable):
                if or_none:
                    return []
                raise

    def add_history(self):
        self.run("shell", "-c", _HISTORY)

    def checkpoint(self):
        """Return a function that puts the installation back. Today's ids count from now on."""
        self._old_ids = {
            table: {pk for (pk,) in self.query(f"SELECT id FROM {table}", or_none=True)}
            for table in ("catalog_file", "catalog_item")
        }
        saved = shutil.copytree(self.data_dir, self.folder / "saved")
        url = self.env.get("ISTER_DATABASE_URL")
        name = url and url.rpartition("/")[2]
        if name:
            self._administer(f"CREATE DATABASE {name}_saved TEMPLATE {name}")
            self.callback(self._administer, f"DROP DATABASE {name}_saved")

        def put_back():
            shutil.rmtree(self.data_dir)
            shutil.copytree(saved, self.data_dir)
            if name:
                self._administer(f"DROP DATABASE {name} WITH (FORCE)")
                self._administer(f"CREATE DATABASE {name} TEMPLATE {name}_saved")

        return put_back

    def catalog(self, without=()):
        """Return every row as a line. Ids made since the checkpoint are replaced by names."""
        files = {
            pk: f"{self._id('catalog_file', pk)}{path}"
            for pk, path in self.query("SELECT id, path FROM catalog_file")
        }
        columns = "id, parent_id, person_id, kind, name, number"
        items = {pk: rest for pk, *rest in self.query(f"SELECT {columns} FROM catalog_item")}

        def item(pk):
            parent, person, *names = items[pk]
            above = [item(other) for other in (parent, person) if other]
            return f"{self._id('catalog_item', pk)}{names} of {' and '.join(above)}"

        lines = []
        for table, compared in _COMPARED.items():
            own = files.get if table == "catalog_file" else item
            namers = {"id": own, "item_id": item, "person_id": item}
            namers |= {"file_id": files.get, "sidecar_id": files.get}
            names = [name for name in compared.split() if name not in without]
            for row in self.query(f"SELECT {', '.join(names)} FROM {table}"):
                cells = dict(zip(names, row, strict=True))
                if cells.get("state") == "missing":
                    # Its still went to its successor. Stamped or not, it gets one on its return.
                    del cells["stills_version"]
                shown = [f"{name}={v and namers.get(name, str)(v)}" for name, v in cells.items()]
                lines.append(" ".join([table, *shown]))
        return sorted(lines + [f"lost {path}" for path in self._lost_derived_files()])

    def _lost_derived_files(self):
        paths = self.query(
            "SELECT path FROM catalog_image WHERE path IS NOT NULL "
            "UNION SELECT text_path FROM catalog_stream WHERE text_path IS NOT NULL"
        )
        return [path for (path,) in paths if not (self.data_dir / "cache" / path).exists()]

    def _id(self, table, pk):
        return f"#{pk} " if pk in self._old_ids.get(table, ()) else ""

    def _administer(self, statement):
        import psycopg

        with psycopg.connect(os.environ["ISTER_TEST_DATABASE_URL"], autocommit=True) as connection:
            connection.execute(statement)

    def unshare(self, *options):
        """From now on, run every command in namespaces of our own."""
        if not (shutil.which("unshare") and shutil.which("nsenter")):
            pytest.skip("needs unshare and nsenter")
        holder = self.processes.enter_context(
            subprocess.Popen(
                ["unshare", *options, "sh", "-c", "echo ready; read line"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
            )
        )
        if not holder.stdout.readline():
            pytest.skip(f"`unshare {' '.join(options)}` is not allowed here: it may need root")
        self.prefix = ["nsenter", f"--target={holder.pid}", options[0], "--wd"]

    def inside(self, *arguments):
        assert self.prefix, "nothing is ever mounted or set outside our own namespaces"
        subprocess.run([*self.prefix, *map(str, arguments)], check=True)

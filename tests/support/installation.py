"""An installation used as a user would: through `ister` processes."""

import atexit
import json
import os
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from urllib.parse import urlsplit

from tests.support.client import Client

MANAGE = [sys.executable, str(Path(__file__).parents[2] / "manage.py")]
PATIENCE_S = 90


def wait_until(condition, timeout_s=PATIENCE_S):
    """Return the condition's first true result."""
    deadline = time.monotonic() + timeout_s
    while not (result := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.05)
    return result


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Installation(ExitStack):
    """Uses PostgreSQL and Redis if ISTER_TEST_DATABASE_URL and ISTER_TEST_BROKER_URL are set.

    With `migrated` it starts from a copy of empty tables, which saves seconds of migrations.
    """

    def __init__(self, data_dir, program=MANAGE, *, migrated=False):
        super().__init__()
        self.program = program
        self.data_dir = data_dir
        self.log = data_dir / "serve.log"
        self.env = {k: v for k, v in os.environ.items() if not k.startswith("ISTER_")}
        self.env |= {"ISTER_DATA_DIR": str(data_dir), "ISTER_OFFLINE": "1"}
        if url := os.environ.get("ISTER_TEST_DATABASE_URL"):
            self.env["ISTER_DATABASE_URL"] = self._new_database(url, migrated)
        elif migrated:
            data_dir.mkdir(exist_ok=True)
            shutil.copy(_template().data_dir / "ister.sqlite3", data_dir)
        if url := os.environ.get("ISTER_TEST_BROKER_URL"):
            # One Redis database for each pytest-xdist worker.
            number = os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw")
            self.env["ISTER_BROKER_URL"] = f"{url}?virtual_host={number}"

    def run(self, *arguments, stdin="", check=True):
        result = subprocess.run(
            [*self.program, *map(str, arguments)],
            env=self.env,
            input=stdin,
            capture_output=True,
            text=True,
            timeout=PATIENCE_S,
        )
        assert not check or result.returncode == 0, result.stderr
        return result

    def files(self, *arguments):
        return list(map(json.loads, self.run("files", "--json", *arguments).stdout.splitlines()))

    def start(self, *arguments):
        """Start a command that is stopped when the test ends. It writes to `log`."""
        with self.log.open("a") as log:
            process = subprocess.Popen(
                [*self.program, *map(str, arguments)],
                env=self.env,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        self.callback(process.wait)
        self.callback(process.terminate)
        return process

    def serve(self, *arguments):
        """Start the server as `process`, and return a client with an admin's token."""
        port = free_port()
        self.run("user", "add", "owner", "--admin", check=False)
        self.process = self.start("serve", "--host", "127.0.0.1", "--port", port, *arguments)
        client = Client(port, self.run("user", "token", "owner").stdout.strip())
        wait_until(lambda: self.is_up(client))
        return client

    def is_up(self, client):
        assert self.process.poll() is None, self.log.read_text()
        try:
            return client.get("/health").status == 200
        except OSError:
            return False

    def _new_database(self, url, migrated):
        import psycopg

        def execute(statement):
            with psycopg.connect(url, autocommit=True) as connection:
                connection.execute(statement)

        self.database_name = name = f"ister_{secrets.token_hex(6)}"
        source = _template().database_name if migrated else "DEFAULT"
        execute(f"CREATE DATABASE {name} TEMPLATE {source}")
        self.callback(execute, f"DROP DATABASE {name} WITH (FORCE)")
        return urlsplit(url)._replace(path=f"/{name}").geturl()


@cache
def _template():
    template = Installation(Path(tempfile.mkdtemp(prefix="ister-template-")))
    template.callback(shutil.rmtree, template.data_dir)
    atexit.register(template.close)
    template.run("migrate")  # Django's own, which adds no node.
    return template

"""PostgreSQL and Redis that a test may restart, and nodes as separate processes on them."""

import os
import secrets
import shutil
import socket
import subprocess
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil
import psycopg
import pytest
import redis

from tests.support.client import Client
from tests.support.installation import Installation, free_port, wait_until


class Services(ExitStack):
    def __init__(self):
        super().__init__()
        folders = [os.environ["PATH"], *map(str, Path("/usr/lib/postgresql").glob("*/bin"))]
        self._pg_ctl = shutil.which("pg_ctl", path=os.pathsep.join(folders))
        if not (os.environ.get("ISTER_TEST_DATABASE_URL") and self._pg_ctl):
            pytest.skip("a cluster needs PostgreSQL and Redis: see scripts/with-services")
        self._home = self.enter_context(tempfile.TemporaryDirectory())
        self._user = "postgres" if os.getuid() == 0 else None  # It refuses to run as root.
        if self._user:
            shutil.chown(self._home, self._user)
        self._port, self._redis_port = free_port(), free_port()
        self.redis_url = f"redis://127.0.0.1:{self._redis_port}"
        self._control("initdb", "-o", "--no-sync --auth=trust -U ister -E UTF8 --locale=C")
        self.start_postgresql()
        self.callback(self.stop_postgresql)
        self.start_redis()
        self.callback(self.stop_redis)

    def url_of(self, database):
        return f"postgresql://ister@127.0.0.1:{self._port}/{database}"

    def new_database(self):
        name = f"ister_{secrets.token_hex(4)}"
        with psycopg.connect(self.url_of("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url_of(name)

    def start_postgresql(self):
        options = f"-h 127.0.0.1 -p {self._port} -k '' -c fsync=off -c max_connections=300"
        self._control("start", "-l", "log", "-o", options)

    def stop_postgresql(self):
        self._control("stop", "-m", "immediate")

    def start_redis(self):
        options = ["--bind", "127.0.0.1", "--port", str(self._redis_port), "--save", ""]
        self._redis = subprocess.Popen(["redis-server", *options], stdout=subprocess.DEVNULL)
        wait_until(lambda: _listens(self._redis_port))

    def stop_redis(self):
        self._redis.kill()
        self._redis.wait()

    def flush_redis(self):
        with redis.from_url(self.redis_url) as connection:
            connection.flushall()

    def _control(self, *arguments):
        command = [self._pg_ctl, "--silent", "-D", "data", *arguments]
        subprocess.run(command, user=self._user, cwd=self._home, check=True)


class Node(Installation):
    def __init__(self, cluster, name, folder):
        folder.mkdir()
        super().__init__(folder)
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.env |= {"ISTER_NODE_NAME": name, "ISTER_NODE_URL": self.url}
        self.env |= {"ISTER_DATABASE_URL": cluster.url, "ISTER_BROKER_URL": cluster.redis_url}

    @property
    def serve_command(self):
        return "serve", "--host", "127.0.0.1", "--port", self.port

    def launch(self):
        self.process = self.start(*self.serve_command)

    def wait_for_web(self):
        wait_until(lambda: self.is_up(Client(self.port)))

    def child(self, command):
        [found] = [c for c in psutil.Process(self.process.pid).children() if command in c.cmdline()]
        return found

    def kill(self):
        """As a power cut would."""
        supervisor = psutil.Process(self.process.pid)
        for process in (supervisor, *supervisor.children(recursive=True)):
            with suppress(psutil.NoSuchProcess):
                process.kill()
        self.process.wait()

    def _new_database(self, url, migrated):
        return ""


class Cluster(ExitStack):
    def __init__(self, services, folder):
        super().__init__()
        services.flush_redis()
        self.services, self.folder = services, folder
        self.url, self.redis_url = services.new_database(), services.redis_url

    def node(self, name):
        folder = self.folder / f"{name}-{secrets.token_hex(2)}"
        return self.enter_context(Node(self, name, folder))

    def rows(self, query, *values):
        with psycopg.connect(self.url, autocommit=True) as connection:
            cursor = connection.execute(query, values or None)
            return cursor.fetchall() if cursor.description else None

    def value(self, query, *values):
        return self.rows(query, *values)[0][0]


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0

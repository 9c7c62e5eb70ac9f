"""A machine on which the examples run as written: it has their folders, users and hosts."""

import json
import os
import re
import shlex
import shutil
import subprocess
from contextlib import ExitStack
from pathlib import Path

from tests.imports.jellyfin import PASSWORD
from tests.support.client import Client
from tests.support.installation import MANAGE, PATIENCE_S, wait_until
from tests.support.media import write_audio, write_bytes, write_video

USERS = ("ann", "alice")
VIDEOS = (
    "home/Media/Films/Up (2009).mkv",
    "home/Media/TV/Harbour/Season 1/Harbour S01E01.mkv",
    "home/Kids/Cars (2006).mkv",
    "home/Videos/Beach.mp4",
    "home/Heat (1995)/Heat (1995).mkv",
    "mnt/anime/Tide/Tide S01E01.mkv",
    "mnt/disk2/films/Salt (1994).mkv",
    "mnt/films/Dune (1984).mkv",
    "mnt/links/Alien (1979).mkv",
    "srv/films/Brazil (1985).mkv",
)
ALBUMS = ("home/Media/Music/Ann/Sea", "home/Music/Bo/Sky", "srv/music/Di/Lake")
_MOUNTING = 'mount --bind "$0" /etc/hosts; for to in mnt srv; do mount --bind ../$to /$to; done'


class Machine(ExitStack):
    """`ister` is the wheel that scripts/check-install made, or else this checkout."""

    def __init__(self, root, network):
        super().__init__()
        self.root, self.home, self.network = root, root / "home", network
        self.data_dir = self.home / ".local/share/ister"
        self.log = root / "serve.log"
        self.server = None
        self.callback(self.stop)
        self._write_files()
        trusted = str(network.certificate)
        self.env = network.providers.environment | {
            "HOME": str(self.home),
            "PATH": f"{self.home / 'scripts'}:{os.environ['PATH']}",
            "LANG": "C.UTF-8",
            "SSL_CERT_FILE": trusted,
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_CA_BUNDLE": trusted,
            "ISTER_UPLOAD_KEEP_FREE_MIB": "0",
            "SDL_VIDEODRIVER": "dummy",
            "SDL_AUDIODRIVER": "dummy",
        }
        self.run("ister scan --quick ~/Media && ister scan --quick ~/Kids --type movie")
        for name in USERS:
            self.run(f"ister user add {name} --admin")
        self.token = self.run("ister user token ann").strip()
        self.rows = {Path(row["path"]).name: row for row in self.files()}
        shutil.copytree(self.data_dir, root / "prepared")

    def _write_files(self):
        for path in VIDEOS:
            seconds = 100 if "Harbour" in path else 1  # Long enough for the examples' marks.
            write_video(self.root / path, seconds=seconds, audio_languages=["eng"])
        for path in ALBUMS:
            write_audio(self.root / path / "01.mp3", seconds=40, title="Yesterday", genre="Jazz")
        stations = b"[playlist]\nFile1=https://example.org/1.mp3\nTitle1=One\n"
        write_bytes(self.home / "Radio/stations.pls", stations)
        installed = os.environ.get("ISTER_TEST_INSTALLED")
        program = shlex.join([f"{installed}/bin/ister"] if installed else MANAGE)
        launcher = f'#!/bin/sh\nexec {program} "$@"\n'.encode()
        write_bytes(self.home / "scripts/ister", launcher).chmod(0o755)

    def reset(self, *, empty=False):
        self.stop()
        for folder in (self.data_dir, self.root / "mnt/safe"):
            shutil.rmtree(folder, ignore_errors=True)
        (self.root / "mnt/safe").mkdir()
        if not empty:
            shutil.copytree(self.root / "prepared", self.data_dir)

    def _popen(self, script, **streams):
        inside = ("unshare", "--mount", "bash", "-ec", f"{_MOUNTING}\n{script}")
        command = self.network.host.command(*inside, self.network.hosts_file)
        options = {"cwd": self.home, "env": self.env, "text": True, "start_new_session": True}
        return subprocess.Popen(command, **options, **streams)

    def run(self, script):
        """Return the output of a script that must succeed. Whoever asks gets the password."""
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        with self._popen(script, **pipes) as process:
            try:
                output, errors = process.communicate(f"{PASSWORD}\n", PATIENCE_S)
            finally:
                process.kill()
        assert process.returncode == 0 and "Traceback" not in errors, f"{script}\n{output}{errors}"
        return output

    def start(self, script):
        """Run a script whose last command is a server, and wait until it answers."""
        self.stop()
        port = re.search(r"--port (\d+)", script)
        self.port = int(port[1]) if port else 8080
        with self.log.open("w") as log:
            self.server = self._popen(script, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        wait_until(self._is_up)

    def _is_up(self):
        assert self.server.poll() is None, self.log.read_text()
        try:
            return self.ask("GET", "/health").status == 200
        except OSError:
            return False

    def stop(self):
        server, self.server = self.server, None
        if server:
            server.terminate()
            server.wait()
            assert "Traceback" not in self.log.read_text(), self.log.read_text()

    def ask(self, method, path, body=None, *, token=None, port=None):
        with self.network.host.entered():
            return Client(port or self.port, token or self.token).request(method, path, body)

    def graphql(self, query, **options):
        reply = self.ask("POST", "/graphql", {"query": query}, **options).json()
        assert "errors" not in reply, (query, reply["errors"])
        return reply["data"]

    def files(self, exports=""):
        return list(map(json.loads, self.run(f"{exports}\nister files --json").splitlines()))

"""mpv with the options of the Ister player, driven through its JSON socket."""

import json
import shutil
import socket
import subprocess
from contextlib import contextmanager

import pytest

from tests.support.installation import wait_until

needs_mpv = pytest.mark.skipif(not shutil.which("mpv"), reason="mpv is not on PATH")
_RECONNECT = "reconnect=1,reconnect_streamed=1,reconnect_on_network_error=1,reconnect_delay_max=30"
PLAYER_OPTIONS = (
    "--framedrop=decoder+vo",
    "--network-timeout=30",
    f"--stream-lavf-o={_RECONNECT}",
    f"--demuxer-lavf-o={_RECONNECT},seg_max_retry=5,strict=experimental,allowed_extensions=ALL",
)
_HEADLESS = ("--no-config", "--load-scripts=no", "--ytdl=no", "--no-terminal", "--vo=null")


class Mpv:
    def __init__(self, connection, process):
        self._process = process
        self._connection, self._lines = connection, connection.makefile()
        self._events = []

    def command(self, *words):
        self._connection.sendall(json.dumps({"command": words}).encode() + b"\n")
        while "event" in (reply := json.loads(self._lines.readline())):
            self._events.append(reply)
        assert reply["error"] in ("success", "property unavailable"), (words, reply)
        return reply.get("data")

    def __getitem__(self, name):
        return self.command("get_property", name)

    def __setitem__(self, name, value):
        self.command("set_property", name, value)

    def open(self, url, start_s=0):
        self["start"] = str(start_s)
        self._until_playing("loadfile", url)

    def seek(self, position_s):
        self._until_playing("seek", position_s, "absolute")

    def play_until(self, condition):
        self["pause"] = False
        wait_until(condition)
        self["pause"] = True

    def quit(self):
        self._connection.sendall(b'{"command": ["quit"]}\n')
        self._process.wait()

    def tracks(self, type_):
        return [track for track in self["track-list"] if track["type"] == type_]

    def _until_playing(self, *words):
        self["pause"]  # Takes in the events so far.
        self._events.clear()
        self.command(*words)
        while (event := self._next_event())["event"] != "playback-restart":
            assert event.get("reason") != "error", event

    def _next_event(self):
        return self._events.pop(0) if self._events else json.loads(self._lines.readline())


@contextmanager
def mpv(*options):
    """Yield a paused player, which stays at the end of what it opens."""
    ours, theirs = socket.socketpair()
    ours.settimeout(60)
    control = ("--idle", "--pause", "--keep-open", f"--input-ipc-client=fd://{theirs.fileno()}")
    command = ["mpv", *_HEADLESS, "--ao=null", *PLAYER_OPTIONS, *control, *options]
    with ours, theirs, subprocess.Popen(command, pass_fds=[theirs.fileno()]) as process:
        try:
            yield Mpv(ours, process)
        finally:
            process.kill()

"""Private network namespaces, so that DLNA traffic never reaches a real network.

    with Host() as host:
        subprocess.run(host.command("minidlnad", "-S", "-i", INTERFACE))  # A process inside.
        with host.entered():  # This thread, and the threads and processes that it starts.
            urlopen(f"http://{ADDRESS}:8200/")

From a shell: python -m tests.support.namespaces COMMAND...
"""

import ctypes
import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from functools import cache

INTERFACE = "lan0"
ADDRESS = "10.77.0.1"
NEIGHBOUR_ADDRESS = "10.77.0.2"

_CLONE_NEWNET = 0x40000000
_OWN_NAMESPACE = "/proc/thread-self/ns/net"


def _libc(function, *arguments):
    if getattr(ctypes.CDLL(None, use_errno=True), function)(*arguments) != 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))


@contextmanager
def _returning():
    original = os.open(_OWN_NAMESPACE, os.O_RDONLY)
    try:
        _libc("setns", original, _CLONE_NEWNET)  # Never leave without the right to come back.
        try:
            yield
        finally:
            _libc("setns", original, _CLONE_NEWNET)
    finally:
        os.close(original)


class Namespace:
    """A machine with loopback only."""

    def __init__(self):
        with _returning():
            _libc("unshare", _CLONE_NEWNET)
            self._descriptor = os.open(_OWN_NAMESPACE, os.O_RDONLY)
        self.path = f"/proc/{os.getpid()}/fd/{self._descriptor}"
        self.ip("link set lo up")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        os.close(self._descriptor)

    @contextmanager
    def entered(self):
        with _returning():
            _libc("setns", self._descriptor, _CLONE_NEWNET)
            yield self

    def command(self, *arguments):
        """Return a command line that runs the arguments inside, as the same process."""
        return ["nsenter", f"--net={self.path}", *map(str, arguments)]

    def ip(self, *commands):
        subprocess.run(
            self.command("ip", "-batch", "-"), input="\n".join(commands), text=True, check=True
        )

    def connect(self, other, interface, own_address, other_address):
        """Lay a cable to another namespace. The addresses carry their prefix length."""
        self.ip(f"link add name {interface} type veth peer name {interface} netns {other.path}")
        for side, address in (self, own_address), (other, other_address):
            side.ip(f"address add {address} dev {interface}", f"link set {interface} up")


class Host(Namespace):
    """A machine at ADDRESS, on a LAN with one other machine: its `neighbour`."""

    def __init__(self):
        super().__init__()
        self.neighbour = Namespace()
        self.connect(self.neighbour, INTERFACE, f"{ADDRESS}/24", f"{NEIGHBOUR_ADDRESS}/24")
        for side in self, self.neighbour:
            side.ip(f"route add 224.0.0.0/4 dev {INTERFACE}")

    def close(self):
        self.neighbour.close()
        super().close()


@cache
def unavailable_reason():
    """Return why namespaces cannot be made here, or None if they can."""
    if sys.platform != "linux" or not (shutil.which("ip") and shutil.which("nsenter")):
        return "network namespaces need Linux with iproute2 and nsenter"
    try:
        Host().close()
    except (OSError, subprocess.CalledProcessError) as error:
        return f"network namespaces are not allowed here ({error}); try under `unshare -rn`"
    return None


if __name__ == "__main__":
    if reason := unavailable_reason():
        sys.exit(reason)
    with Host() as host:
        sys.exit(subprocess.run(host.command(*sys.argv[1:])).returncode)

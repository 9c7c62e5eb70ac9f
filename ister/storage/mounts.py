"""What is mounted where on this machine."""

import os
import time
from functools import lru_cache

_NETWORK_FILE_SYSTEMS = ("nfs", "cifs", "smb", "afp", "9p", "ceph", "gluster", "davfs", "webdav")
_RELAYED_FILE_SYSTEMS = ("fuse.", "virtiofs", "vboxsf", "drvfs")


def mount_points() -> dict[str, str]:
    """Return the file system type of every mount point, as it was at most a second ago."""
    return _mount_points(int(time.monotonic()))


def is_on_network(path: str) -> bool:
    """Say whether the path, or anything mounted below it, is on a share.

    There each call waits for a round trip, and a watch starts but never fires.
    """
    real = os.path.realpath(path).rstrip("/") + "/"
    mounts = {point.rstrip("/") + "/": kind for point, kind in mount_points().items()}
    holder = max((point for point in mounts if real.startswith(point)), key=len, default=real)
    return any(
        kind.startswith(_NETWORK_FILE_SYSTEMS + _RELAYED_FILE_SYSTEMS)
        for point, kind in mounts.items()
        if point == holder or point.startswith(real)
    )


@lru_cache(maxsize=1)
def _mount_points(_second: int) -> dict[str, str]:
    import psutil

    return {mount.mountpoint: mount.fstype for mount in psutil.disk_partitions(all=True)}

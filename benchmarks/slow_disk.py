"""A real block device that answers as few requests a second as a spinning disk. Needs root."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

READS_PER_S, BYTES_PER_S = 150, 120_000_000
_CGROUPS = Path("/sys/fs/cgroup")


def make_image(image: Path, contents: Path, size_mb: int) -> None:
    subprocess.check_output(["mkfs.ext4", "-qF", "-d", contents, image, f"{size_mb}M"])


@contextmanager
def mounted_slowly(image: Path, mount_point: Path) -> Iterator[Path]:
    """Nothing of it is cached. It is slow for this process and those that it starts."""
    mount_point.mkdir(exist_ok=True)
    with ExitStack() as undo:
        subprocess.run(["mount", "-o", "loop,ro", image, mount_point], check=True)
        undo.callback(subprocess.check_call, ["umount", "--lazy", mount_point])
        number = mount_point.stat().st_dev
        device = f"{os.major(number)}:{os.minor(number)}"
        if (root := _CGROUPS / "blkio").exists():  # Version 1 of control groups.
            limits: dict[str, object] = {
                "blkio.throttle.read_iops_device": READS_PER_S,
                "blkio.throttle.read_bps_device": BYTES_PER_S,
            }
        else:
            root, limits = _CGROUPS, {"io.max": f"riops={READS_PER_S} rbps={BYTES_PER_S}"}
        (group := root / f"ister-slow-disk-{os.getpid()}").mkdir()
        undo.callback(group.rmdir)
        for name, limit in limits.items():
            (group / name).write_text(f"{device} {limit}")
        (group / "cgroup.procs").write_text("0")
        undo.callback((root / "cgroup.procs").write_text, "0")
        yield mount_point

"""The data folder, and the values that are made once and then kept in it."""

import fcntl
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ister.config import data_dir
from ister.drafts import replacing
from ister.errors import IsterError

_held: list[int] = []


def subfolder(name: str = "") -> Path:
    """Return a folder inside the data folder, creating both for their owner alone."""
    folder = data_dir() / name
    try:
        data_dir().mkdir(mode=0o700, parents=True, exist_ok=True)
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise _unusable(error) from error
    return folder


def kept_value(name: str, make: Callable[[], str]) -> str:
    """Return the text of a file (mode 0600), making it first. Of two racing makers one wins."""
    path = subfolder() / name
    try:
        if not path.exists():
            with locked("kept-values"):
                if not path.exists():
                    write_privately(path, make())
        return path.read_text().strip()
    except OSError as error:
        raise _unusable(error) from error


def private_file(name: str) -> Path:
    """Return a file's path, making it first, empty and for its owner alone."""
    path = subfolder() / name
    try:
        if not path.exists():
            path.touch(mode=0o600)
    except OSError as error:
        raise _unusable(error) from error
    return path


def write_privately(path: Path, text: str) -> None:
    """Replace a file in one step, readable by its owner alone."""
    with replacing(path, 0o600) as draft:
        draft.write(text.encode())
        draft.flush()
        os.fsync(draft.fileno())


@contextmanager
def locked(name: str) -> Iterator[None]:
    """Keep the other processes that use this data folder out."""
    with os.fdopen(_open_lock(name)) as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


def mark_in_use(*, alone: bool = False) -> None:
    """Hold the data folder for the rest of this process, beside other processes or `alone`."""
    descriptor = _open_lock("in-use")
    while _held:
        os.close(_held.pop())
    _held.append(descriptor)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB if alone else fcntl.LOCK_SH)
    except BlockingIOError:
        raise IsterError(f"Another process is using {data_dir()}. Stop the server first.") from None


def claim_for_server() -> None:
    """Refuse a second server on this data folder. The claim lasts through `exec`, until exit."""
    descriptor = _open_lock("serve")
    try:
        fcntl.lockf(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        raise IsterError(
            f"Ister is running on {data_dir()} already. Use that server, stop it first, or give "
            "this one its own ISTER_DATA_DIR."
        ) from None
    os.set_inheritable(descriptor, True)


def _open_lock(name: str) -> int:
    with suppress(OSError):  # Each write takes a lock, and its file is nearly always there.
        return os.open(f"{data_dir()}/locks/{name}", os.O_RDWR)
    try:
        return os.open(subfolder("locks") / name, os.O_RDWR | os.O_CREAT, 0o666)
    except OSError as error:
        raise _unusable(error) from error


def _unusable(error: OSError) -> IsterError:
    return IsterError(
        f"Cannot use the data folder {data_dir()}: {error.strerror}. "
        "Set ISTER_DATA_DIR to a folder that you can write to."
    )
